// Builds a dataflow graph for a kernel whose file has none.
#pragma once

#include "model/dataflow/graph.h"
#include "model/kernel/kernel.h"

namespace lw {

/// Each perfect nest of the current schedule is a scope: a map if all its iterations are
/// independent, and otherwise a loop. Each statement holds the operations of its body. An array has
/// a node after each write, so the graph has no cycles.
DataflowGraph buildKernelGraph(const Variant& variant);

/// Returns a text such as "float[*][1536]".
std::string formatArrayType(const Array& array);

} // namespace lw
