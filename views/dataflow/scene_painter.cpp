#include "views/dataflow/scene_painter.h"

#include "views/common/drawing.h"
#include "views/dataflow/scene_legend.h"

#include <QScopedValueRollback>

#include <array>

namespace lw {
namespace {

using Kind = DataflowNode::Kind;

constexpr double minEdgeScale = 0.12;
/// In pixels. A scope that appears smaller is drawn as if it were collapsed.
constexpr double minExpandedSize = 90;
constexpr double connectorRadius = 3.2;

class ScenePainter {
public:
    ScenePainter(QPainter& painter, const DataflowScene& scene, const Theme& theme,
                 const SceneHighlight& highlight, const QRectF& visibleRect, double scale)
        : painter_(painter), scene_(scene), graph_(scene.getGraph()), theme_(theme),
          highlight_(highlight), visibleRect_(visibleRect.adjusted(-30, -30, 30, 30)),
          scale_(scale), isDetailed_(scale >= minReadableScale),
          bodyMetrics_(scene.getTextLayouter().bodyMetrics), overlay_(scene.getOverlay()),
          backgroundColor_(theme.background) {
        painter.setRenderHint(QPainter::Antialiasing, isDetailed_);
    }

    void paintScopeContents(std::size_t scope) {
        if (scale_ >= minEdgeScale)
            for (const std::size_t edge : graph_.nodes[scope].edges)
                if (scene_.getEdge(edge).bounds.intersects(visibleRect_))
                    paintEdge(edge);
        for (const std::size_t child : graph_.nodes[scope].children)
            if (scene_.getNode(child).box.intersects(visibleRect_))
                paintNode(child);
    }

private:
    std::optional<double> normalizeCost(const Cost& cost) const {
        return overlay_ ? overlay_->normalizeCost(cost) : std::nullopt;
    }

    QColor getNodeColor(const DataflowNode& node, std::optional<double> normalizedCost) const {
        if (normalizedCost)
            return theme_.getGradientColor(*normalizedCost);
        if (!node.unsupportedReason.empty())
            return theme_.unknownColor;
        const bool isComputation = node.kind == Kind::Tasklet || node.kind == Kind::Library;
        if (isComputation && !node.statements.empty())
            return theme_.getCategoryColor(node.statements.front());
        const bool isControl = node.kind == Kind::State || node.kind == Kind::Loop;
        return isControl && !overlay_ ? theme_.tintColor(theme_.accentColor, 0.6)
                                      : theme_.tintColor(theme_.text, 0.45);
    }

    QPen getBorderPen(std::size_t index, const QColor& color, std::optional<NodeMark> mark) const {
        const double highlightWidth = std::max(2.6, 2 / scale_);
        if (highlight_.selectedNodes.contains(index))
            return {theme_.accentColor, highlightWidth};
        if (highlight_.matchedNodes.contains(index))
            return {theme_.getGroupColor(0), highlightWidth};
        if (mark)
            return {getMarkColor(*mark, theme_), std::max(1.7, 1 / scale_)};
        if (!graph_.nodes[index].unsupportedReason.empty())
            return {theme_.unknownColor, 1.6, isDetailed_ ? Qt::DashLine : Qt::SolidLine};
        return {color, 1};
    }

