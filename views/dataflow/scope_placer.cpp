#include "views/dataflow/scope_placer.h"

#include "views/dataflow/layer_positions.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace lw {
namespace {

constexpr double margin = 14;

std::vector<std::size_t> makeIndexSequence(std::size_t count) {
    std::vector<std::size_t> result(count);
    std::ranges::iota(result, 0);
    return result;
}

/// Connectors stay on the straight part of a node's upper and lower border.
double getConnectorInset(const DataflowNode& node) {
    return node.kind == DataflowNode::Kind::Map ? mapSlantWidth : 0;
}

/// Spaces `connectors` evenly over `width` without `inset` at each end, keeping their order.
void distributeEvenly(std::vector<double>& connectors, double width, double inset) {
    std::vector<std::size_t> order = makeIndexSequence(connectors.size());
    std::ranges::sort(order, {}, [&](std::size_t edgeIndex) {
        return std::pair(connectors[edgeIndex], edgeIndex);
    });
    for (std::size_t rank = 0; rank < order.size(); ++rank)
        connectors[order[rank]] = inset + (width - 2 * inset) * (rank + 0.5) / order.size();
}

/// Moves `connectors` as little as their `connectorWidth` allows.
void separateConnectors(std::vector<double>& connectors, double connectorWidth, double width,
                        double inset) {
    removeOverlaps(makeIndexSequence(connectors.size()),
                   std::vector(connectors.size(), connectorWidth), connectors);
    if (std::ranges::any_of(connectors, [&](double offset) {
            return std::min(offset, width - offset) < inset + connectorWidth / 2;
        }))
        distributeEvenly(connectors, width, inset);
}

std::size_t getConnectorRank(const std::vector<double>& connectors,
                             std::optional<std::size_t> connector) {
    return connector
               ? std::ranges::count_if(
                     connectors, [&](double offset) { return offset < connectors[*connector]; })
               : connectors.size();
}

} // namespace

void ScopePlacer::placeNode(std::size_t node) {
    const DataflowNode& scopeNode = graph_.nodes[node];
    PlacedNode& placedNode = nodes_[node];
    ScopeLayout layout =
        placedNode.isExpanded ? layOutScope(buildScopeGraph(node)) : ScopeLayout{{0, 0}};
    placedNode.box.setSize(
        {std::max(placedNode.layout.width, layout.size.width() + 2 * margin),
         placedNode.layout.headerHeight + layout.size.height() + placedNode.layout.footerHeight});
    placedNode.inputOffsets.resize(scopeNode.inputs.size());
    placedNode.outputOffsets.resize(scopeNode.outputs.size());
    distributeEvenly(placedNode.inputOffsets, placedNode.box.width(), getConnectorInset(scopeNode));
    distributeEvenly(placedNode.outputOffsets, placedNode.box.width(),
                     getConnectorInset(scopeNode));
    if (!placedNode.isExpanded)
        return;
    const QPointF contentOrigin((placedNode.box.width() - layout.size.width()) / 2,
                                placedNode.layout.headerHeight);
    for (std::size_t edgeIndex = 0; edgeIndex < scopeNode.children.size(); ++edgeIndex)
        nodes_[scopeNode.children[edgeIndex]].box =
            layout.nodes[edgeIndex].translated(contentOrigin);
    for (ScopeLayout::Edge& edge : layout.edges) {
        edge.points.translate(contentOrigin);
        edge.labelRect.translate(contentOrigin);
    }
    placeConnectors(node, layout);
    for (std::size_t edgeIndex = 0; edgeIndex < scopeNode.edges.size(); ++edgeIndex)
        routeEdge(scopeNode.edges[edgeIndex], layout.edges[edgeIndex]);
}

ScopeGraph ScopePlacer::buildScopeGraph(std::size_t scope) {
    const std::vector<std::size_t>& children = graph_.nodes[scope].children;
    ScopeGraph scopeGraph;
    for (const std::size_t child : children) {
        const PlacedNode& placedNode = nodes_[child];
        const auto getPortCount = [&](std::size_t count) {
            return hasFixedConnectors(child) && count > 1 ? count : 0;
        };
        scopeGraph.nodes.push_back({placedNode.box.size(),
                                    getPortCount(placedNode.inputOffsets.size()),
                                    getPortCount(placedNode.outputOffsets.size())});
    }
    const auto toLocalIndex = [&](std::size_t node) -> std::optional<std::size_t> {
        if (node == scope)
            return std::nullopt;
        return std::ranges::lower_bound(children, node) - children.begin();
    };
    for (const std::size_t edgeIndex : graph_.nodes[scope].edges) {
        const DataflowEdge& edge = graph_.edges[edgeIndex];
        edges_[edgeIndex].labelLines = TextLayouter::formatEdgeLabel(edge);
        scopeGraph.edges.push_back(
            {toLocalIndex(edge.sourceNode), toLocalIndex(edge.targetNode),
             edge.sourceNode == scope
                 ? 0
                 : getConnectorRank(nodes_[edge.sourceNode].outputOffsets, edge.sourceConnector),
             edge.targetNode == scope
                 ? 0
                 : getConnectorRank(nodes_[edge.targetNode].inputOffsets, edge.targetConnector),
             textLayouter_.measureLabel(edges_[edgeIndex].labelLines)});
    }
    return scopeGraph;
}

