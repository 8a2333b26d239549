#include "views/dataflow/graph_layout.h"

#include "views/dataflow/layer_positions.h"

#include <algorithm>
#include <limits>

namespace lw {
namespace {

constexpr double minLayerGap = 11;
constexpr double maxLayerGap = 70;
constexpr std::size_t noPort = std::numeric_limits<std::size_t>::max();

using SuccessorLists = std::vector<std::vector<std::size_t>>;

/// Returns an order in which only the edges that close a cycle point backwards.
std::vector<std::size_t> computeReversePostorder(const SuccessorLists& successors) {
    std::vector<bool> hasPredecessor(successors.size());
    for (const std::vector<std::size_t>& nodeSuccessors : successors)
        for (const std::size_t successor : nodeSuccessors)
            hasPredecessor[successor] = true;
    std::vector<bool> isVisited(successors.size());
    std::vector<std::size_t> postorder;
    const auto visitFrom = [&](std::size_t startNode) {
        isVisited[startNode] = true;
        for (std::vector<std::pair<std::size_t, std::size_t>> stack{{startNode, 0}};
             !stack.empty();) {
            auto& [node, nextIndex] = stack.back();
            if (nextIndex == successors[node].size()) {
                postorder.push_back(node);
                stack.pop_back();
            } else if (const std::size_t successor = successors[node][nextIndex++];
                       !isVisited[successor]) {
                isVisited[successor] = true;
                stack.emplace_back(successor, 0);
            }
        }
    };
    for (const bool isSourcePass : {true, false})
        for (std::size_t node = 0; node < successors.size(); ++node)
            if (!isVisited[node] && !(isSourcePass && hasPredecessor[node]))
                visitFrom(node);
    std::ranges::reverse(postorder);
    return postorder;
}

/// Ranks start at 1, and each node ranks below its predecessors. A source is ranked just above its
/// first use.
std::vector<std::size_t> computeRanks(const ScopeGraph& scopeGraph) {
    SuccessorLists successors(scopeGraph.nodes.size());
    for (const ScopeGraph::Edge& edge : scopeGraph.edges)
        if (edge.from && edge.to)
            successors[*edge.from].push_back(*edge.to);
    const std::vector<std::size_t> order = computeReversePostorder(successors);
    std::vector<std::size_t> ranks(order.size(), 1);
    std::vector<bool> isRanked(order.size());
    for (const std::size_t node : order) {
        isRanked[node] = true;
        std::erase_if(successors[node], [&](std::size_t successor) { return isRanked[successor]; });
        for (const std::size_t successor : successors[node])
            ranks[successor] = std::max(ranks[successor], ranks[node] + 1);
    }
    const auto getRank = [&](std::size_t node) { return ranks[node]; };
    for (const std::size_t node : order)
        if (ranks[node] == 1 && !successors[node].empty())
            ranks[node] = ranks[std::ranges::min(successors[node], {}, getRank)] - 1;
    return ranks;
}

class LayeredLayoutBuilder {
public:
    explicit LayeredLayoutBuilder(const ScopeGraph& scopeGraph)
        : scopeGraph_(scopeGraph), dummyBudget_(20'000 + 16 * scopeGraph.edges.size()) {
        const std::vector<std::size_t> ranks = computeRanks(scopeGraph);
        bands_.resize(2 * (ranks.empty() ? 0 : std::ranges::max(ranks)) + 3);
        for (std::size_t index = 0; const ScopeGraph::Node& node : scopeGraph.nodes) {
            addVertex(2 * ranks[index++], node.size);
            graph_.vertices.back().inputPortCount = node.inputPortCount;
            graph_.vertices.back().outputPortCount = node.outputPortCount;
        }
        entryVertex_ = addVertex(0, {});
        exitVertex_ = addVertex(bands_.size() - 1, {});
        for (const ScopeGraph::Edge& edge : scopeGraph.edges)
            addRoute(edge);
    }

    ScopeLayout buildLayout() {
        centers_ = computeVertexPositions(graph_);
        ScopeLayout layout{{alignVerticesLeft(), stackBands()}};
        for (const ScopeGraph::Node& node : scopeGraph_.nodes)
            layout.nodes.push_back(getVertexRect(layout.nodes.size(), node.size));
        for (const EdgeRoute& route : routes_) {
            ScopeLayout::Edge edge{
                .labelRect = getVertexRect(route.labelVertex,
                                           scopeGraph_.edges[layout.edges.size()].labelSize),
                .isBackEdge = route.isBackEdge};
            edge.points << QPointF(0, getBand(route.upperVertex).getBottom());
            for (std::size_t dummyIndex = route.firstDummy; dummyIndex < route.endDummy;
                 ++dummyIndex)
                edge.points << QPointF(centers_[dummyIndex], getBand(dummyIndex).top)
                            << QPointF(centers_[dummyIndex], getBand(dummyIndex).getBottom());
            if (route.upperVertex == route.lowerVertex) {
                edge.points.back() = edge.points[1] =
                    QPointF(edge.labelRect.center().x(), edge.labelRect.top());
                edge.points << edge.points.front();
            } else {
                edge.points << QPointF(0, getBand(route.lowerVertex).top);
            }
            layout.edges.push_back(std::move(edge));
        }
        return layout;
    }

private:
    struct LayerBand {
        double top = 0;
        double height = 0;
        double gapBelow = 0;
        double getBottom() const { return top + height; }
    };

