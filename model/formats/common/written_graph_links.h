// Links the dataflow graph of an exported document to the variant that it was written from.
#pragma once

#include "model/dataflow/graph.h"
#include "model/formats/common/written_graph.h"

namespace lw {

/// `graph` must be that of `writtenGraph.document`. Does what linkToKernel does, and replaces each
/// source location with the one in the input file, which is empty for a new node.
void linkWrittenGraph(DataflowGraph& graph, const WrittenGraph& writtenGraph,
                      const Variant& variant);

} // namespace lw
