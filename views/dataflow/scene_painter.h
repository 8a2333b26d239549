// Paints a dataflow scene, with as much detail as its scale can show.
#pragma once

#include "views/common/diagram.h"
#include "views/dataflow/dataflow_scene.h"

#include <set>

namespace lw {

/// The items to highlight.
struct SceneHighlight {
    std::set<std::size_t> selectedNodes;
    std::set<std::size_t> matchedNodes;
    std::set<std::size_t> highlightedEdges;
};

/// Below this scale, ordinary text is too small to read and is left out.
inline constexpr double minReadableScale = 0.45;

/// `painter` uses scene coordinates, and `scale` is the zoom factor.
void paintScene(QPainter& painter, const DataflowScene& scene, const Theme& theme,
                const SceneHighlight& highlight, const QRectF& visibleRect, double scale);

/// Draws the scene above its legend, which has `overlayNote`.
Diagram createDataflowDiagram(const std::shared_ptr<const DataflowScene>& scene,
                              const QString& overlayNote = {});

} // namespace lw
