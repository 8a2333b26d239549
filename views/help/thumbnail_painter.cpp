#include "views/help/thumbnail_painter.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// If the rows do not fit at a readable size, each is a bar as long as its text.
void paintThumbnailNest(QPainter& painter, const Theme& theme, const QRectF& box,
                        const std::vector<KernelThumbnail::Row>& rows) {
    QFont font = makeSmaller(theme.codeFont);
    const double naturalHeight = getLineHeight(font) + 1;
    const double rowHeight =
        std::min(naturalHeight, box.height() / static_cast<double>(rows.size()));
    const double scale = rowHeight / naturalHeight;
    const bool hasText = scale > 0.6;
    font.setPointSizeF(font.pointSizeF() * std::max(scale, 0.6));
    const double indentation = 0.5 * getLineHeight(font);
    const double top = box.center().y() - rowHeight * static_cast<double>(rows.size()) / 2;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const KernelThumbnail::Row& row = rows[index];
        const QString text = toQString(row.isLoop ? "for " + row.text : row.text);
        QRectF rowBox(box.left(), top + rowHeight * static_cast<double>(index), box.width(),
                      rowHeight);
        rowBox.setLeft(box.left() +
                       std::min(indentation * static_cast<double>(row.depth), box.width() * 0.6));
        QColor color = theme.getCategoryColor(row.statement);
        if (row.isLoop) {
            color = row.isIndependent ? theme.legalColor : theme.mutedText;
            std::size_t end = index + 1;
            while (end < rows.size() && rows[end].depth > row.depth)
                ++end;
            painter.fillRect(QRectF(rowBox.left() + 1, rowBox.bottom(), 1,
                                    rowHeight * static_cast<double>(end - index - 1)),
                             theme.tintColor(color, 0.45));
        }
        const double padding = row.isLoop ? 0 : 3;
        rowBox.setWidth(std::min(rowBox.width(), getTextWidth(font, text) + 2 * padding + 1));
        const QRectF barBox = rowBox.adjusted(0, rowHeight * 0.1, 0, -rowHeight * 0.1);
        if (!hasText || !row.isLoop)
            drawCard(painter, barBox, theme.tintColor(color, hasText ? 0.28 : 0.75), Qt::NoPen, 2);
        if (hasText)
            drawTextLine(painter, rowBox.adjusted(padding, 0, 0, 0), text, font,
                         row.isLoop ? color : theme.text);
    }
}

void paintThumbnailPoint(QPainter& painter, const Theme& theme, const QRectF& box,
                         const std::set<std::size_t>& statements) {
    constexpr int fullCircle = 360 * 16;
    painter.setPen(Qt::NoPen);
    for (int index = 0; const std::size_t statement : statements) {
        const int span = fullCircle / static_cast<int>(statements.size());
        painter.setBrush(theme.getCategoryColor(statement));
        painter.drawPie(box, fullCircle / 4 + span * index++, span);
    }
}

void paintThumbnailPlot(QPainter& painter, const Theme& theme, const QRectF& box,
                        const KernelThumbnail& thumbnail) {
    QSizeF gridSize(1, 1);
    for (const KernelThumbnail::Point& point : thumbnail.points)
        gridSize = gridSize.expandedTo(
            {static_cast<double>(point.x) + 1, static_cast<double>(point.y) + 1});
    const QSizeF spacing = QSizeF(box.width() / gridSize.width(), box.height() / gridSize.height())
                               .boundedTo(QSizeF(box.height(), box.height()) / 5);
    const auto getPosition = [&](const KernelThumbnail::Point& point) {
        return box.center() +
               QPointF(
                   (static_cast<double>(point.x) - (gridSize.width() - 1) / 2) * spacing.width(),
                   (static_cast<double>(point.y) - (gridSize.height() - 1) / 2) * spacing.height());
    };
    const double radius = 0.19 * std::sqrt(spacing.width() * spacing.height());
    const QColor arrowColor = theme.tintColor(theme.text, 0.5);
    for (const auto& [source, target] : thumbnail.arrows) {
        QLineF line(getPosition(thumbnail.points[source]), getPosition(thumbnail.points[target]));
        line.setLength(line.length() - radius);
        painter.setPen(QPen(arrowColor, 0.8));
        painter.drawLine(line);
        drawArrowHead(painter, line.p1(), line.p2(), 1.4 * radius, arrowColor);
    }
    for (const KernelThumbnail::Point& point : thumbnail.points)
        paintThumbnailPoint(
            painter, theme,
            QRectF(getPosition(point), QSizeF(0, 0)).adjusted(-radius, -radius, radius, radius),
            point.statements);
}

} // namespace

void paintThumbnail(QPainter& painter, const Theme& theme, const QRectF& box,
                    const KernelThumbnail& thumbnail) {
    const double plotWidth = std::min(box.width() * 0.54, box.height() * 1.3);
    if (!thumbnail.rows.empty())
        paintThumbnailNest(painter, theme, box.adjusted(0, 0, -plotWidth - 4, 0), thumbnail.rows);
    paintThumbnailPlot(painter, theme, box.adjusted(box.width() - plotWidth, 0, 0, 0), thumbnail);
}

} // namespace lw
