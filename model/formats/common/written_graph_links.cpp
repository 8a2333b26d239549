#include "model/formats/common/written_graph_links.h"

#include "model/dataflow/kernel_links.h"

#include <algorithm>

namespace lw {
namespace {

/// A loop of the schedule, and the dimension that represents it.
using LinkedLoop = std::pair<ScheduleNode, ScopeDimension*>;

void linkWrittenDimension(ScopeDimension& dimension, ScheduleNode loop, const Variant& variant,
                          std::vector<LinkedLoop>& enclosingLoops) {
    linkToLoop(dimension, variant, loop);
    // Whether a dimension runs on threads is read from the document.
    const auto setLanes = [](ScopeDimension& target, LoopAnnotations annotations) {
        annotations.isParallel = target.annotations.isParallel;
        target.annotations = annotations;
    };
    setLanes(dimension, getLoopDimension(variant.schedule, loop).annotations);
    // A second dimension of one loop iterates over its lanes, and cannot move on its own.
    if (const auto stripLoop = std::ranges::find(enclosingLoops, loop, &LinkedLoop::first);
        stripLoop != enclosingLoops.end()) {
        setLanes(*stripLoop->second, {});
        dimension.stepReference.clear();
    }
    enclosingLoops.emplace_back(loop, &dimension);
}

/// Returns which part of `statement` is in `loop`; nullopt unless there is exactly one.
std::optional<std::size_t> findOccurrenceInLoop(const Schedule& schedule, ScheduleNode loop,
                                                std::size_t statement) {
    std::vector<std::size_t> indices;
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        if (schedule.scheduledStatements[index].statement == statement)
            indices.push_back(index);
    return indices.size() == 1 ? std::optional(getOccurrenceIndex(schedule, indices.front()))
                               : std::nullopt;
}

} // namespace

void linkWrittenGraph(DataflowGraph& graph, const WrittenGraph& writtenGraph,
                      const Variant& variant) {
    const WrittenNode newNode;
    const auto findWrittenNode = [&](const std::string& location) -> const WrittenNode& {
        const auto it = writtenGraph.nodes.find(location);
        return it == writtenGraph.nodes.end() ? newNode : it->second;
    };
    std::vector<std::vector<LinkedLoop>> loopsByNode(graph.nodes.size());
    for (std::size_t index = 1; index < graph.nodes.size(); ++index) {
        DataflowNode& node = graph.nodes[index];
        std::vector<LinkedLoop>& loops = loopsByNode[index] = loopsByNode[node.parent];
        // A scope may be one node with several dimensions, or several nodes with one each.
        std::map<const WrittenNode*, std::size_t> dimensionCounts;
        for (ScopeDimension& dimension : node.dimensions) {
            const WrittenNode& writtenNode = findWrittenNode(dimension.sourceLocation);
            const std::size_t position = dimensionCounts[&writtenNode]++;
            dimension.sourceLocation = writtenNode.sourceLocation;
            if (const std::optional<ScheduleNode> loop = position < writtenNode.loops.size()
                                                             ? writtenNode.loops[position]
                                                             : std::nullopt)
                linkWrittenDimension(dimension, *loop, variant, loops);
        }
        const WrittenNode& writtenNode = findWrittenNode(node.sourceLocation);
        node.sourceLocation = writtenNode.sourceLocation;
        node.statements = writtenNode.statements;
        if (node.statements.size() == 1 && !loops.empty())
            node.occurrenceIndex =
                findOccurrenceInLoop(variant.schedule, loops.back().first, node.statements.front());
    }
    linkToKernel(graph, variant);
}

} // namespace lw
