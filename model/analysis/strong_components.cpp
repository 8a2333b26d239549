#include "model/analysis/strong_components.h"

#include <algorithm>
#include <queue>
#include <ranges>

namespace lw {
namespace {

/// Returns the vertices that `root` reaches through unvisited vertices, in depth-first postorder,
/// and marks them as visited.
std::vector<std::size_t> visitInPostorder(const AdjacencyList& graph, std::size_t root,
                                          std::vector<bool>& isVisited) {
    std::vector<std::size_t> postorder;
    std::vector<std::pair<std::size_t, std::size_t>> stack; // (vertex, index of its next edge)
    const auto pushIfUnvisited = [&](std::size_t vertex) {
        if (!isVisited[vertex])
            stack.emplace_back(vertex, 0);
        isVisited[vertex] = true;
    };
    pushIfUnvisited(root);
    while (!stack.empty()) {
        const std::size_t vertex = stack.back().first;
        if (const std::size_t edgeIndex = stack.back().second++; edgeIndex < graph[vertex].size()) {
            pushIfUnvisited(graph[vertex][edgeIndex]);
        } else {
            postorder.push_back(vertex);
            stack.pop_back();
        }
    }
    return postorder;
}

/// Returns the smallest vertex of each vertex's component, by Kosaraju's algorithm.
std::vector<std::size_t> findComponentRepresentatives(const AdjacencyList& graph) {
    AdjacencyList reversedGraph(graph.size());
    std::vector<std::size_t> postorder;
    std::vector<bool> isVisited(graph.size());
    for (std::size_t vertex = 0; vertex < graph.size(); ++vertex) {
        postorder.append_range(visitInPostorder(graph, vertex, isVisited));
        for (const std::size_t successor : graph[vertex])
            reversedGraph[successor].push_back(vertex);
    }
    std::vector<std::size_t> representatives(graph.size());
    isVisited.assign(graph.size(), false);
    for (const std::size_t root : postorder | std::views::reverse) {
        if (isVisited[root])
            continue;
        const std::vector<std::size_t> component = visitInPostorder(reversedGraph, root, isVisited);
        for (const std::size_t representative = std::ranges::min(component);
             const std::size_t vertex : component)
            representatives[vertex] = representative;
    }
    return representatives;
}

} // namespace

std::vector<std::vector<std::size_t>> findStrongComponents(const AdjacencyList& graph) {
    // The condensation, in which a component is identified by its representative.
    const std::vector<std::size_t> representatives = findComponentRepresentatives(graph);
    std::vector<std::vector<std::size_t>> members(graph.size());
    AdjacencyList condensation(graph.size());
    std::vector<std::size_t> inDegrees(graph.size());
    for (std::size_t vertex = 0; vertex < graph.size(); ++vertex) {
        members[representatives[vertex]].push_back(vertex);
        for (const std::size_t successor : graph[vertex])
            if (representatives[successor] != representatives[vertex]) {
                condensation[representatives[vertex]].push_back(representatives[successor]);
                ++inDegrees[representatives[successor]];
            }
    }

    // Kahn's topological sort.
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> readyComponents;
    for (std::size_t vertex = 0; vertex < graph.size(); ++vertex)
        if (representatives[vertex] == vertex && inDegrees[vertex] == 0)
            readyComponents.push(vertex);
    std::vector<std::vector<std::size_t>> components;
    while (!readyComponents.empty()) {
        const std::size_t representative = readyComponents.top();
        readyComponents.pop();
        components.push_back(std::move(members[representative]));
        for (const std::size_t successor : condensation[representative])
            if (--inDegrees[successor] == 0)
                readyComponents.push(successor);
    }
    return components;
}

} // namespace lw
