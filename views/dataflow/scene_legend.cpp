#include "views/dataflow/scene_legend.h"

#include "model/support/text.h"
#include "views/common/drawing.h"

#include <algorithm>
#include <array>

namespace lw {

SceneLegend::SceneLegend(const DataflowScene& scene, const QString& overlayNote, double width,
                         int maxLineCount)
    : font_(scene.getTextLayouter().legendFont), lineHeight_(getLineHeight(font_)),
      size_(width, 0) {
    const DataflowGraph& graph = scene.getGraph();
    QStringList lines{toQString(replaceControlCharacters(graph.caption))};
    addParagraph(lines.front(),
                 graph.legality == Legality::Legal ? &Theme::text
                                                   : getLegalityColorRole(graph.legality),
                 maxLineCount);
    constexpr std::array markNames{"added", "changed", "removed", "violates a dependence"};
    for (std::size_t index = 0; index < markNames.size(); ++index)
        if (const auto mark = static_cast<NodeMark>(index); scene.hasMark(mark)) {
            addEntry({.text = markNames[index], .mark = mark});
            lines << markNames[index];
        }
    if (const std::optional<CostOverlay>& overlay = scene.getOverlay()) {
        const bool hasCosts = !overlay->selectLegendCosts(2).empty();
        lines << (overlayNote.isEmpty() && !hasCosts ? "No known costs" : overlayNote);
        addParagraph(lines.back(), &Theme::text, maxLineCount);
        if (hasCosts)
            addOverlayScale(*overlay);
    }
    lines.removeAll("");
    text_ = lines.join('\n');
    if (!entries_.empty())
        size_.setHeight(std::ceil(entries_.back().box.bottom() + lineHeight_ / 4));
}

/// Entries flow from left to right, and then into the next line.
void SceneLegend::addEntry(Entry entry) {
    const double sideMargin = lineHeight_ / 2;
    const double width = std::min(getTextWidth(font_, entry.text) +
                                      (entry.mark || entry.normalizedCost ? lineHeight_ : 0),
                                  size_.width() - 2 * sideMargin);
    QPointF position(sideMargin, lineHeight_ / 4);
    if (!entries_.empty())
        position = entries_.back().box.topRight() + QPointF(0.8 * lineHeight_, 0);
    if (!entries_.empty() && position.x() + width > size_.width() - sideMargin)
        position = {sideMargin, position.y() + lineHeight_ + 1};
    entry.box = {position, QSizeF(width, lineHeight_)};
    entries_.push_back(std::move(entry));
}

void SceneLegend::addParagraph(const QString& text, ColorRole color, int maxLineCount) {
    QStringList lines;
    for (const QString& word : text.split(' ', Qt::SkipEmptyParts))
        if (lines.empty() ||
            (lines.size() < maxLineCount &&
             getTextWidth(font_, lines.back() + ' ' + word) > size_.width() - lineHeight_))
            lines << word;
        else
            lines.back().append(' ').append(word);
    for (const QString& line : lines)
        addEntry({line, color});
}

void SceneLegend::addOverlayScale(const CostOverlay& overlay) {
    if (overlay.getMetric() == Metric::Time) {
        for (const int percentage : {0, 50, 100})
            addEntry(
                {.text = QString("%1%").arg(percentage), .normalizedCost = percentage / 100.0});
        return;
    }
    const double maxEntryWidth = getTextWidth(font_, "about 0.125 op/B") + 2 * lineHeight_;
    for (const Cost& cost : overlay.selectLegendCosts(
             static_cast<std::size_t>(std::clamp(size_.width() / maxEntryWidth, 2.0, 7.0))))
        addEntry({.text = toQString(formatCost(cost, overlay.getMetric())),
                  .normalizedCost = overlay.normalizeCost(cost)});
}

void SceneLegend::paint(QPainter& painter, QPointF topLeft, const Theme& theme) const {
    painter.fillRect(QRectF(topLeft, size_), theme.cardColor);
    painter.setRenderHint(QPainter::Antialiasing);
    for (const Entry& entry : entries_) {
        QRectF box = entry.box.translated(topLeft);
        const double swatchSize = 0.8 * lineHeight_;
        const QRectF swatch(box.left(), box.center().y() - swatchSize / 2, swatchSize, swatchSize);
        if (entry.mark)
            paintMarkSymbol(painter, *entry.mark, swatch, theme);
        if (entry.normalizedCost)
            drawCard(painter, swatch, theme.getGradientColor(*entry.normalizedCost), Qt::NoPen, 2);
        if (entry.mark || entry.normalizedCost)
            box.adjust(lineHeight_, 0, 0, 0);
        drawTextLine(painter, box, entry.text, font_, theme.*entry.textColor);
    }
}

} // namespace lw
