// Links the dataflow graph of a file to the kernel that was lifted from it.
#pragma once

#include "model/dataflow/graph.h"
#include "model/kernel/kernel.h"

namespace lw {

/// Sets the statements, array and unsupportedReason of each node, and the loop of each dimension,
/// from their source locations. Statements and dimensions that are already linked stay as they are.
void linkToKernel(DataflowGraph& graph, const Variant& variant);

/// Makes `dimension` represent `loop`. Leaves its annotations unchanged.
void linkToLoop(ScopeDimension& dimension, const Variant& variant, ScheduleNode loop);

/// Returns how many earlier scheduled statements belong to the same statement.
std::size_t getOccurrenceIndex(const Schedule& schedule, std::size_t scheduledIndex);

} // namespace lw