    void paintNode(std::size_t index) {
        const DataflowNode& node = graph_.nodes[index];
        const PlacedNode& placedNode = scene_.getNode(index);
        const QRectF& box = placedNode.box;
        const double extent = std::max(box.width(), box.height()) * scale_;
        const bool showsContents =
            placedNode.isExpanded && (isDetailed_ || extent >= minExpandedSize);
        // A scope's cost is the sum of its contents, so colouring both would drown the contents.
        const std::optional<double> normalizedCost =
            showsContents ? std::nullopt : normalizeCost(node.cost);
        const QColor color = getNodeColor(node, normalizedCost);
        const bool isSecondary = node.kind == Kind::Access || node.kind == Kind::Operation;
        double opacity = isSecondary ? 0.08 : 0.18;
        if (normalizedCost) // Nodes that take little time must not catch the eye.
            opacity = scene_.getTextLayouter().badgeMetric == Metric::Time
                          ? 0.1 + 0.5 * *normalizedCost
                          : 0.42;
        const QColor fillColor = theme_.tintColor(color, opacity);
        const std::optional<NodeMark> mark = getNodeMark(node, showsContents);
        const QPen borderPen = getBorderPen(index, color, mark);
        if (showsContents) {
            paintScope(index, {fillColor, borderPen});
        } else if (isDetailed_) {
            paintCollapsedShape(painter_, node, box, {fillColor, borderPen});
        } else if (box.height() * scale_ < 5) {
            const double pixelSize = 1 / scale_;
            painter_.fillRect(QRectF(box.topLeft(), box.size().expandedTo({pixelSize, pixelSize})),
                              borderPen.color());
        } else {
            painter_.fillRect(box, fillColor);
            strokeBox(box, borderPen);
            paintSummary(node, box);
        }
        if (isDetailed_) {
            paintNodeText(node, placedNode);
            paintCostBadge(index);
            paintConnectors(node, placedNode, color);
            if (mark)
                paintMark(node, box, *mark);
        }
    }

    void strokeBox(const QRectF& box, const QPen& borderPen) {
        painter_.setPen(borderPen);
        painter_.setBrush(Qt::NoBrush);
        painter_.drawRect(box & visibleRect_);
    }

    /// A state has a tinted background.
    void paintScope(std::size_t index, const ShapeStyle& style) {
        const DataflowNode& node = graph_.nodes[index];
        const PlacedNode& placedNode = scene_.getNode(index);
        const QScopedValueRollback backgroundGuard(backgroundColor_);
        if (node.kind == Kind::State && backgroundColor_ == theme_.background) {
            backgroundColor_ = theme_.tintColor(theme_.accentColor, 0.055);
            painter_.fillRect(placedNode.box & visibleRect_, backgroundColor_);
        }
        paintScopeFrame(painter_, node, placedNode, style, visibleRect_);
        paintScopeContents(index);
    }

    /// Puts the symbol on the upper left corner of the node's shape.
    void paintMark(const DataflowNode& node, const QRectF& box, NodeMark mark) {
        const double size = bodyMetrics_.height;
        const double inset = node.kind == Kind::Map ? mapSlantWidth / 2 : 2;
        paintMarkSymbol(painter_, mark,
                        {box.left() + inset - size / 2, box.top() + 2 - size / 2, size, size},
                        theme_);
    }

    void paintChip(const NodeLayout::DimensionChip& chip, const QRectF& box, bool isChanged) {
        drawCard(painter_, box, theme_.background,
                 isChanged ? QPen(getMarkColor(NodeMark::Modified, theme_), 1.5)
                           : QPen(theme_.lineColor),
                 4);
        const double textTop = box.center().y() - bodyMetrics_.height / 2;
        drawCenteredText({box.center().x() - chip.tagWidth / 2, textTop}, chip.text, theme_.text);
        if (chip.tag.isEmpty())
            return;
        const QRectF tagBox = box.adjusted(box.width() - chip.tagWidth, 2, -2, -2);
        drawCard(painter_, tagBox, theme_.accentColor, Qt::NoPen, 3);
        drawCenteredText({tagBox.center().x(), textTop}, chip.tag, theme_.background);
    }

    /// Draws the name of `node` at a readable size, if it fits in `box`.
    void paintSummary(const DataflowNode& node, const QRectF& box) {
        const QRectF screenRect = painter_.transform().mapRect(box).adjusted(2, 0, -2, 0);
        if (screenRect.height() < bodyMetrics_.height - 2 ||
            screenRect.width() < 4 * bodyMetrics_.advance)
            return;
        QString text = toQString(node.title);
        for (const ScopeDimension& dimension : node.dimensions)
            text += ' ' + toQString(dimension.name);
        const QTransform transform = painter_.transform();
        painter_.resetTransform();
        drawTextLine(painter_, screenRect, text, bodyMetrics_.font, theme_.text, Qt::AlignHCenter);
        painter_.setTransform(transform);
    }

    void drawText(QPointF topLeft, const QString& text, const MonospaceFontMetrics& metrics,
                  const QColor& color) {
        painter_.setFont(metrics.font);
        painter_.setPen(color);
        painter_.drawText(topLeft + QPointF(0, metrics.ascent), text);
    }

