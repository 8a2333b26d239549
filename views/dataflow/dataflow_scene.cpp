#include "views/dataflow/dataflow_scene.h"

#include "model/support/errors.h"
#include "views/dataflow/scope_placer.h"

#include <algorithm>
#include <deque>

namespace lw {

ExpansionState computeDefaultExpansion(const DataflowGraph& graph) {
    constexpr std::size_t maxVisibleNodeCount = 1500;
    ExpansionState expansion(graph.nodes.size());
    std::size_t visibleNodeCount = 0;
    for (std::deque worklist{DataflowGraph::root}; !worklist.empty(); worklist.pop_front()) {
        const DataflowNode& node = graph.nodes[worklist.front()];
        // Expand a scope of any size if nothing else is visible.
        const bool isWithinLimit = visibleNodeCount <= node.depth ||
                                   visibleNodeCount + node.children.size() <= maxVisibleNodeCount;
        if (!isWithinLimit || node.kind == DataflowNode::Kind::Tasklet || node.children.empty())
            continue;
        expansion[worklist.front()] = true;
        visibleNodeCount += node.children.size();
        worklist.append_range(node.children);
    }
    return expansion;
}

bool isOutlineNode(const DataflowNode& node) {
    return node.kind != DataflowNode::Kind::Access && node.kind != DataflowNode::Kind::Operation &&
           node.kind != DataflowNode::Kind::Jump;
}

std::optional<NodeMark> getChangeMark(GraphChange change) {
    switch (change) {
    case GraphChange::Added: return NodeMark::Added;
    case GraphChange::Modified: return NodeMark::Modified;
    case GraphChange::Removed: return NodeMark::Removed;
    default: return std::nullopt;
    }
}

std::optional<NodeMark> getNodeMark(const DataflowNode& node, bool showsContents) {
    if (node.hasViolation || (node.containsViolation && !showsContents))
        return NodeMark::Violation;
    if (node.change == GraphChange::None && node.containsChange && !showsContents)
        return NodeMark::Modified;
    return getChangeMark(node.change);
}

QPainterPath PlacedEdge::buildPath() const {
    QPainterPath path(points.front());
    for (qsizetype index = 1; index < points.size(); ++index) {
        const QPointF from = points[index - 1];
        const QPointF to = points[index];
        const double middleY = (from.y() + to.y()) / 2;
        if (std::abs(from.x() - to.x()) < 0.5)
            path.lineTo(to);
        else
            path.cubicTo({from.x(), middleY}, {to.x(), middleY}, to);
    }
    return path;
}

DataflowScene::DataflowScene(std::shared_ptr<const DataflowGraph> graph, ExpansionState expansion,
                             const Theme& theme, const std::stop_token& stopToken,
                             std::optional<Metric> metric)
    : graph_(std::move(graph)), expansion_(std::move(expansion)), textLayouter_(theme, metric),
      nodes_(graph_->nodes.size()), edges_(graph_->edges.size()) {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
        const DataflowNode& node = graph_->nodes[index];
        const bool isRoot = index == DataflowGraph::root;
        PlacedNode& placedNode = nodes_[index];
        placedNode.isVisible = isRoot || nodes_[node.parent].isExpanded;
        placedNode.isExpanded =
            isRoot || (placedNode.isVisible && expansion_[index] && !node.children.empty());
        if (placedNode.isVisible && !isRoot)
            placedNode.layout = textLayouter_.layOutNode(node, placedNode.isExpanded);
    }
    // Sizes are computed bottom-up, and then positions top-down.
    ScopePlacer placer(*graph_, textLayouter_, nodes_, edges_);
    for (std::size_t index = nodes_.size(); index-- > 0;) {
        if (stopToken.stop_requested())
            throw Cancelled();
        if (nodes_[index].isVisible)
            placer.placeNode(index);
    }
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
        if (!nodes_[index].isExpanded)
            continue;
        const QPointF scopeOrigin = nodes_[index].box.topLeft();
        for (const std::size_t child : graph_->nodes[index].children)
            nodes_[child].box.translate(scopeOrigin);
        for (const std::size_t edgeIndex : graph_->nodes[index].edges) {
            PlacedEdge& placedEdge = edges_[edgeIndex];
            placedEdge.points.translate(scopeOrigin);
            placedEdge.labelBox.translate(scopeOrigin);
            placedEdge.bounds =
                placedEdge.points.boundingRect().adjusted(-6, -6, 6, 6) | placedEdge.labelBox;
        }
    }
    if (metric)
        overlay_.emplace(*graph_, *metric);
    indexNodes();
}

