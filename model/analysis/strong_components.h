// The strongly connected components of a directed graph.
#pragma once

#include <cstddef>
#include <vector>

namespace lw {

/// For each vertex: the targets of its edges. Duplicate edges and self-loops are allowed.
using AdjacencyList = std::vector<std::vector<std::size_t>>;

/// Returns the components of `graph` in topological order, each with its vertices in increasing
/// order. Where several components could come next, the one with the smallest vertex does. Takes
/// O(E + V log V) time.
std::vector<std::vector<std::size_t>> findStrongComponents(const AdjacencyList& graph);

} // namespace lw
