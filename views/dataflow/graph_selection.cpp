#include "views/dataflow/graph_selection.h"

#include <algorithm>

namespace lw {
namespace {

/// Returns the scope of the loop named `loopName` that encloses `node`, if any.
std::optional<std::size_t> findEnclosingLoopScope(const DataflowGraph& graph, std::size_t node,
                                                  const std::string& loopName) {
    for (; node != DataflowGraph::root && !loopName.empty(); node = graph.nodes[node].parent)
        if (std::ranges::contains(graph.nodes[node].dimensions, loopName,
                                  &ScopeDimension::loopName))
            return node;
    return std::nullopt;
}

} // namespace

Selection makeItemSelection(const DataflowGraph& graph, GraphItem item,
                            std::optional<std::size_t> dimension) {
    if (item.isEdge)
        return {.array = graph.edges[item.index].array};
    const DataflowNode& node = graph.nodes[item.index];
    if (node.kind == DataflowNode::Kind::Operation)
        return makeItemSelection(graph, {false, node.parent}, {});
    if (!node.dimensions.empty())
        if (const ScopeDimension& nodeDimension = node.dimensions[dimension.value_or(0)];
            nodeDimension.statement)
            return {.statement = nodeDimension.statement,
                    .occurrenceIndex = nodeDimension.occurrenceIndex,
                    .loop = nodeDimension.loopName};
    Selection selection{.occurrenceIndex = node.occurrenceIndex.value_or(0), .array = node.array};
    if (!node.statements.empty())
        selection.statement = node.statements.back();
    return selection;
}

std::vector<std::size_t> findSelectedNodes(const DataflowGraph& graph, const Selection& selection) {
    std::vector<std::size_t> nodes;
    for (std::size_t index = 1; index < graph.nodes.size(); ++index) {
        const DataflowNode& node = graph.nodes[index];
        if (selection.statement && std::ranges::contains(node.statements, *selection.statement) &&
            node.occurrenceIndex.value_or(selection.occurrenceIndex) == selection.occurrenceIndex)
            nodes.push_back(findEnclosingLoopScope(graph, index, selection.loop).value_or(index));
        else if (node.array && node.array == selection.array)
            nodes.push_back(index);
    }
    return nodes;
}

} // namespace lw