void DataflowScene::indexNodes() {
    outlineChildren_.resize(nodes_.size());
    outlineRows_.resize(nodes_.size());
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
        const DataflowNode& node = graph_->nodes[index];
        for (const std::size_t child : sortChildrenTopologically(*graph_, index))
            if (isOutlineNode(graph_->nodes[child])) {
                outlineRows_[child] = static_cast<int>(outlineChildren_[index].size());
                outlineChildren_[index].push_back(child);
            }
        if (const std::optional<NodeMark> mark = getNodeMark(node, nodes_[index].isExpanded);
            mark && nodes_[index].isVisible)
            marks_.insert(*mark);
    }
    for (const DataflowEdge& edge : graph_->edges)
        if (const std::optional<NodeMark> mark = getChangeMark(edge.change);
            mark && nodes_[edge.scope].isExpanded)
            marks_.insert(*mark);
}

std::size_t DataflowScene::findViewedScope(const QRectF& visibleRect) const {
    std::size_t scope = findNearestOutlineNode(visibleRect.center());
    const auto spansView = [&](const PlacedNode& node) {
        const QRectF visiblePart = node.box & visibleRect;
        return node.isExpanded && (visiblePart.width() >= visibleRect.width() / 2 ||
                                   visiblePart.height() >= visibleRect.height() / 2);
    };
    while (scope != DataflowGraph::root && !spansView(nodes_[scope]))
        scope = graph_->nodes[scope].parent;
    return scope;
}

std::size_t DataflowScene::findNearestOutlineNode(QPointF position) const {
    const auto computeDistance = [&](std::size_t child) {
        const QRectF& box = nodes_[child].box;
        return std::max({0.0, box.left() - position.x(), position.x() - box.right(),
                         box.top() - position.y(), position.y() - box.bottom()});
    };
    std::size_t node = DataflowGraph::root;
    while (nodes_[node].isExpanded && !outlineChildren_[node].empty())
        node = std::ranges::min(outlineChildren_[node], {}, computeDistance);
    return node;
}

std::size_t DataflowScene::findVisibleAncestor(std::size_t node) const {
    while (!nodes_[node].isVisible)
        node = graph_->nodes[node].parent;
    return node;
}

GraphItem DataflowScene::findItemAt(QPointF position, double tolerance) const {
    std::size_t scope = DataflowGraph::root;
    while (nodes_[scope].isExpanded) {
        const DataflowNode& scopeNode = graph_->nodes[scope];
        const auto child = std::ranges::find_if(scopeNode.children, [&](std::size_t childIndex) {
            return nodes_[childIndex].box.contains(position);
        });
        if (child != scopeNode.children.end()) {
            scope = *child;
            continue;
        }
        QPainterPathStroker stroker;
        stroker.setWidth(2 * tolerance);
        const auto hitEdge = std::ranges::find_if(scopeNode.edges, [&](std::size_t edgeIndex) {
            const PlacedEdge& placedEdge = edges_[edgeIndex];
            return placedEdge.bounds.contains(position) &&
                   (placedEdge.labelBox.contains(position) ||
                    stroker.createStroke(placedEdge.buildPath()).contains(position));
        });
        return hitEdge == scopeNode.edges.end() ? GraphItem{false, scope}
                                                : GraphItem{true, *hitEdge};
    }
    return {false, scope};
}

QRectF DataflowScene::getBadgeRect(std::size_t node, const QString& text) const {
    const PlacedNode& placedNode = nodes_[node];
    const double width = textLayouter_.bodyMetrics.measureWidth(text) + 2 * costBadgePadding;
    const double inset = placedNode.layout.sidePadding - 3;
    return {placedNode.box.right() - inset - width,
            placedNode.box.top() + placedNode.layout.titleBox.top(), width,
            placedNode.layout.titleBox.height()};
}

QRectF DataflowScene::getChipRect(std::size_t node, std::size_t dimension) const {
    return nodes_[node].layout.chips[dimension].box.translated(nodes_[node].box.topLeft());
}

} // namespace lw
