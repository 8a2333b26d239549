// Converts a statement's body to a dataflow graph.
#pragma once

#include "model/dataflow/graph.h"
#include "model/kernel/kernel.h"

namespace lw {

struct BodyNames {
    const Kernel& kernel;
    const Statement& statement;
    const std::vector<std::string>& accessTexts; ///< The text of each access.
};

/// Fills `scope`, whose connectors are named after arrays, with a node for each operation.
void addOperations(DataflowGraph& graph, std::size_t scope, const BodyNames& names,
                   const Body& body);

/// Counts the operators and calls in one iteration. Casts and `?:` are not counted.
std::size_t countOperations(const Body& body);

} // namespace lw
