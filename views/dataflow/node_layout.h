// The text of nodes and edges, truncated and measured once, so that painting measures nothing.
#pragma once

#include "model/dataflow/costs.h"
#include "views/common/theme.h"

#include <QRectF>
#include <QStringList>

namespace lw {

/// Metrics of a fixed-width font. ASCII text is measured by its length.
struct MonospaceFontMetrics {
    explicit MonospaceFontMetrics(const QFont& baseFont);

    double measureWidth(const QString& text) const;
    double measureMaxWidth(const QStringList& lines) const;

    QFont font;
    double advance;
    double height;
    double ascent;
};

/// Coordinates are relative to the top left corner of the node.
struct NodeLayout {
    struct DimensionChip {
        QString text;
        QRectF box;
        QString tag;         ///< Its annotations, which fill the right end of `box`.
        double tagWidth = 0; ///< Zero without a tag.
    };
    QString title;
    QRectF titleBox;
    double badgeWidth = 0;            ///< Reserved for the cost, at the right end of the title row.
    QRectF symbolRect;                ///< Empty unless the node is a loop.
    QRectF toggleRect;                ///< Empty unless the node can be expanded.
    std::vector<DimensionChip> chips; ///< One for each dimension.
    QStringList lines;                ///< Below the title. The unsupported reason comes last.
    qsizetype unsupportedReasonLineCount = 0;
    // Empty where connectors are not named.
    QStringList inputLabels;
    QStringList outputLabels;
    double width = 0;
    double sidePadding = 0;
    double linesTop = 0;
    double headerHeight = 0;
    double footerHeight = 0;
};

inline constexpr double costBadgePadding = 5;
/// How much narrower each side of a map is at its top and bottom.
inline constexpr double mapSlantWidth = 14;

struct TextLayouter {
    TextLayouter(const Theme& theme, std::optional<Metric> metric);

    NodeLayout layOutNode(const DataflowNode& node, bool isExpanded) const;
    static QStringList formatEdgeLabel(const DataflowEdge& edge);
    QSizeF measureLabel(const QStringList& labelLines) const;

    MonospaceFontMetrics titleMetrics;
    MonospaceFontMetrics bodyMetrics;
    QFont legendFont;
    std::optional<Metric> badgeMetric; ///< Nodes have room for their cost in this metric.
};

} // namespace lw
