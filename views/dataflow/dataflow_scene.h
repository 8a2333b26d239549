// A dataflow graph with some scopes expanded, and the resulting geometry.
#pragma once

#include "views/dataflow/node_layout.h"
#include "views/dataflow/overlay.h"

#include <QPainterPath>

#include <set>
#include <stop_token>

namespace lw {

/// For each node: whether it is expanded.
using ExpansionState = std::vector<bool>;

/// Expands scopes breadth-first while the number of visible nodes stays manageable. Statements stay
/// collapsed.
ExpansionState computeDefaultExpansion(const DataflowGraph& graph);

/// Whether the outline lists `node`: a scope or a computation.
bool isOutlineNode(const DataflowNode& node);

/// What sets a node or an edge apart. Each has a colour and a symbol.
enum class NodeMark : std::uint8_t { Added, Modified, Removed, Violation };

std::optional<NodeMark> getChangeMark(GraphChange change);

/// Unless `showsContents` is set, a scope also has the mark of what is inside it.
std::optional<NodeMark> getNodeMark(const DataflowNode& node, bool showsContents);

struct PlacedNode {
    bool isVisible = false;
    bool isExpanded = false;
    QRectF box;
    NodeLayout layout;
    // The x offsets of the connectors from the left edge of `box`.
    std::vector<double> inputOffsets;
    std::vector<double> outputOffsets;
};

struct PlacedEdge {
    QPolygonF points; ///< From the source to the arrowhead. Empty unless the edge is visible.
    QRectF bounds;
    QStringList labelLines;
    QRectF labelBox;

    /// Returns a curve whose tangent is vertical at each of `points`.
    QPainterPath buildPath() const;
};

/// Construction is slow, and may run on any thread.
class DataflowScene {
public:
    /// Throws Cancelled once `stopToken` is signalled.
    DataflowScene(std::shared_ptr<const DataflowGraph> graph, ExpansionState expansion,
                  const Theme& theme, const std::stop_token& stopToken = {},
                  std::optional<Metric> metric = {});

    QSizeF getSize() const { return nodes_.front().box.size(); }
    const DataflowGraph& getGraph() const { return *graph_; }
    const std::shared_ptr<const DataflowGraph>& getSharedGraph() const { return graph_; }
    const ExpansionState& getExpansion() const { return expansion_; }
    const TextLayouter& getTextLayouter() const { return textLayouter_; }
    const PlacedNode& getNode(std::size_t index) const { return nodes_[index]; }
    const PlacedEdge& getEdge(std::size_t index) const { return edges_[index]; }
    const std::optional<CostOverlay>& getOverlay() const { return overlay_; }
    bool hasMark(NodeMark mark) const { return marks_.contains(mark); }
    /// The children of `node` that isOutlineNode accepts, in topological order.
    const std::vector<std::size_t>& getOutlineChildren(std::size_t node) const {
        return outlineChildren_[node];
    }
    /// The position of `node` among the outline children of its parent.
    int getOutlineRow(std::size_t node) const { return outlineRows_[node]; }

    /// Returns the innermost scope that is at the centre of `visibleRect` and spans half of it.
    std::size_t findViewedScope(const QRectF& visibleRect) const;
    /// Returns the outline's node that is nearest to `position`, in the scopes that contain it.
    std::size_t findNearestOutlineNode(QPointF position) const;

    /// Returns `node` itself, or the collapsed scope that hides it.
    std::size_t findVisibleAncestor(std::size_t node) const;

    /// Returns the innermost item at `position`; the root if there is none.
    GraphItem findItemAt(QPointF position, double tolerance) const;

    /// In the scene's coordinates.
    QRectF getChipRect(std::size_t node, std::size_t dimension) const;
    /// The box for a cost badge with `text`, which is inside the title row of `node`.
    QRectF getBadgeRect(std::size_t node, const QString& text) const;

private:
    void indexNodes();

    std::shared_ptr<const DataflowGraph> graph_;
    ExpansionState expansion_;
    TextLayouter textLayouter_;
    std::vector<PlacedNode> nodes_;
    std::vector<PlacedEdge> edges_;
    std::optional<CostOverlay> overlay_;
    std::set<NodeMark> marks_; ///< Those that are visible.
    std::vector<std::vector<std::size_t>> outlineChildren_;
    std::vector<int> outlineRows_;
};

} // namespace lw
