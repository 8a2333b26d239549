// Divides the measured time of a schedule among the nodes of its dataflow graph.
#pragma once

#include "model/dataflow/graph.h"

namespace lw {

/// Sets Cost::time of each node that executes a statement, and of the scopes around it. `graph`
/// must be linked to `variant`, and `profile` must be of that variant.
void addTimes(DataflowGraph& graph, const Variant& variant, const TimeProfile& profile);

/// Such as "76 ms in total, from 812 samples".
std::string describeTimeProfile(const TimeProfile& profile);

} // namespace lw
