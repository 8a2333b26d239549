// Finds the nodes that two graphs of one kernel have in common, and marks their differences.
#pragma once

#include "model/dataflow/graph.h"

namespace lw {

/// For each node of one graph: its counterpart in another, if any. No two have the same one.
using NodeMatches = std::vector<std::optional<std::size_t>>;

/// Matches nodes by their location in the file, then by what they show, and then by the loops and
/// statements that they represent. Takes linear time.
NodeMatches matchNodes(const DataflowGraph& graph, const DataflowGraph& otherGraph);

/// Sets the `change` of the nodes and edges of `graph` that differ from `otherGraph`. Those without
/// a counterpart get `unmatchedChange`.
void markChanges(DataflowGraph& graph, const DataflowGraph& otherGraph,
                 GraphChange unmatchedChange);

/// Marks the nodes that execute the source or the target of `violation`.
void markViolation(DataflowGraph& graph, const ViolatedDependence& violation);

} // namespace lw
