#include "model/analysis/strong_components.h"
#include "tests/support/random_kernels.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

namespace lw::test {
namespace {

using ComponentList = std::vector<std::vector<std::size_t>>;

/// Computes the reflexive transitive closure by Warshall's algorithm.
std::vector<std::vector<bool>> computeReachability(const AdjacencyList& graph) {
    std::vector reaches(graph.size(), std::vector<bool>(graph.size()));
    for (std::size_t source = 0; source < graph.size(); ++source) {
        reaches[source][source] = true;
        for (const std::size_t target : graph[source])
            reaches[source][target] = true;
    }
    for (std::size_t intermediate = 0; intermediate < graph.size(); ++intermediate)
        for (std::vector<bool>& row : reaches)
            for (std::size_t target = 0; target < graph.size(); ++target)
                row[target] = row[target] || (row[intermediate] && reaches[intermediate][target]);
    return reaches;
}

/// Repeatedly removes the component of the first vertex that no other component reaches.
ComponentList findComponentsByBruteForce(const AdjacencyList& graph) {
    const std::vector<std::vector<bool>> reaches = computeReachability(graph);
    std::vector<std::size_t> remainingVertices(graph.size());
    std::ranges::iota(remainingVertices, 0);
    ComponentList components;
    while (!remainingVertices.empty()) {
        const std::size_t root = *std::ranges::find_if(remainingVertices, [&](std::size_t vertex) {
            return std::ranges::all_of(remainingVertices, [&](std::size_t source) {
                return !reaches[source][vertex] || reaches[vertex][source];
            });
        });
        const auto reachesRoot = [&](std::size_t vertex) -> bool { return reaches[vertex][root]; };
        std::ranges::copy_if(remainingVertices, std::back_inserter(components.emplace_back()),
                             reachesRoot);
        std::erase_if(remainingVertices, reachesRoot);
    }
    return components;
}

TEST(StrongComponents, AreSortedTopologicallyAndThenBySmallestVertex) {
    EXPECT_EQ(findStrongComponents({}), ComponentList());
    EXPECT_EQ(findStrongComponents({{2}, {1}, {0, 0}, {2}, {}}),
              (ComponentList{{1}, {3}, {0, 2}, {4}}));
}

TEST(StrongComponents, MatchBruteForceOnRandomGraphs) {
    for (unsigned seed = 0; seed < 1000; ++seed) {
        Random random(seed);
        AdjacencyList graph(1 + random.generateIndex(12));
        for (std::size_t edgeCount = random.generateIndex(3 * graph.size()); edgeCount > 0;
             --edgeCount) {
            const std::size_t source = random.generateIndex(graph.size());
            graph[source].push_back(random.generateIndex(graph.size()));
        }
        ASSERT_EQ(findStrongComponents(graph), findComponentsByBruteForce(graph))
            << "seed " << seed;
    }
}

TEST(StrongComponents, HandleLongChainsAndCycles) {
    constexpr std::size_t vertexCount = 100'000;
    AdjacencyList graph(vertexCount);
    for (std::size_t vertex = 1; vertex < vertexCount; ++vertex)
        graph[vertex].push_back(vertex - 1);
    const ComponentList components = findStrongComponents(graph);
    ASSERT_EQ(components.size(), vertexCount);
    EXPECT_THAT(components.front(), testing::ElementsAre(vertexCount - 1));
    graph.front().push_back(vertexCount - 1);
    EXPECT_EQ(findStrongComponents(graph).size(), 1U);
}

} // namespace
} // namespace lw::test
