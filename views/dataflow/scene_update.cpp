#include "views/dataflow/scene_update.h"

#include <QLineF>

#include <limits>

namespace lw {

SceneUpdate buildSceneUpdate(const SceneRequest& request, const Theme& theme,
                             const std::stop_token& stopToken) {
    SceneUpdate update{.shownGraph = request.shownGraph};
    ExpansionState expansion = request.expansion;
    if (request.shownGraph == request.graph) {
        update.successors.reserve(expansion.size());
        for (std::size_t index = 0; index < expansion.size(); ++index)
            update.successors.emplace_back(index);
    } else {
        expansion = computeDefaultExpansion(*request.graph);
        if (request.shownGraph)
            update.successors = matchNodes(*request.shownGraph, *request.graph);
        for (std::size_t index = 1; index < update.successors.size(); ++index)
            if (const std::optional<std::size_t> successor = update.successors[index];
                successor && !request.shownGraph->nodes[index].children.empty())
                expansion[*successor] = request.expansion[index];
    }
    update.scene = std::make_shared<const DataflowScene>(request.graph, std::move(expansion), theme,
                                                         stopToken, request.metric);
    return update;
}

QPointF computeSceneShift(const DataflowScene& shownScene, const SceneUpdate& update,
                          const QRectF& visibleRect, std::size_t preferredNode) {
    const auto getTopCenter = [](const PlacedNode& node) {
        return QPointF(node.box.center().x(), node.box.top());
    };
    QPointF shift;
    double minDistance = std::numeric_limits<double>::infinity();
    for (std::size_t index = 1; index < update.successors.size(); ++index) {
        const std::optional<std::size_t> successor = update.successors[index];
        if (!successor || !shownScene.getNode(index).isVisible ||
            !update.scene->getNode(*successor).isVisible)
            continue;
        const QPointF position = getTopCenter(shownScene.getNode(index));
        const double distance = index == preferredNode && visibleRect.contains(position)
                                    ? -1
                                    : QLineF(position, visibleRect.center()).length();
        if (distance < minDistance) {
            minDistance = distance;
            shift = getTopCenter(update.scene->getNode(*successor)) - position;
        }
    }
    return shift;
}

QRectF computeChangeBounds(const DataflowScene& scene) {
    QRectF bounds;
    for (std::size_t index = 1; index < scene.getGraph().nodes.size(); ++index)
        if (const DataflowNode& node = scene.getGraph().nodes[index];
            node.change != GraphChange::None)
            bounds |= scene.getNode(scene.findVisibleAncestor(index)).box;
    return bounds;
}

} // namespace lw
