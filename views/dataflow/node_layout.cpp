#include "views/dataflow/node_layout.h"

#include "model/dataflow/inspection.h"
#include "model/reports/outline.h"
#include "model/support/text.h"
#include "views/common/drawing.h"

#include <algorithm>

namespace lw {
namespace {

using Kind = DataflowNode::Kind;

constexpr qsizetype maxLineLength = 56;
constexpr qsizetype maxConnectorLength = 12;
constexpr std::size_t maxNodeLineCount = 6;
constexpr double padding = 10;
constexpr double maxChipRowWidth = 560;

QString truncateNodeText(const std::string& text, qsizetype maxLength = maxLineLength) {
    const QString line = toQString(replaceControlCharacters(text));
    return line.size() <= maxLength ? line : line.left(maxLength - 1) + u'…';
}

QStringList truncateNodeText(const std::vector<std::string>& lines) {
    QStringList result;
    const std::size_t keptCount =
        lines.size() > maxNodeLineCount ? maxNodeLineCount - 1 : lines.size();
    for (std::size_t index = 0; index < keptCount; ++index)
        result << truncateNodeText(lines[index]);
    if (keptCount < lines.size())
        result << QString("and %1 more").arg(lines.size() - keptCount);
    return result;
}

QStringList wrapWarningText(const std::string& text) {
    std::vector<std::string> lines{"⚠"};
    for (const QString& word : toQString(text).split(' ', Qt::SkipEmptyParts)) {
        if (static_cast<qsizetype>(lines.back().size()) + word.size() >= maxLineLength)
            lines.emplace_back(" ");
        lines.back() += ' ' + word.toStdString();
    }
    return truncateNodeText(lines);
}

/// The text must clear the ends of the node's shape.
double getSidePadding(Kind kind) {
    switch (kind) {
    case Kind::Access: return padding + 6;
    case Kind::Map: return mapSlantWidth + 4;
    case Kind::Library: return padding + 3;
    default: return padding;
    }
}

} // namespace

MonospaceFontMetrics::MonospaceFontMetrics(const QFont& baseFont)
    : font(baseFont), height(getLineHeight(baseFont)) {
    // Hinted advances would not scale with the diagram.
    font.setHintingPreference(QFont::PreferNoHinting);
    const QFontMetricsF metrics(font);
    advance = metrics.horizontalAdvance('M');
    ascent = metrics.ascent();
}

double MonospaceFontMetrics::measureWidth(const QString& text) const {
    const bool isAscii =
        std::ranges::all_of(text, [](QChar character) { return character.unicode() < 128; });
    return isAscii ? advance * text.size() : getTextWidth(font, text);
}

double MonospaceFontMetrics::measureMaxWidth(const QStringList& lines) const {
    double maxWidth = 0;
    for (const QString& line : lines)
        maxWidth = std::max(maxWidth, measureWidth(line));
    return maxWidth;
}

TextLayouter::TextLayouter(const Theme& theme, std::optional<Metric> metric)
    : titleMetrics(makeBold(theme.codeFont)), bodyMetrics(makeSmaller(theme.codeFont)),
      legendFont(makeSmaller(theme.font)), badgeMetric(metric) {}

NodeLayout TextLayouter::layOutNode(const DataflowNode& node, bool isExpanded) const {
    NodeLayout layout{.title = truncateNodeText(node.title),
                      .lines = truncateNodeText(node.textLines)};
    if (!node.unsupportedReason.empty()) {
        const QStringList reasonLines = wrapWarningText("Not lifted: " + node.unsupportedReason);
        layout.lines << reasonLines;
        layout.unsupportedReasonLineCount = reasonLines.size();
    }
    const bool hasConnectorLabels =
        node.kind == Kind::NestedGraph || node.kind == Kind::Library ||
        (node.kind == Kind::Tasklet && node.children.empty() && node.attributes != nullptr);
    const auto layOutConnectorRow = [&](const std::vector<std::string>& names, QStringList& texts) {
        if (hasConnectorLabels)
            for (const std::string& name : names)
                texts << truncateNodeText(name, maxConnectorLength);
        return (bodyMetrics.measureMaxWidth(texts) + 14) * names.size();
    };
    const double connectorRowWidth =
        std::max(layOutConnectorRow(node.inputs, layout.inputLabels),
                 layOutConnectorRow(node.outputs, layout.outputLabels));

    const double top = 5 + (layout.inputLabels.empty() ? 0 : bodyMetrics.height);
    const double sidePadding = layout.sidePadding = getSidePadding(node.kind);
    double right = sidePadding;
    if (!node.children.empty()) {
        layout.toggleRect = {right - 4, top, titleMetrics.height, titleMetrics.height};
        right = layout.toggleRect.right() + 2;
    }
    if (node.kind == Kind::Loop) {
        layout.symbolRect = {right - 2, top, titleMetrics.height, titleMetrics.height};
        right = layout.symbolRect.right() + 2;
    }
    layout.titleBox = {right, top, titleMetrics.measureWidth(layout.title), titleMetrics.height};
    right = layout.titleBox.right();
    layout.linesTop = layout.titleBox.bottom();
    for (QPointF nextPosition(right + 6, top - 1);
         const ScopeDimension& dimension : node.dimensions) {
        const QString text = truncateNodeText(formatDimension(dimension));
        const QString tag = toQString(joinStrings(formatAnnotations(dimension.annotations), ", "));
        const double tagWidth = tag.isEmpty() ? 0 : bodyMetrics.measureWidth(tag) + 10;
        const QSizeF size(bodyMetrics.measureWidth(text) + 12 + tagWidth, titleMetrics.height + 2);
        if (!layout.chips.empty() && nextPosition.x() + size.width() > maxChipRowWidth)
            nextPosition = {layout.chips.front().box.left(), nextPosition.y() + size.height() + 3};
        layout.chips.push_back({text, {nextPosition, size}, tag, tagWidth});
        nextPosition.rx() += size.width() + 6;
        right = std::max(right, layout.chips.back().box.right());
        layout.linesTop = layout.chips.back().box.bottom();
    }
    if (badgeMetric && getMetricValue(node.cost, *badgeMetric))
        layout.badgeWidth =
            bodyMetrics.measureWidth(toQString(formatCost(node.cost, *badgeMetric))) +
            3 * costBadgePadding;
    layout.width = std::max({right + layout.badgeWidth + sidePadding,
                             bodyMetrics.measureMaxWidth(layout.lines) + 2 * sidePadding,
                             connectorRowWidth + (node.kind == Kind::Map ? 2 * mapSlantWidth : 0)});
    layout.headerHeight = layout.linesTop + bodyMetrics.height * layout.lines.size() + 5;
    if (!layout.outputLabels.empty())
        layout.footerHeight = bodyMetrics.height + (isExpanded ? 5 : 0);
    else if (isExpanded && node.kind == Kind::Map)
        layout.footerHeight = bodyMetrics.height;
    else if (isExpanded && !node.outputs.empty())
        layout.footerHeight = 10;
    return layout;
}

QStringList TextLayouter::formatEdgeLabel(const DataflowEdge& edge) {
    return truncateNodeText(edge.textLines);
}

QSizeF TextLayouter::measureLabel(const QStringList& labelLines) const {
    return labelLines.empty() ? QSizeF(0, 0)
                              : QSizeF(bodyMetrics.measureMaxWidth(labelLines) + 6,
                                       bodyMetrics.height * labelLines.size());
}

} // namespace lw
