#include "views/nest/nest_layout.h"

#include "views/common/drawing.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

constexpr double nestRowGap = 3;
// In units of NestStyle::scale.
constexpr double nestMargin = 8;
constexpr double minIndentWidth = 5;
constexpr double maxIndentWidth = 14;
constexpr double minCardWidth = 140;
constexpr double preferredCardWidth = 235;

} // namespace

NestLayout::NestLayout(std::vector<OutlineRow> rows, Theme theme, double width,
                       const std::set<std::size_t>& foldedRows)
    : rows_(std::move(rows)), style_(std::move(theme)), margin_(nestMargin * style_.scale),
      indentWidth_(maxIndentWidth * style_.scale), placements_(rows_.size()) {
    double maxDepth = 1;
    std::vector<std::size_t> ancestorRows;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
        ancestorRows.resize(rows_[row].node.depth);
        if (!ancestorRows.empty())
            placements_[row].parentRow = ancestorRows.back();
        ancestorRows.push_back(row);
        maxDepth = std::max(maxDepth, static_cast<double>(rows_[row].node.depth));
    }
    // A deep nest in a narrow pane gives up its indentation before it scrolls horizontally.
    indentWidth_ =
        std::floor(std::clamp((width - 2 * margin_ - preferredCardWidth * style_.scale) / maxDepth,
                              minIndentWidth * style_.scale, indentWidth_));
    size_ = {std::max(width, 2 * margin_ + indentWidth_ * maxDepth + minCardWidth * style_.scale),
             margin_};

    for (std::size_t row = 0; row < rows_.size();) {
        std::size_t endRow = row + 1;
        while (foldedRows.contains(row) && endRow < rows_.size() &&
               rows_[endRow].node.depth > rows_[row].node.depth)
            ++endRow;
        appendRow(row, endRow - row - 1);
        row = endRow;
    }
    for (std::size_t row = rows_.size(); row-- > 0;)
        if (const std::optional<std::size_t> parentRow = placements_[row].parentRow)
            placements_[*parentRow].subtreeBox |= placements_[row].subtreeBox;
    // Reserved even without times, so that their arrival cannot add a scroll bar.
    legendRect_ = {margin_, size_.height(), size_.width() - 2 * margin_,
                   getLineHeight(style_.smallFont)};
    size_.setHeight(legendRect_.bottom() + margin_ / 2);
}

double NestLayout::getRowLeft(std::size_t depth) const {
    return margin_ + indentWidth_ * static_cast<double>(depth);
}

void NestLayout::appendRow(std::size_t row, std::size_t foldedRowCount) {
    const std::size_t depth = rows_[row].node.depth;
    const double left = getRowLeft(depth);
    const double width = size_.width() - margin_ - left;
    appendBarriers(rows_[row], true, depth);
    RowPlacement& placement = placements_[row];
    placement.card =
        RowCard(rows_[row], std::span(rows_).subspan(row + 1, foldedRowCount), style_, width);
    placement.box = {left, size_.height(), width, placement.card.getHeight()};
    placement.subtreeBox = placement.box;
    size_.setHeight(placement.box.bottom() + nestRowGap);
    // A barrier that follows a folded loop belongs to the last row inside it.
    appendBarriers(rows_[row + foldedRowCount], false, depth);
}

void NestLayout::appendBarriers(const OutlineRow& row, bool isAbove, std::size_t maxDepth) {
    for (const OutlineBarrier& barrier : row.barriers)
        if (barrier.isAbove == isAbove && barrier.depth <= maxDepth) {
            const double left = getRowLeft(barrier.depth);
            const QRectF box(left, size_.height(), size_.width() - margin_ - left,
                             getLineHeight(style_.smallFont));
            barriers_.emplace_back(box, toQString(barrier.text));
            size_.setHeight(box.bottom() + nestRowGap);
        }
}

std::size_t NestLayout::findVisibleRow(std::size_t row) const {
    while (isHidden(row))
        row = findParentRow(row).value_or(0);
    return row;
}

std::optional<std::size_t> NestLayout::findRowAt(QPointF position) const {
    const auto it = std::ranges::find_if(placements_, [&](const RowPlacement& placement) {
        return !placement.box.isNull() &&
               placement.box.adjusted(0, -nestRowGap / 2, 0, nestRowGap / 2).contains(position);
    });
    return it == placements_.end() ? std::nullopt
                                   : std::optional<std::size_t>(it - placements_.begin());
}

std::optional<std::size_t> NestLayout::findRowByNode(ScheduleNode node) const {
    const auto it = std::ranges::find(rows_, node, &OutlineRow::node);
    return it == rows_.end() ? std::nullopt : std::optional<std::size_t>(it - rows_.begin());
}

QRectF NestLayout::getVectorBadgeRect(std::size_t row) const {
    return rows_[row].isVectorizable
               ? getCard(row).getVectorBadgeRect().translated(getRowRect(row).topLeft())
               : QRectF();
}

QRectF NestLayout::getFoldButtonRect(std::size_t row) const {
    return getCard(row).getFoldButtonRect().translated(getRowRect(row).topLeft());
}

void NestLayout::updateVectorVerdicts(const std::vector<OutlineRow>& rows) {
    for (std::size_t row = 0; row < std::min(rows.size(), rows_.size()); ++row)
        rows_[row].isVectorizable = rows[row].isVectorizable;
}

