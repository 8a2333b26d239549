#include "model/dataflow/kernel_links.h"

#include "model/steps/step.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

namespace lw {
namespace {

using Kind = DataflowNode::Kind;

void linkStatements(DataflowGraph& graph, const Kernel& kernel) {
    std::unordered_map<std::string_view, std::size_t> nodesByLocation;
    for (std::size_t index = 0; const DataflowNode& node : graph.nodes) {
        nodesByLocation.emplace(node.sourceLocation, index);
        for (const ScopeDimension& dimension : node.dimensions)
            nodesByLocation.emplace(dimension.sourceLocation, index);
        ++index;
    }
    const std::vector<std::vector<std::size_t>> linkedNodes =
        groupNodesByStatement(graph, kernel.statements.size());
    for (std::size_t index = 0; index < kernel.statements.size(); ++index) {
        if (!linkedNodes[index].empty())
            continue;
        for (std::string_view sourceLocation : kernel.statements[index].sourceLocations) {
            // A location without a node, such as an edge, belongs to the enclosing node.
            while (!nodesByLocation.contains(sourceLocation))
                sourceLocation = sourceLocation.substr(
                    0, sourceLocation.starts_with('/') ? sourceLocation.rfind('/') : 0);
            graph.nodes[nodesByLocation.at(sourceLocation)].statements.push_back(index);
        }
    }
    for (DataflowNode& node : graph.nodes)
        for (const std::size_t index : node.statements)
            if (node.unsupportedReason.empty())
                node.unsupportedReason = kernel.statements[index].unsupportedReason;
    // The root is not drawn, so its unsupportedReason needs a separate node.
    if (std::string unsupportedReason = graph.nodes.front().unsupportedReason;
        !unsupportedReason.empty())
        graph.addNode(DataflowGraph::root, {.title = "Control flow",
                                            .statements = std::move(graph.nodes.front().statements),
                                            .unsupportedReason = std::move(unsupportedReason)});
}

void linkArrays(DataflowGraph& graph, const Kernel& kernel) {
    std::map<std::string_view, std::size_t> arraysByName;
    for (std::size_t index = 0; const Array& array : kernel.arrays)
        arraysByName.emplace(array.name, index++);
    // A nested graph refers to an outer array by the name of a connector.
    std::map<std::pair<std::size_t, std::string_view>, std::string_view> outerNames;
    for (const DataflowEdge& edge : graph.edges) {
        if (const DataflowNode& targetNode = graph.nodes[edge.targetNode];
            targetNode.kind == Kind::NestedGraph && edge.targetConnector)
            outerNames[{edge.targetNode, targetNode.inputs[*edge.targetConnector]}] = edge.dataName;
        if (const DataflowNode& sourceNode = graph.nodes[edge.sourceNode];
            sourceNode.kind == Kind::NestedGraph && edge.sourceConnector)
            outerNames[{edge.sourceNode, sourceNode.outputs[*edge.sourceConnector]}] =
                edge.dataName;
    }
    const auto resolveArray = [&](std::size_t scope, std::string_view name) {
        for (auto outerName = outerNames.find({findNameScope(graph, scope), name});
             outerName != outerNames.end();
             outerName = outerNames.find({findNameScope(graph, scope), name})) {
            name = outerName->second;
            scope = graph.nodes[outerName->first.first].parent;
        }
        const auto it = arraysByName.find(name);
        return it == arraysByName.end() ? std::nullopt : std::optional(it->second);
    };
    for (DataflowNode& node : graph.nodes)
        if (node.kind == Kind::Access)
            node.array = resolveArray(node.parent, node.title);
    for (DataflowEdge& edge : graph.edges)
        edge.array = resolveArray(edge.scope, edge.dataName);
}

void linkThroughStatement(ScopeDimension& dimension, const Variant& variant,
                          std::size_t scheduledIndex, std::size_t depth) {
    const ScheduledStatement& scheduledStatement =
        variant.schedule.scheduledStatements[scheduledIndex];
    dimension.statement = scheduledStatement.statement;
    dimension.occurrenceIndex = getOccurrenceIndex(variant.schedule, scheduledIndex);
    dimension.loopName = scheduledStatement.loopDimensions[depth].name;
    dimension.stepReference = formatLoopReference(variant, scheduledIndex, depth);
}

void linkDimensions(DataflowNode& node, const Variant& variant, std::size_t scheduledIndex) {
    const ScheduledStatement& scheduledStatement =
        variant.schedule.scheduledStatements[scheduledIndex];
    const std::vector<LoopDimension>& loops = scheduledStatement.loopDimensions;
    const Statement& statement = variant.kernel->statements[scheduledStatement.statement];
    const std::vector<std::string>& iteratorLocations = statement.iteratorSourceLocations;
    auto searchStart = iteratorLocations.begin();
    for (ScopeDimension& dimension : node.dimensions) {
        const auto match =
            std::find(searchStart, iteratorLocations.end(), dimension.sourceLocation);
        if (match == iteratorLocations.end())
            continue;
        searchStart = match + 1;
        if (const auto loop =
                std::ranges::find(loops, statement.iterators[match - iteratorLocations.begin()],
                                  &LoopDimension::name);
            loop != loops.end() && !dimension.statement)
            linkThroughStatement(dimension, variant, scheduledIndex, loop - loops.begin());
    }
}

void linkLibraryNodes(DataflowGraph& graph, const Kernel& kernel) {
    for (DataflowNode& node : graph.nodes) {
        if (node.kind != Kind::Library || node.statements.empty())
            continue;
        const Statement& statement = kernel.statements[node.statements.back()];
        const std::vector<std::string>& locations = statement.iteratorSourceLocations;
        if (const auto it = std::ranges::find(locations, node.sourceLocation);
            it != locations.end())
            node.hiddenLoopName = statement.iterators[it - locations.begin()];
    }
}

void linkLoops(DataflowGraph& graph, const Variant& variant) {
    const std::vector<ScheduledStatement>& scheduledStatements =
        variant.schedule.scheduledStatements;
    // After loop distribution, a scope follows the nest of its deepest statement.
    std::unordered_map<std::string_view, std::size_t> deepestStatements;
    for (std::size_t index = 0; index < scheduledStatements.size(); ++index)
        for (const std::string& sourceLocation :
             variant.kernel->statements[scheduledStatements[index].statement]
                 .iteratorSourceLocations)
            if (std::size_t& deepestIndex =
                    deepestStatements.emplace(sourceLocation, index).first->second;
                scheduledStatements[deepestIndex].loopDimensions.size() <
                scheduledStatements[index].loopDimensions.size())
                deepestIndex = index;
    for (DataflowNode& node : graph.nodes)
        if (!node.dimensions.empty() && !node.dimensions.front().sourceLocation.empty())
            if (const auto it = deepestStatements.find(node.dimensions.front().sourceLocation);
                it != deepestStatements.end())
                linkDimensions(node, variant, it->second);
}

} // namespace

void linkToKernel(DataflowGraph& graph, const Variant& variant) {
    linkStatements(graph, *variant.kernel);
    linkArrays(graph, *variant.kernel);
    linkLoops(graph, variant);
    linkLibraryNodes(graph, *variant.kernel);
}

void linkToLoop(ScopeDimension& dimension, const Variant& variant, ScheduleNode loop) {
    // Through the deepest statement, by which the other views identify a loop too.
    const std::size_t deepestIndex =
        std::ranges::max(std::views::iota(loop.begin, loop.end), {}, [&](std::size_t index) {
            return variant.schedule.scheduledStatements[index].loopDimensions.size();
        });
    linkThroughStatement(dimension, variant, deepestIndex, loop.depth);
}

std::size_t getOccurrenceIndex(const Schedule& schedule, std::size_t scheduledIndex) {
    return std::ranges::count(schedule.scheduledStatements | std::views::take(scheduledIndex),
                              schedule.scheduledStatements[scheduledIndex].statement,
                              &ScheduledStatement::statement);
}

} // namespace lw
