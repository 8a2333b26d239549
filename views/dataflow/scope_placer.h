// Sizes a node, and positions its contents relative to its top left corner.
#pragma once

#include "views/dataflow/dataflow_scene.h"
#include "views/dataflow/graph_layout.h"

namespace lw {

class ScopePlacer {
public:
    ScopePlacer(const DataflowGraph& graph, const TextLayouter& textLayouter,
                std::vector<PlacedNode>& nodes, std::vector<PlacedEdge>& edges)
        : graph_(graph), textLayouter_(textLayouter), nodes_(nodes), edges_(edges) {}

    /// `node` must have its NodeLayout, and its children must already be placed.
    void placeNode(std::size_t node);

private:
    ScopeGraph buildScopeGraph(std::size_t scope);
    void placeConnectors(std::size_t scope, const ScopeLayout& layout);
    void routeEdge(std::size_t edgeIndex, const ScopeLayout::Edge& edgeLayout);
    bool hasFixedConnectors(std::size_t node) const;

    const DataflowGraph& graph_;
    const TextLayouter& textLayouter_;
    std::vector<PlacedNode>& nodes_;
    std::vector<PlacedEdge>& edges_;
};

} // namespace lw
