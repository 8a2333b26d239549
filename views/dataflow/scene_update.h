// Lays out a graph in place of another, and carries the expansion state over.
#pragma once

#include "model/dataflow/graph_changes.h"
#include "views/dataflow/dataflow_scene.h"

namespace lw {

struct SceneRequest {
    std::shared_ptr<const DataflowGraph> graph;
    /// The graph that is on screen, whose nodes `expansion` indexes. May be null.
    std::shared_ptr<const DataflowGraph> shownGraph;
    ExpansionState expansion;
    std::optional<Metric> metric;
};

struct SceneUpdate {
    std::shared_ptr<const DataflowScene> scene;
    std::shared_ptr<const DataflowGraph> shownGraph; ///< As in the request.
    NodeMatches successors;                          ///< From `shownGraph` to the scene's graph.
};

/// Slow; may run on any thread. Throws Cancelled once `stopToken` is signalled.
SceneUpdate buildSceneUpdate(const SceneRequest& request, const Theme& theme,
                             const std::stop_token& stopToken);

/// Returns how far the contents of `visibleRect` in `shownScene` move in the new scene. That is
/// measured at `preferredNode` if it is in view, and otherwise near the centre.
QPointF computeSceneShift(const DataflowScene& shownScene, const SceneUpdate& update,
                          const QRectF& visibleRect, std::size_t preferredNode);

/// Returns the bounds of the visible nodes that are marked as changed; empty if there are none.
QRectF computeChangeBounds(const DataflowScene& scene);

} // namespace lw
