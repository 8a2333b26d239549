// Converts an entire structured SDFG to a graph for display, whether or not it can be lifted.
#pragma once

#include "model/dataflow/graph.h"

namespace lw {

/// A perfect nest of loops is one scope. The graph points into `document`. Throws InputError if an
/// edge names no node.
DataflowGraph buildDaisytunerGraph(const nlohmann::ordered_json& document);

} // namespace lw