    void drawCenteredText(QPointF topCenter, const QString& text, const QColor& color) {
        drawText(topCenter - QPointF(bodyMetrics_.measureWidth(text) / 2, 0), text, bodyMetrics_,
                 color);
    }

    void paintNodeText(const DataflowNode& node, const PlacedNode& placedNode) {
        const NodeLayout& layout = placedNode.layout;
        const QRectF& box = placedNode.box;
        QRectF titleRect = layout.titleBox.translated(box.topLeft());
        const bool isCentered =
            layout.toggleRect.isEmpty() && layout.symbolRect.isEmpty() && layout.chips.empty();
        if (isCentered)
            titleRect.moveLeft(box.center().x() - (titleRect.width() + layout.badgeWidth) / 2);
        drawText(titleRect.topLeft(), layout.title, scene_.getTextLayouter().titleMetrics,
                 theme_.text);
        if (!layout.toggleRect.isEmpty()) {
            const QPointF center = layout.toggleRect.center() + box.topLeft();
            const QPointF direction = placedNode.isExpanded ? QPointF(0, 4) : QPointF(4, 0);
            drawArrowHead(painter_, center - direction, center + direction, 8, theme_.mutedText);
        }
        if (!layout.symbolRect.isEmpty())
            paintLoopSymbol(painter_, layout.symbolRect.translated(box.topLeft()), theme_.text);
        for (std::size_t index = 0; const NodeLayout::DimensionChip& chip : layout.chips)
            paintChip(chip, chip.box.translated(box.topLeft()), node.dimensions[index++].isChanged);
        QPointF topLeft(isCentered
                            ? box.center().x() - bodyMetrics_.measureMaxWidth(layout.lines) / 2
                            : box.left() + layout.sidePadding,
                        box.top() + layout.linesTop);
        const QColor color = node.kind == Kind::Tasklet ? theme_.text : theme_.mutedText;
        for (qsizetype remainingCount = layout.lines.size(); const QString& line : layout.lines) {
            drawText(topLeft, line, bodyMetrics_,
                     remainingCount-- <= layout.unsupportedReasonLineCount ? theme_.unknownColor
                                                                           : color);
            topLeft.ry() += bodyMetrics_.height;
        }
    }

    void paintCostBadge(std::size_t index) {
        const Cost& cost = graph_.nodes[index].cost;
        const std::optional<double> normalizedCost = normalizeCost(cost);
        if (!overlay_ || !normalizedCost || scene_.getNode(index).layout.badgeWidth == 0)
            return;
        const QString text = toQString(formatCost(cost, overlay_->getMetric()));
        const QRectF box = scene_.getBadgeRect(index, text);
        drawCard(painter_, box, theme_.background,
                 QPen(theme_.getGradientColor(*normalizedCost), 1.4), box.height() / 2);
        drawCenteredText({box.center().x(), box.center().y() - bodyMetrics_.height / 2}, text,
                         theme_.text);
    }

    void paintConnectors(const DataflowNode& node, const PlacedNode& placedNode,
                         const QColor& color) {
        const QRectF& box = placedNode.box;
        const auto paintConnectorRow = [&](const std::vector<double>& offsets,
                                           const QStringList& names, double connectorY,
                                           double labelY) {
            for (qsizetype index = 0; const double offset : offsets) {
                const QPointF center(box.left() + offset, connectorY);
                painter_.setPen(color);
                painter_.setBrush(theme_.background);
                painter_.drawEllipse(center, connectorRadius, connectorRadius);
                if (!names.empty())
                    drawCenteredText({center.x(), labelY}, names[index++], theme_.mutedText);
            }
        };
        paintConnectorRow(placedNode.inputOffsets, placedNode.layout.inputLabels, box.top(),
                          box.top() + 4);
        paintConnectorRow(placedNode.outputOffsets, placedNode.layout.outputLabels, box.bottom(),
                          box.bottom() - bodyMetrics_.height - 4);
        if (placedNode.isExpanded && node.kind != Kind::NestedGraph) {
            paintConnectorRow(placedNode.inputOffsets, {},
                              box.top() + placedNode.layout.headerHeight, 0);
            paintConnectorRow(placedNode.outputOffsets, {},
                              box.bottom() - placedNode.layout.footerHeight, 0);
        }
    }

