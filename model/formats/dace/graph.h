// Converts an entire SDFG to a graph for display, whether or not it can be lifted.
#pragma once

#include "model/dataflow/graph.h"

namespace lw {

/// The graph points into `document`. Throws InputError if scopes or edges are inconsistent.
DataflowGraph buildDaceGraph(const nlohmann::ordered_json& document);

} // namespace lw
