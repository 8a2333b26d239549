// Property lists and text search for the nodes and edges of a dataflow graph.
#pragma once

#include "model/dataflow/graph.h"

namespace lw {

using Properties = std::vector<std::pair<std::string, std::string>>;

/// Returns the computed properties of `item`, followed by its primitive attributes from the input
/// file.
Properties getItemProperties(const DataflowGraph& graph, GraphItem item);

/// Returns the nodes whose text, label in the file or unsupportedReason contains `text`, ignoring
/// case.
std::vector<std::size_t> findNodes(const DataflowGraph& graph, const std::string& text);

/// Such as "added"; empty for GraphChange::None.
std::string getChangeName(GraphChange change);

/// Such as "map i, j".
std::string formatNodeName(const DataflowNode& node);

/// Such as "i = 0:N".
std::string formatDimension(const ScopeDimension& dimension);

} // namespace lw
