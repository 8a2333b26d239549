// Converts between the items of a dataflow graph and the selection that all views share.
#pragma once

#include "model/dataflow/graph.h"
#include "views/common/selection.h"

namespace lw {

/// A scope stands for `dimension`, or else for its outermost loop.
Selection makeItemSelection(const DataflowGraph& graph, GraphItem item,
                            std::optional<std::size_t> dimension);

std::vector<std::size_t> findSelectedNodes(const DataflowGraph& graph, const Selection& selection);

} // namespace lw