    void paintEdge(std::size_t index) {
        constexpr std::array penStyles{Qt::SolidLine, Qt::DashLine, Qt::SolidLine, Qt::DotLine};
        const DataflowEdge& edge = graph_.edges[index];
        const PlacedEdge& placedEdge = scene_.getEdge(index);
        const bool isHighlighted = highlight_.highlightedEdges.contains(index);
        const bool isControl = edge.kind == DataflowEdge::Kind::Control;
        QPen pen(isControl ? theme_.accentColor : theme_.tintColor(theme_.text, 0.55), 1);
        if (const std::optional<NodeMark> mark = getChangeMark(edge.change))
            pen = {getMarkColor(*mark, theme_), 1.4};
        if (const std::optional<double> normalizedCost = normalizeCost(edge.cost))
            pen = {theme_.getGradientColor(*normalizedCost), 1.8 + 1.6 * *normalizedCost};
        if (isHighlighted)
            pen = {theme_.accentColor, std::max(2.6, 2 / scale_)};
        painter_.setBrush(Qt::NoBrush);
        if (!isDetailed_) {
            painter_.setPen(pen);
            painter_.drawPolyline(placedEdge.points);
            return;
        }
        pen.setStyle(penStyles[static_cast<std::size_t>(edge.kind)]);
        painter_.setPen(pen);
        painter_.drawPath(placedEdge.buildPath());
        const bool arrivesFromAbove =
            placedEdge.points.back().y() >= placedEdge.points[placedEdge.points.size() - 2].y();
        const QPointF direction(0, arrivesFromAbove ? 1 : -1);
        const QPointF tip =
            placedEdge.points.back() - direction * (edge.targetConnector ? connectorRadius : 0);
        drawArrowHead(painter_, tip - direction, tip, 6.5, pen.color());
        if (placedEdge.labelLines.empty())
            return;
        painter_.fillRect(placedEdge.labelBox, backgroundColor_);
        QPointF topCenter(placedEdge.labelBox.center().x(), placedEdge.labelBox.top());
        for (const QString& line : placedEdge.labelLines) {
            drawCenteredText(topCenter, line,
                             isHighlighted || isControl ? theme_.accentColor : theme_.mutedText);
            topCenter.ry() += bodyMetrics_.height;
        }
    }

    QPainter& painter_;
    const DataflowScene& scene_;
    const DataflowGraph& graph_;
    const Theme& theme_;
    const SceneHighlight& highlight_;
    QRectF visibleRect_;
    double scale_;
    bool isDetailed_;
    const MonospaceFontMetrics& bodyMetrics_;
    const std::optional<CostOverlay>& overlay_;
    QColor backgroundColor_; ///< Of the scope that is being painted.
};

} // namespace

void paintScene(QPainter& painter, const DataflowScene& scene, const Theme& theme,
                const SceneHighlight& highlight, const QRectF& visibleRect, double scale) {
    ScenePainter(painter, scene, theme, highlight, visibleRect, scale)
        .paintScopeContents(DataflowGraph::root);
}

Diagram createDataflowDiagram(const std::shared_ptr<const DataflowScene>& scene,
                              const QString& overlayNote) {
    constexpr int maxLegendLineCount = 12;
    const QSizeF sceneSize = scene->getSize();
    const double legendWidth =
        std::max(sceneSize.width(), 24 * getLineHeight(scene->getTextLayouter().legendFont));
    const SceneLegend legend(*scene, overlayNote, legendWidth, maxLegendLineCount);
    const QSizeF size(legend.getHeight() > 0 ? legendWidth : sceneSize.width(),
                      sceneSize.height() + legend.getHeight());
    return {size, [scene, legend, size, sceneSize](QPainter& painter) {
                const Theme theme = Theme::createPrintTheme();
                if (legend.getHeight() > 0)
                    legend.paint(painter, {0, sceneSize.height()}, theme);
                painter.translate((size.width() - sceneSize.width()) / 2, 0);
                paintScene(painter, *scene, theme, {}, {QPointF(), sceneSize}, 1);
            }};
}

} // namespace lw