/// Connectors that are free to move follow their edges, which then do not cross.
void ScopePlacer::placeConnectors(std::size_t scope, const ScopeLayout& layout) {
    const DataflowNode& scopeNode = graph_.nodes[scope];
    PlacedNode& placedNode = nodes_[scope];
    std::map<double*, int> edgeCounts;
    const auto updateMeanPosition = [&](double& connector, double targetX) {
        connector += (targetX - connector) / ++edgeCounts[&connector];
    };
    for (std::size_t edgeIndex = 0; edgeIndex < scopeNode.edges.size(); ++edgeIndex) {
        const DataflowEdge& edge = graph_.edges[scopeNode.edges[edgeIndex]];
        const QPolygonF& points = layout.edges[edgeIndex].points;
        if (edge.sourceConnector &&
            (edge.sourceNode == scope || !hasFixedConnectors(edge.sourceNode)))
            updateMeanPosition((edge.sourceNode == scope
                                    ? placedNode.inputOffsets
                                    : nodes_[edge.sourceNode].outputOffsets)[*edge.sourceConnector],
                               points[1].x());
        if (edge.targetConnector &&
            (edge.targetNode == scope || !hasFixedConnectors(edge.targetNode)))
            updateMeanPosition((edge.targetNode == scope
                                    ? placedNode.outputOffsets
                                    : nodes_[edge.targetNode].inputOffsets)[*edge.targetConnector],
                               points[points.size() - 2].x());
    }
    for (const std::size_t child : scopeNode.children)
        if (!hasFixedConnectors(child)) {
            distributeEvenly(nodes_[child].inputOffsets, nodes_[child].box.width(),
                             getConnectorInset(graph_.nodes[child]));
            distributeEvenly(nodes_[child].outputOffsets, nodes_[child].box.width(),
                             getConnectorInset(graph_.nodes[child]));
        }
    const MonospaceFontMetrics& metrics = textLayouter_.bodyMetrics;
    separateConnectors(placedNode.inputOffsets,
                       metrics.measureMaxWidth(placedNode.layout.inputLabels) + margin,
                       placedNode.box.width(), getConnectorInset(scopeNode));
    separateConnectors(placedNode.outputOffsets,
                       metrics.measureMaxWidth(placedNode.layout.outputLabels) + margin,
                       placedNode.box.width(), getConnectorInset(scopeNode));
}

void ScopePlacer::routeEdge(std::size_t edgeIndex, const ScopeLayout::Edge& edgeLayout) {
    const DataflowEdge& edge = graph_.edges[edgeIndex];
    QPolygonF points = edgeLayout.points;
    if (edgeLayout.isBackEdge)
        std::ranges::reverse(points);
    const bool isSelfLoop = edge.sourceNode == edge.targetNode && edge.sourceNode != edge.scope;
    // Moves `endpoint` horizontally to its connector, and returns the point on the node's border.
    const auto attachEndpoint = [&](QPointF& endpoint, double targetX, bool isStart) {
        const std::size_t node = isStart ? edge.sourceNode : edge.targetNode;
        const std::optional<std::size_t> connector =
            isStart ? edge.sourceConnector : edge.targetConnector;
        const PlacedNode& placedNode = nodes_[node];
        const bool isScope = node == edge.scope;
        const QRectF box = isScope ? QRectF({}, placedNode.box.size()) : placedNode.box;
        const double maxOffset = box.width() * 0.3;
        if (connector)
            endpoint.setX(box.left() + (isStart == isScope ? placedNode.inputOffsets
                                                           : placedNode.outputOffsets)[*connector]);
        else if (isSelfLoop)
            endpoint.setX(box.center().x() + (isStart ? -maxOffset : maxOffset));
        else
            endpoint.setX(
                std::clamp(targetX, box.center().x() - maxOffset, box.center().x() + maxOffset));
        return isScope ? endpoint
                       : QPointF(endpoint.x(), std::clamp(endpoint.y(), box.top(), box.bottom()));
    };
    const QPointF startPoint = attachEndpoint(points.front(), points[1].x(), true);
    const QPointF endPoint = attachEndpoint(points.back(), points[points.size() - 2].x(), false);
    // The last segment is straight, for the arrowhead.
    points.back().ry() += edgeLayout.isBackEdge ? arrowClearance : -arrowClearance;
    points.prepend(startPoint);
    points.append(endPoint);
    std::ranges::unique_copy(std::as_const(points), std::back_inserter(edges_[edgeIndex].points));
    edges_[edgeIndex].labelBox = edgeLayout.labelRect;
}

bool ScopePlacer::hasFixedConnectors(std::size_t node) const {
    return nodes_[node].isExpanded || graph_.nodes[node].kind == DataflowNode::Kind::Operation;
}

} // namespace lw