    /// The vertices of an edge.
    struct EdgeRoute {
        std::size_t upperVertex = 0;
        std::size_t lowerVertex = 0;
        std::size_t firstDummy = 0;
        std::size_t endDummy = 0;
        std::size_t labelVertex = 0;
        bool isBackEdge = false;
    };

    std::size_t addVertex(std::size_t layer, QSizeF size) {
        graph_.vertices.push_back({layer, std::max(size.width(), 2.0)});
        bands_[layer].height = std::max(bands_[layer].height, size.height());
        return graph_.vertices.size() - 1;
    }

    void addRoute(const ScopeGraph::Edge& edge) {
        EdgeRoute route{edge.from.value_or(entryVertex_), edge.to.value_or(exitVertex_),
                        graph_.vertices.size()};
        route.isBackEdge =
            graph_.vertices[route.upperVertex].layer >= graph_.vertices[route.lowerVertex].layer;
        if (route.isBackEdge)
            std::swap(route.upperVertex, route.lowerVertex);
        const std::size_t firstLayer = graph_.vertices[route.upperVertex].layer + 1;
        std::size_t dummyCount =
            std::max(graph_.vertices[route.lowerVertex].layer, firstLayer + 1) - firstLayer;
        // Dummy vertices for many long edges would take quadratic space, so edges beyond the budget
        // are drawn straight.
        const bool hasDummies = dummyCount <= dummyBudget_;
        dummyBudget_ -= hasDummies ? dummyCount : 0;
        dummyCount = hasDummies ? dummyCount : 1;
        // The label is next to the node that uses the data.
        route.labelVertex = route.firstDummy + (edge.from ? 0 : dummyCount - 1);
        std::size_t previousVertex = route.upperVertex;
        for (std::size_t dummyIndex = 0; dummyIndex < dummyCount; ++dummyIndex) {
            const std::size_t vertex = addVertex(
                firstLayer + dummyIndex,
                route.firstDummy + dummyIndex == route.labelVertex ? edge.labelSize : QSizeF());
            graph_.edges.push_back(
                {previousVertex, vertex, route.isBackEdge ? noPort : edge.outputPort});
            previousVertex = vertex;
        }
        if (hasDummies && route.upperVertex != route.lowerVertex)
            graph_.edges.push_back(
                {previousVertex, route.lowerVertex, 0, route.isBackEdge ? noPort : edge.inputPort});
        route.endDummy = graph_.vertices.size();
        routes_.push_back(route);
    }

    bool isEntryOrExit(std::size_t vertex) const {
        return vertex == entryVertex_ || vertex == exitVertex_;
    }

    /// Returns the width.
    double alignVerticesLeft() {
        double left = std::numeric_limits<double>::max();
        double right = -left;
        for (std::size_t vertex = 0; vertex < centers_.size(); ++vertex)
            if (!isEntryOrExit(vertex)) {
                left = std::min(left, centers_[vertex] - graph_.vertices[vertex].width / 2);
                right = std::max(right, centers_[vertex] + graph_.vertices[vertex].width / 2);
            }
        for (double& center : centers_)
            center -= left;
        return std::max(0.0, right - left);
    }

    /// Returns the height. Edges with a large horizontal distance get a wider gap to bend in.
    double stackBands() {
        bands_.front().gapBelow = bands_[bands_.size() - 2].gapBelow = minLayerGap;
        for (const LayeredGraph::Edge& link : graph_.edges) {
            const double horizontalDistance =
                std::abs(centers_[link.upperVertex] - centers_[link.lowerVertex]);
            const std::size_t layer = graph_.vertices[link.upperVertex].layer;
            const double minGap = minLayerGap + (layer % 2 == 1 ? arrowClearance : 0);
            double& gap = bands_[layer].gapBelow;
            gap = std::max(gap, std::min(minGap + horizontalDistance / 9, maxLayerGap));
        }
        for (std::size_t layer = 1; layer < bands_.size(); ++layer)
            bands_[layer].top = bands_[layer - 1].getBottom() + bands_[layer - 1].gapBelow;
        return bands_.back().getBottom();
    }

    const LayerBand& getBand(std::size_t vertex) const {
        return bands_[graph_.vertices[vertex].layer];
    }

    QRectF getVertexRect(std::size_t vertex, QSizeF size) const {
        return {QPointF(centers_[vertex] - size.width() / 2, getBand(vertex).top), size};
    }

    const ScopeGraph& scopeGraph_;
    std::size_t dummyBudget_;
    LayeredGraph graph_;
    std::size_t entryVertex_ = 0;
    std::size_t exitVertex_ = 0;
    std::vector<LayerBand> bands_;
    std::vector<EdgeRoute> routes_;
    std::vector<double> centers_;
};

} // namespace

ScopeLayout layOutScope(const ScopeGraph& scopeGraph) {
    return LayeredLayoutBuilder(scopeGraph).buildLayout();
}

} // namespace lw
