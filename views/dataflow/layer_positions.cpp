#include "views/dataflow/layer_positions.h"

#include <fmt/core.h>
#include <gvc.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>
#include <unordered_map>

namespace lw {
namespace {

constexpr double pointsPerInch = 72;
constexpr double vertexSpacing = 18;
/// The run time of dot grows much faster than the size of the graph.
constexpr std::size_t maxDotEdgeCount = 400;
/// dot cannot keep two nodes further apart than 65,535 points.
constexpr double maxDotWidth = 60'000;
constexpr std::size_t maxCacheSize = 20'000;

using Layers = std::vector<std::vector<std::size_t>>;

std::string formatPortFields(char portPrefix, std::size_t count) {
    std::string text;
    for (std::size_t index = 0; index < count; ++index)
        text += fmt::format("{}<{}{}>", index == 0 ? "" : "|", portPrefix, index);
    return text;
}

std::string formatDotGraph(const LayeredGraph& graph) {
    std::string text = fmt::format(
        R"(digraph {{ splines=none; nslimit=8; nodesep={}; node [shape=box, fixedsize=true, label="", margin=0];)",
        vertexSpacing / pointsPerInch);
    for (std::size_t index = 0; const LayeredGraph::Vertex& vertex : graph.vertices) {
        text += fmt::format("{} [width={:.2f}", index++, vertex.width / pointsPerInch);
        if (vertex.inputPortCount + vertex.outputPortCount > 0)
            text += fmt::format(R"(, shape=record, label="{{{{{}}}|{{{}}}}}")",
                                formatPortFields('i', vertex.inputPortCount),
                                formatPortFields('o', vertex.outputPortCount));
        text += "];";
    }
    const auto formatEndpoint = [](std::size_t vertex, char portPrefix, std::size_t port,
                                   std::size_t portCount) {
        return port < portCount ? fmt::format("{}:{}{}", vertex, portPrefix, port)
                                : std::to_string(vertex);
    };
    for (const LayeredGraph::Edge& edge : graph.edges)
        text += fmt::format("{} -> {};",
                            formatEndpoint(edge.upperVertex, 'o', edge.outputPort,
                                           graph.vertices[edge.upperVertex].outputPortCount),
                            formatEndpoint(edge.lowerVertex, 'i', edge.inputPort,
                                           graph.vertices[edge.lowerVertex].inputPortCount));
    return text + '}';
}

std::vector<double> computeDotPositions(const LayeredGraph& graph) {
    static std::mutex graphvizMutex;
    const std::scoped_lock lock(graphvizMutex);
    // Scopes repeat, within a graph and from one expansion to the next.
    static std::unordered_map<std::string, std::vector<double>> positionCache;
    const std::string text = formatDotGraph(graph);
    if (const auto it = positionCache.find(text); it != positionCache.end())
        return it->second;

    static GVC_t* const context = gvContext();
    const auto freeGraph = [](Agraph_t* graphToFree) {
        gvFreeLayout(context, graphToFree);
        agclose(graphToFree);
    };
    const std::unique_ptr<Agraph_t, decltype(freeGraph)> dotGraph(agmemread(text.c_str()));
    if (!dotGraph || gvLayout(context, dotGraph.get(), "dot") != 0)
        throw std::runtime_error("Graphviz could not lay out the graph");
    std::vector<double> centers(graph.vertices.size());
    for (std::size_t index = 0; index < centers.size(); ++index)
        centers[index] = ND_coord(agnode(dotGraph.get(), std::to_string(index).data(), 0)).x;
    if (positionCache.size() >= maxCacheSize)
        positionCache.clear();
    return positionCache[text] = centers;
}

/// Sweeps down and up, moving each vertex to the mean of its neighbours in the previous layer.
std::vector<double> computeBarycenterPositions(const LayeredGraph& graph, Layers layers,
                                               const std::vector<double>& widths) {
    constexpr int sweepCount = 4;
    Layers predecessors(graph.vertices.size());
    Layers successors(graph.vertices.size());
    for (const LayeredGraph::Edge& edge : graph.edges) {
        predecessors[edge.lowerVertex].push_back(edge.upperVertex);
        successors[edge.upperVertex].push_back(edge.lowerVertex);
    }
    std::vector<double> centers(graph.vertices.size());
    for (int sweep = 0; sweep < sweepCount; ++sweep) {
        for (const std::vector<std::size_t>& layer : layers) {
            for (const std::size_t vertex : layer) {
                double sum = 0;
                for (const std::size_t neighbour : predecessors[vertex])
                    sum += centers[neighbour];
                centers[vertex] = predecessors[vertex].empty() ? centers[vertex]
                                                               : sum / predecessors[vertex].size();
            }
            removeOverlaps(layer, widths, centers);
        }
        std::ranges::reverse(layers);
        std::swap(predecessors, successors);
    }
    return centers;
}

/// Permutes the positions of the dummy vertices at a vertex's ports, and of the nodes attached only
/// to those dummies, into the order of the ports. dot often leaves them crossed.
void sortVerticesByPort(const LayeredGraph& graph, bool areInputs, std::vector<double>& centers) {
    std::vector<int> degrees(centers.size());
    std::vector<std::optional<std::size_t>> outerNeighbours(centers.size());
    std::map<std::size_t, std::multimap<std::size_t, std::size_t>> dummiesByVertex;
    for (const LayeredGraph::Edge& edge : graph.edges) {
        const auto [portOwner, dummy, port, portCount] =
            areInputs ? std::tuple(edge.lowerVertex, edge.upperVertex, edge.inputPort,
                                   graph.vertices[edge.lowerVertex].inputPortCount)
                      : std::tuple(edge.upperVertex, edge.lowerVertex, edge.outputPort,
                                   graph.vertices[edge.upperVertex].outputPortCount);
        ++degrees[portOwner];
        ++degrees[dummy];
        outerNeighbours[portOwner] = dummy;
        if (port < portCount)
            dummiesByVertex[portOwner].emplace(port, dummy);
    }
    const auto sortPositions = [&](const std::vector<std::size_t>& vertices) {
        std::multiset<double> positions;
        for (const std::size_t vertex : vertices)
            positions.insert(centers[vertex]);
        for (auto position = positions.begin(); const std::size_t vertex : vertices)
            centers[vertex] = *position++;
    };
    for (const auto& [portOwner, dummiesByPort] : dummiesByVertex) {
        std::vector<std::size_t> dummies;
        std::vector<std::size_t> leaves;
        for (const auto& [port, dummy] : dummiesByPort) {
            dummies.push_back(dummy);
            if (const std::optional<std::size_t> leaf = outerNeighbours[dummy];
                leaf && degrees[*leaf] == 1)
                leaves.push_back(*leaf);
        }
        sortPositions(dummies);
        sortPositions(leaves);
    }
}

} // namespace

std::vector<double> computeVertexPositions(const LayeredGraph& graph) {
    Layers layers;
    std::vector<double> widths;
    for (const LayeredGraph::Vertex& vertex : graph.vertices) {
        layers.resize(std::max(layers.size(), vertex.layer + 1));
        layers[vertex.layer].push_back(widths.size());
        widths.push_back(vertex.width + vertexSpacing);
    }
    if (std::ranges::all_of(layers, [](const auto& layer) { return layer.size() <= 1; }))
        return std::vector<double>(widths.size());
    const bool canUseDot = std::max(graph.edges.size(), graph.vertices.size()) <= maxDotEdgeCount &&
                           std::ranges::max(widths) <= maxDotWidth;
    std::vector<double> centers =
        canUseDot ? computeDotPositions(graph) : computeBarycenterPositions(graph, layers, widths);
    for (const bool areInputs : {true, false})
        sortVerticesByPort(graph, areInputs, centers);
    // Also, dot starts each connected component in its top layer, which may differ from the layer
    // in `graph`.
    for (const std::vector<std::size_t>& layer : layers)
        removeOverlaps(layer, widths, centers);
    return centers;
}

void removeOverlaps(std::vector<std::size_t> vertices, const std::vector<double>& widths,
                    std::vector<double>& centers) {
    std::ranges::sort(vertices, {},
                      [&](std::size_t vertex) { return std::pair(centers[vertex], vertex); });
    // Overlapping neighbours move as one cluster, to the mean of the start positions that their
    // centres imply.
    struct VertexCluster {
        std::size_t count = 0;
        double left = 0;
        double width = 0;
    };
    std::vector<VertexCluster> clusters;
    for (const std::size_t vertex : vertices) {
        VertexCluster cluster{1, centers[vertex] - widths[vertex] / 2, widths[vertex]};
        for (; !clusters.empty() && clusters.back().left + clusters.back().width > cluster.left;
             clusters.pop_back()) {
            const VertexCluster& previousCluster = clusters.back();
            const std::size_t count = previousCluster.count + cluster.count;
            cluster = {count,
                       (previousCluster.left * previousCluster.count +
                        (cluster.left - previousCluster.width) * cluster.count) /
                           count,
                       previousCluster.width + cluster.width};
        }
        clusters.push_back(cluster);
    }
    for (auto vertex = vertices.begin(); VertexCluster cluster : clusters)
        for (; cluster.count > 0; --cluster.count, ++vertex) {
            centers[*vertex] = cluster.left + widths[*vertex] / 2;
            cluster.left += widths[*vertex];
        }
}

} // namespace lw
