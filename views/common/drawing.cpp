#include "views/common/drawing.h"

#include <QCache>
#include <QFontMetricsF>

#include <array>
#include <cmath>

namespace lw {

double getTextWidth(const QFont& font, const QString& text) {
    // A long nest repeats a few labels in hundreds of rows, so widths are cached. The hash of a
    // QFont omits its point size.
    thread_local QCache<std::pair<QString, std::size_t>, double> widthCache(2000);
    const std::pair key(text, qHashMulti(0, font, font.pointSizeF()));
    if (!widthCache.contains(key))
        widthCache.insert(key,
                          new double(std::ceil(QFontMetricsF(font).horizontalAdvance(text)) + 1));
    return *widthCache[key];
}

double getLineHeight(const QFont& font) {
    return std::ceil(QFontMetricsF(font).height());
}

long computeTickStep(double minStep) {
    for (long scale = 1;; scale *= 10)
        for (const long step : {scale, 2 * scale, 5 * scale})
            if (static_cast<double>(step) >= minStep)
                return step;
}

void drawTextLine(QPainter& painter, const QRectF& box, const QString& text, const QFont& font,
                  const QColor& color, Qt::Alignment alignment) {
    painter.setFont(font);
    painter.setPen(color);
    painter.drawText(
        box, static_cast<int>(alignment | Qt::AlignVCenter) | Qt::TextSingleLine | Qt::TextDontClip,
        QFontMetricsF(font).elidedText(text, Qt::ElideRight, box.width()));
}

void drawCard(QPainter& painter, const QRectF& box, const QColor& fillColor, const QPen& border,
              double radius) {
    painter.setPen(border);
    painter.setBrush(fillColor);
    painter.drawRoundedRect(box, radius, radius);
}

QSizeF getBadgeSize(const Theme& theme, const QString& text) {
    const QFont font = makeSmaller(theme.font);
    return {getTextWidth(font, text) + 12, getLineHeight(font) + 3};
}

double drawBadge(QPainter& painter, const Theme& theme, QPointF rightAnchor, const QString& text,
                 const QColor& color, bool isSolid) {
    const QSizeF size = getBadgeSize(theme, text);
    const QRectF box(rightAnchor - QPointF(size.width(), size.height() / 2), size);
    drawCard(painter, box, isSolid ? color : theme.tintColor(color, 0.13), Qt::NoPen,
             size.height() / 2);
    drawTextLine(painter, box, text, makeSmaller(theme.font), isSolid ? theme.background : color,
                 Qt::AlignHCenter);
    return box.left();
}

void drawArrowHead(QPainter& painter, QPointF from, QPointF tip, double length,
                   const QColor& color) {
    const double distance = QLineF(from, tip).length();
    if (distance <= 0)
        return;
    const QPointF baseOffset = (from - tip) * length / distance;
    const QPointF normalOffset(baseOffset.y() * 0.42, -baseOffset.x() * 0.42);
    const std::array corners{tip, tip + baseOffset + normalOffset, tip + baseOffset - normalOffset};
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawConvexPolygon(corners.data(), corners.size());
}

} // namespace lw