void NestLayout::paint(QPainter& painter, const QRectF& visibleRect,
                       const NestOverlay& overlay) const {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
        const QRectF& box = getRowRect(row);
        const QRectF& subtreeBox = getSubtreeRect(row);
        if (!subtreeBox.intersects(visibleRect))
            continue;
        if (subtreeBox != box) {
            const double x = box.left() + indentWidth_ / 2;
            painter.setPen(QPen(
                row == overlay.selectedRow ? getTheme().accentColor : getTheme().lineColor, 1.5));
            painter.drawLine(QPointF(x, std::max(box.bottom(), visibleRect.top())),
                             QPointF(x, std::min(subtreeBox.bottom(), visibleRect.bottom())));
        }
        if (box.adjusted(0, -1, 0, 1).intersects(visibleRect))
            paintRow(painter, row, overlay);
    }
    paintBarriers(painter, visibleRect);
    if (overlay.rowTimes.size() == rows_.size() && legendRect_.intersects(visibleRect) &&
        std::ranges::any_of(overlay.rowTimes,
                            [](const RowTime& time) { return time.original || time.current; }))
        paintTimeLegend(painter);
}

void NestLayout::paintRow(QPainter& painter, std::size_t row, const NestOverlay& overlay) const {
    const Theme& theme = getTheme();
    const OutlineRow& outlineRow = rows_[row];
    const bool isSelected = row == overlay.selectedRow;
    if (isSelected || overlay.highlightedRows.contains(row))
        drawCard(painter, getRowRect(row), theme.tintColor(theme.accentColor, 0.14),
                 QPen(theme.accentColor, 1.2, isSelected ? Qt::SolidLine : Qt::DotLine));
    else
        drawCard(painter, getRowRect(row),
                 outlineRow.isLoop
                     ? theme.cardColor
                     : theme.tintColor(theme.getCategoryColor(outlineRow.statement), 0.08));
    painter.save();
    painter.translate(getRowRect(row).topLeft());
    getCard(row).paintText(painter, style_);
    if (overlay.showsBadges)
        getCard(row).paintHeaderBadges(painter, outlineRow, style_);
    if (overlay.rowTimes.size() == rows_.size()) {
        // An only child repeats the time of its parent.
        const std::optional<std::size_t> parentRow = findParentRow(row);
        const ScheduleNode parentNode =
            parentRow ? rows_[*parentRow].node : ScheduleNode{0, rows_.back().node.end, 0};
        const bool hasSiblings =
            parentNode.begin != outlineRow.node.begin || parentNode.end != outlineRow.node.end;
        const TimeEmphasis emphasis =
            overlay.showsBadges ? TimeEmphasis::BarsAndFigures : TimeEmphasis::Bars;
        getCard(row).paintTime(painter, overlay.rowTimes[row],
                               hasSiblings ? emphasis : TimeEmphasis::FaintBars, style_);
    }
    painter.restore();
}

void NestLayout::paintBarriers(QPainter& painter, const QRectF& visibleRect) const {
    for (const auto& [box, text] : barriers_) {
        if (!box.intersects(visibleRect))
            continue;
        drawTextLine(painter, box, text, style_.smallFont, getTheme().unknownColor);
        painter.setPen(QPen(getTheme().unknownColor, 1.2, Qt::DashLine));
        const double left = box.left() + getTextWidth(style_.smallFont, text) + style_.padding;
        painter.drawLine(QPointF(std::min(left, box.right()), box.center().y()),
                         QPointF(box.right(), box.center().y()));
    }
}

void NestLayout::paintTimeLegend(QPainter& painter) const {
    QRectF box = legendRect_;
    const auto drawLabel = [&](const QString& text) {
        drawTextLine(painter, box, text, style_.smallFont, getTheme().mutedText);
        box.setLeft(box.left() + getTextWidth(style_.smallFont, text) + 2 * style_.padding);
    };
    drawLabel("Share of time:");
    for (const auto& [label, color] : {std::pair("original", style_.getOriginalTimeColor()),
                                       std::pair("current", style_.getCurrentTimeColor())}) {
        const QSizeF size(2.4 * style_.padding, 0.6 * style_.padding);
        drawCard(painter, {QPointF(box.left(), box.center().y() - size.height() / 2), size}, color,
                 Qt::NoPen, size.height() / 2);
        box.setLeft(box.left() + size.width() + size.height());
        drawLabel(label);
    }
}

Diagram createNestDiagram(const std::vector<OutlineRow>& rows, const std::vector<RowTime>& rowTimes,
                          const std::set<std::size_t>& foldedRows) {
    const NestStyle style(Theme::createPrintTheme());
    constexpr double maxDiagramWidth = 900;
    const double figureWidth = rowTimes.empty() ? 0 : getTextWidth(style.smallFont, "100% → 100%");
    double width = 0;
    for (const OutlineRow& row : rows)
        width =
            std::max(width, style.scale * (2 * nestMargin +
                                           maxIndentWidth * static_cast<double>(row.node.depth)) +
                                std::max(style.scale * preferredCardWidth,
                                         RowCard::computeNaturalWidth(row, style) +
                                             (row.isLoop ? figureWidth : 0)));
    const NestLayout layout(rows, style.theme, std::min(width, maxDiagramWidth * style.scale),
                            foldedRows);
    return {layout.getSize(), [layout, rowTimes](QPainter& painter) {
                layout.paint(painter, QRectF(QPointF(), layout.getSize()), {.rowTimes = rowTimes});
            }};
}

} // namespace lw
