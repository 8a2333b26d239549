#include "views/iterations/overlays.h"

#include "views/common/drawing.h"
#include "views/iterations/iteration_style.h"

#include <QFontMetricsF>

namespace lw {

void paintHandles(QPainter& painter, const Theme& theme, const Panel& panel,
                  const GestureTargets& targets, std::optional<QPointF> pointerPosition) {
    const QColor color = theme.getCategoryColor(targets.statement);
    painter.save();
    painter.setClipRect(panel.getViewportRect().adjusted(-9, -9, 9, 9).toAlignedRect());
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(theme.tintColor(color, 0.55), 1, Qt::DashLine));
    painter.drawConvexPolygon(targets.handles.outline);
    for (const std::size_t statement : targets.group) {
        painter.setPen(QPen(theme.getCategoryColor(statement), 2));
        painter.drawConvexPolygon(panel.computeOutline(statement));
    }
    const auto paintHandle = [&](QPointF center, bool isRound) {
        const bool isHovered =
            pointerPosition && QLineF(center, *pointerPosition).length() <= handleHitRadius;
        const double radius = panel.lineHeight * (isHovered ? 0.3 : 0.22);
        drawCard(painter, {center - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius)},
                 isHovered ? color : theme.background, QPen(color, 1.3), isRound ? radius : 0);
    };
    for (const QPointF corner : targets.handles.cornerHandles)
        paintHandle(corner, false);
    for (const QPointF edge : targets.handles.edgeHandles)
        paintHandle(edge, true);
    painter.restore();
}

QString formatLegalityMark(Legality legality) {
    const QString mark = legality == Legality::Legal     ? "✓ "
                         : legality == Legality::Illegal ? "✗ "
                                                         : "? ";
    return mark + toQString(toString(legality));
}

void paintGesture(QPainter& painter, const Theme& theme, const Gesture& gesture, const Panel& panel,
                  const QString& verdictText, const QColor& color) {
    drawCard(painter, gesture.getRubberBand(), withOpacity(color, 0.14), QPen(color, 1.2), 2);
    const QString script = toQString(gesture.getScript());
    if (script.isEmpty())
        return;
    const QRectF titleRect = panel.getTitleRect();
    const QString suffix = "  " + verdictText;
    const QString text = QFontMetricsF(makeSmaller(theme.font))
                             .elidedText(script, Qt::ElideRight,
                                         titleRect.width() - getBadgeSize(theme, suffix).width()) +
                         suffix;
    const double width = getBadgeSize(theme, text).width();
    drawBadge(painter, theme,
              {std::min(titleRect.right(), panel.plotRect.left() + width), titleRect.center().y()},
              text, color, true);
}

void paintInfoCard(QPainter& painter, const Theme& theme, const QStringList& lines,
                   const QFont& font, QPointF anchor, const QRectF& area) {
    constexpr double padding = 7;
    constexpr double clearance = 34; // Leaves the neighbours, and the arrows to them, in view.
    double width = 0;
    for (const QString& line : lines)
        width =
            std::max(width, getTextWidth(&line == &lines.front() ? makeBold(font) : font, line));
    QRectF cardRect(0, 0, std::min(area.width() - 4, width + 2 * padding),
                    getLineHeight(font) * static_cast<double>(lines.size()) + 2 * padding);
    cardRect.moveLeft(std::max(area.left() + 2, std::min(anchor.x() - cardRect.width() / 2,
                                                         area.right() - 2 - cardRect.width())));
    cardRect.moveTop(anchor.y() + clearance + cardRect.height() < area.bottom()
                         ? anchor.y() + clearance
                         : std::max(area.top(), anchor.y() - clearance - cardRect.height()));
    drawCard(painter, cardRect, theme.background, QPen(theme.mutedText, 1));
    QRectF rowRect(cardRect.left() + padding, cardRect.top() + padding,
                   cardRect.width() - 2 * padding, getLineHeight(font));
    for (const QString& line : lines) {
        drawTextLine(painter, rowRect, line, &line == &lines.front() ? makeBold(font) : font,
                     theme.text);
        rowRect.translate(0, rowRect.height());
    }
}

} // namespace lw
