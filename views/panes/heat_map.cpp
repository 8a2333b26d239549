#include "views/panes/heat_map.h"

#include "views/common/drawing.h"

#include <QMouseEvent>
#include <QToolTip>

#include <algorithm>
#include <limits>

namespace lw {
namespace {

QPointF getGridOrigin(const Theme& theme) {
    return {getLineHeight(theme.font) + getTextWidth(theme.font, "00000") + 6,
            2 * getLineHeight(theme.font) + 6};
}

/// Returns the size of `grid` with cells that are `digitCount` digits wide and `lineCount` lines
/// high.
QSizeF computeGridSize(const HeatMapGrid& grid, const Theme& theme, int digitCount,
                       double lineCount) {
    const QPointF gridOrigin = getGridOrigin(theme);
    return {gridOrigin.x() + getTextWidth(theme.font, QString(digitCount, '0')) *
                                 static_cast<double>(grid.columnValues.size()),
            gridOrigin.y() +
                lineCount * getLineHeight(theme.font) * static_cast<double>(grid.rowValues.size())};
}

QRectF computeCellRect(const HeatMapGrid& grid, const Theme& theme, QSizeF availableSize,
                       std::size_t cellIndex) {
    const QPointF gridOrigin = getGridOrigin(theme);
    availableSize = availableSize.boundedTo(computeGridSize(grid, theme, 32, 9));
    const QSizeF cellSize(
        (availableSize.width() - gridOrigin.x()) / static_cast<double>(grid.columnValues.size()),
        (availableSize.height() - gridOrigin.y()) / static_cast<double>(grid.rowValues.size()));
    const std::size_t row = cellIndex / grid.columnValues.size();
    return {gridOrigin + QPointF(cellSize.width() *
                                     static_cast<double>(cellIndex % grid.columnValues.size()),
                                 cellSize.height() * static_cast<double>(row)),
            cellSize};
}

void paintAxes(QPainter& painter, const Theme& theme, const HeatMapGrid& grid,
               QSizeF availableSize) {
    const double lineHeight = getLineHeight(theme.font);
    const auto getCellBox = [&](std::size_t cellIndex) {
        return computeCellRect(grid, theme, availableSize, cellIndex);
    };
    const QRectF gridRect = getCellBox(0) | getCellBox(grid.cells.size() - 1);
    for (std::size_t column = 0; column < grid.columnValues.size(); ++column)
        drawTextLine(
            painter,
            {getCellBox(column).left(), lineHeight + 2, getCellBox(column).width(), lineHeight},
            QString::number(grid.columnValues[column]), theme.font, theme.text, Qt::AlignHCenter);
    for (std::size_t row = 0; row < grid.rowValues.size(); ++row)
        drawTextLine(painter,
                     {lineHeight, getCellBox(row * grid.columnValues.size()).top(),
                      gridRect.left() - lineHeight - 6, getCellBox(0).height()},
                     QString::number(grid.rowValues[row]), theme.font, theme.text, Qt::AlignRight);
    drawTextLine(painter, {gridRect.left(), 0, gridRect.width(), lineHeight},
                 grid.columnTitle + " →", makeBold(theme.codeFont), theme.accentColor,
                 Qt::AlignHCenter);
    painter.save();
    painter.translate(0, gridRect.bottom());
    painter.rotate(-90);
    drawTextLine(painter, {0, 0, gridRect.height(), lineHeight}, "← " + grid.rowTitle,
                 makeBold(theme.codeFont), theme.accentColor, Qt::AlignHCenter);
    painter.restore();
}

/// A small cell omits the time, but never the spread.
void paintCellText(QPainter& painter, const Theme& theme, const HeatMapCell& cell,
                   const QRectF& box, const QColor& color) {
    const QFont smallFont = makeSmaller(theme.font);
    const double lineHeight = getLineHeight(theme.font);
    const double smallLineHeight = getLineHeight(smallFont);
    QStringList detailLines;
    if (cell.speedup)
        detailLines << cell.spreadText;
    if (cell.speedup && box.height() >= lineHeight + 2 * smallLineHeight + 4)
        detailLines << cell.timeText;
    const double textHeight =
        lineHeight + smallLineHeight * static_cast<double>(detailLines.size());
    const QRectF valueRect(box.left(), box.center().y() - textHeight / 2, box.width(), lineHeight);
    const char* rankSymbol = cell.rank == HeatMapCell::Rank::Fastest ? "★ " : "☆ ";
    drawTextLine(painter, valueRect,
                 (cell.rank == HeatMapCell::Rank::Other ? "" : rankSymbol) + cell.valueText,
                 cell.speedup ? makeBold(theme.font) : theme.font, color, Qt::AlignHCenter);
    QRectF lineRect(valueRect.bottomLeft(), QSizeF(box.width(), smallLineHeight));
    for (const QString& line : detailLines) {
        drawTextLine(painter, lineRect, line, smallFont, color, Qt::AlignHCenter);
        lineRect.translate(0, smallLineHeight);
    }
}

void paintGrid(QPainter& painter, const Theme& theme, const HeatMapGrid& grid,
               QSizeF availableSize) {
    if (grid.cells.empty())
        return;
    paintAxes(painter, theme, grid, availableSize);
    double minSpeedup = std::numeric_limits<double>::infinity();
    double maxSpeedup = 0;
    for (const HeatMapCell& cell : grid.cells) {
        minSpeedup = std::min(minSpeedup, cell.speedup.value_or(minSpeedup));
        maxSpeedup = std::max(maxSpeedup, cell.speedup.value_or(0));
    }
    // Otherwise noise would span the whole colour range.
    minSpeedup = std::min(minSpeedup, 0.8 * maxSpeedup);
    const QColor baseColor = grid.isFromOtherMachine ? theme.mutedText : theme.accentColor;
    for (std::size_t index = 0; index < grid.cells.size(); ++index) {
        const HeatMapCell& cell = grid.cells[index];
        const QRectF box =
            computeCellRect(grid, theme, availableSize, index).adjusted(1.5, 1.5, -1.5, -1.5);
        const QColor fillColor =
            cell.speedup ? theme.tintColor(baseColor, 0.1 + 0.9 * (*cell.speedup - minSpeedup) /
                                                                (maxSpeedup - minSpeedup))
                         : theme.cardColor;
        const QColor contrastColor = qGray(fillColor.rgb()) < 135 ? Qt::white : Qt::black;
        const QColor textColor = cell.speedup ? contrastColor : theme.mutedText;
        drawCard(painter, box, fillColor,
                 index == grid.currentCell ? QPen(theme.text, 2.5) : Qt::NoPen, 3);
        paintCellText(painter, theme, cell, box, textColor);
    }
}

} // namespace

HeatMap::HeatMap(QWidget* parent) : QWidget(parent) {
    setAccessibleName("Heat map");
}

void HeatMap::setGrid(HeatMapGrid grid) {
    grid_ = std::move(grid);
    setCursor(grid_.cells.empty() ? Qt::ArrowCursor : Qt::PointingHandCursor);
    updateGeometry();
    update();
}

void HeatMap::setPlaceholderText(const QString& text) {
    placeholderText_ = text;
    update();
}

QSize HeatMap::minimumSizeHint() const {
    return computeGridSize(grid_, Theme(palette()), 8, 2.1).toSize();
}

QRectF HeatMap::getCellRect(std::size_t cellIndex) const {
    return computeCellRect(grid_, Theme(palette()), size(), cellIndex);
}

Diagram HeatMap::createDiagram() const {
    constexpr double margin = 12;
    const QSizeF availableSize = computeGridSize(grid_, Theme::createPrintTheme(), 11, 3);
    return {availableSize + 2 * QSizeF(margin, margin),
            [grid = grid_, availableSize](QPainter& painter) {
                painter.translate(margin, margin);
                paintGrid(painter, Theme::createPrintTheme(), grid, availableSize);
            }};
}

bool HeatMap::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* helpEvent = static_cast<QHelpEvent*>(event);
    const std::optional<std::size_t> cellIndex = findCellAt(helpEvent->pos());
    QToolTip::showText(helpEvent->globalPos(),
                       cellIndex ? escapeTooltip(grid_.cells[*cellIndex].tooltip) : "", this);
    return true;
}

void HeatMap::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const Theme theme(palette());
    paintGrid(painter, theme, grid_, size());
    if (!grid_.cells.empty())
        return;
    drawCard(painter, rect(), theme.cardColor);
    drawTextLine(painter, rect(), placeholderText_, theme.font, theme.mutedText, Qt::AlignHCenter);
}

void HeatMap::mouseReleaseEvent(QMouseEvent* event) {
    if (const auto cellIndex = findCellAt(event->position());
        cellIndex && event->button() == Qt::LeftButton)
        emit cellActivated(*cellIndex);
}

std::optional<std::size_t> HeatMap::findCellAt(QPointF position) const {
    for (std::size_t cellIndex = 0; cellIndex < grid_.cells.size(); ++cellIndex)
        if (getCellRect(cellIndex).contains(position))
            return cellIndex;
    return std::nullopt;
}

} // namespace lw
