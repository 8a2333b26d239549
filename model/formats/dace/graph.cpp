#include "model/formats/dace/graph.h"

#include "model/formats/dace/graph_labels.h"
#include "model/support/lenient_json.h"
#include "model/support/text.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

namespace lw {
namespace {

using Kind = DataflowNode::Kind;
using Descriptors = std::unordered_map<std::string_view, const Json*>;
namespace labels = dace_labels;

const Json& getSdfgAttributes(const Json& object) {
    return getMemberOrNull(object, "attributes");
}

/// The node ID in `object[key]`. Throws InputError unless it is below `nodeCount`.
std::size_t parseNodeId(const Json& object, const char* key, std::size_t nodeCount,
                        const std::string& location) {
    const std::string text = toDisplayText(object, key);
    std::size_t id = nodeCount;
    if (std::from_chars(text.data(), text.data() + text.size(), id).ptr !=
            text.data() + text.size() ||
        id >= nodeCount)
        throw InputError(location + ": " + key + ' ' + quoteExcerpt(text) + " names no node");
    return id;
}

bool isEntry(const Json& node) {
    return toDisplayText(node, "type").ends_with("Entry");
}

bool isExit(const Json& node) {
    return toDisplayText(node, "type").ends_with("Exit");
}

/// IN_x and OUT_x are the two sides of one connector of a scope.
std::string getConnectorName(const Json& edge, const char* key, const Json& node) {
    std::string name = toDisplayText(edge, key);
    if (isEntry(node) || isExit(node))
        for (const std::string_view prefix : {"IN_", "OUT_"})
            if (name.starts_with(prefix))
                return name.substr(prefix.size());
    return name;
}

void describeLoop(DataflowNode& node, const Json& attributes) {
    node.kind = Kind::Loop;
    std::vector<std::string> clauses;
    for (const char* key : {"init_statement", "loop_condition", "update_statement"})
        if (std::string clause = labels::getCode(getMemberOrNull(attributes, key)); !clause.empty())
            clauses.push_back(std::move(clause));
    const std::string variable = toDisplayText(attributes, "loop_variable");
    const bool isDoWhile = getMemberOrNull(attributes, "inverted") == true;
    node.title = isDoWhile ? "do while" : variable.empty() ? "while" : "for";
    if (variable.empty()) {
        node.title += ' ' + joinStrings(clauses, "; ");
        return;
    }
    std::string range = joinStrings(clauses, "; ");
    if (range.starts_with(variable + " = "))
        range.erase(0, variable.size() + 3);
    node.dimensions.push_back({variable, range, node.sourceLocation});
}

void describeScope(DataflowNode& node, const Json& entry) {
    const Json& attributes = getSdfgAttributes(entry);
    node.kind = Kind::Map;
    node.title = toDisplayText(entry, "type") == "MapEntry" ? "map" : node.title;
    if (const std::string schedule = toDisplayText(attributes, "schedule");
        !schedule.empty() && schedule != "Default")
        node.title += ' ' + schedule;
    const Json::array_t& ranges = getArrayOrEmpty(getMemberOrNull(attributes, "range"), "ranges");
    for (std::size_t index = 0; const Json& parameter : getArrayOrEmpty(attributes, "params")) {
        node.dimensions.push_back({toDisplayText(parameter),
                                   index < ranges.size() ? labels::formatRange(ranges[index]) : "",
                                   node.sourceLocation});
        ++index;
    }
}

DataflowNode makeStateNode(const Json& source, std::string sourceLocation,
                           const Descriptors& arrays) {
    const Json& attributes = getSdfgAttributes(source);
    const std::string type = toDisplayText(source, "type");
    DataflowNode node{.kind = Kind::Library,
                      .title = toDisplayText(source, "label"),
                      .sourceLocation = std::move(sourceLocation),
                      .attributes = &attributes};
    if (type == "AccessNode") {
        node.kind = Kind::Access;
        node.title = toDisplayText(attributes, "data");
        if (const auto it = arrays.find(node.title); it != arrays.end()) {
            node.textLines = {labels::formatDescriptor(*it->second)};
            node.attributes = &getSdfgAttributes(*it->second);
        }
    } else if (type == "Tasklet") {
        node.kind = Kind::Tasklet;
        node.textLines = labels::getCodeLines(getMemberOrNull(attributes, "code"));
    } else if (type == "NestedSDFG") {
        node.kind = Kind::NestedGraph;
        if (const Json& mapping = getMemberOrNull(attributes, "symbol_mapping");
            mapping.is_object())
            for (const auto& [innerSymbol, outerValue] : mapping.items())
                if (const std::string text = labels::formatExpression(outerValue);
                    text != innerSymbol)
                    node.textLines.push_back(std::string(innerSymbol).append(" = ").append(text));
    } else if (isEntry(source)) {
        describeScope(node, source);
    } else {
        const std::string path = toDisplayText(source, "classpath");
        node.textLines = {path.empty() ? type : path.substr(path.rfind('.') + 1)};
    }
    return node;
}

class GraphBuilder {
public:
    DataflowGraph build(const Json& document) {
        if (!getMemberOrNull(document, "nodes").is_array())
            throw InputError("the SDFG has no list of nodes");
        graph_.nodes.front().title = toDisplayText(getSdfgAttributes(document), "name");
        graph_.nodes.front().attributes = &getSdfgAttributes(document);
        fillSdfg(DataflowGraph::root, document, "");
        return std::move(graph_);
    }

private:
    void fillSdfg(std::size_t scope, const Json& sdfg, const std::string& sourceLocation) {
        Descriptors arrays;
        if (const Json& table = getMemberOrNull(getSdfgAttributes(sdfg), "_arrays");
            table.is_object())
            for (const auto& [name, descriptor] : table.get_ref<const Json::object_t&>())
                arrays.emplace(name, &descriptor);
        fillRegion(scope, sdfg, sourceLocation, arrays);
    }

    void fillRegion(std::size_t scope, const Json& region, const std::string& sourceLocation,
                    const Descriptors& arrays) {
        std::vector<std::size_t> blocks;
        for (const Json& block : getArrayOrEmpty(region, "nodes"))
            blocks.push_back(addBlock(
                scope, block, makeElementPointer(sourceLocation, "nodes", blocks.size()), arrays));
        for (std::size_t index = 0; const Json& edge : getArrayOrEmpty(region, "edges")) {
            const std::string location = makeElementPointer(sourceLocation, "edges", index++);
            const Json& attributes =
                getSdfgAttributes(getMemberOrNull(getSdfgAttributes(edge), "data"));
            graph_.addEdge(scope,
                           {.kind = DataflowEdge::Kind::Control,
                            .sourceNode = blocks[parseNodeId(edge, "src", blocks.size(), location)],
                            .targetNode = blocks[parseNodeId(edge, "dst", blocks.size(), location)],
                            .textLines = labels::formatTransition(attributes),
                            .attributes = &attributes});
        }
    }

    std::size_t addBlock(std::size_t scope, const Json& block, const std::string& sourceLocation,
                         const Descriptors& arrays) {
        const std::string type = toDisplayText(block, "type");
        DataflowNode node{.kind = type == "SDFGState" ? Kind::State : Kind::Region,
                          .title = toDisplayText(block, "label"),
                          .sourceLocation = sourceLocation,
                          .attributes = &getSdfgAttributes(block)};
        if (type == "LoopRegion")
            describeLoop(node, getSdfgAttributes(block));
        if (type == "BreakBlock" || type == "ContinueBlock" || type == "ReturnBlock") {
            node.kind = Kind::Jump;
            node.title = type.substr(0, type.find("Block"));
        }
        const std::size_t blockNode = graph_.addNode(scope, std::move(node));
        if (type == "SDFGState")
            fillState(blockNode, block, sourceLocation, arrays);
        else
            fillRegion(blockNode, block, sourceLocation, arrays);
        for (std::size_t index = 0; const Json& branch : getArrayOrEmpty(block, "branches")) {
            const std::string location = makeElementPointer(sourceLocation, "branches", index++);
            if (!branch.is_array() || branch.size() != 2)
                throw InputError(location +
                                 ": a branch must be a pair of a condition and a region");
            const std::string condition = labels::getCode(branch[0]);
            const std::string title =
                condition.empty() ? "else" : (index == 1 ? "if " : "else if ") + condition;
            fillRegion(graph_.addNode(blockNode, {.title = title, .sourceLocation = location}),
                       branch[1], location + "/1", arrays);
        }
        return blockNode;
    }

    void fillState(std::size_t state, const Json& source, const std::string& sourceLocation,
                   const Descriptors& arrays) {
        const Json::array_t& nodes = getArrayOrEmpty(source, "nodes");
        const std::size_t topLevelId = nodes.size();
        std::vector<std::vector<std::size_t>> members(topLevelId + 1);
        for (std::size_t id = 0; id < topLevelId; ++id)
            members[getMemberOrNull(nodes[id], "scope_entry").is_null()
                        ? topLevelId
                        : parseNodeId(nodes[id], "scope_entry", topLevelId,
                                      makeElementPointer(sourceLocation, "nodes", id))]
                .push_back(id);
        std::vector<std::size_t> graphNodeIds(topLevelId + 1, DataflowGraph::root);
        graphNodeIds[topLevelId] = state;
        for (std::vector worklist{topLevelId}; !worklist.empty();) {
            const std::size_t entry = worklist.back();
            worklist.pop_back();
            for (const std::size_t id : members[entry]) {
                if (isExit(nodes[id]) && entry != topLevelId)
                    graphNodeIds[id] = graphNodeIds[entry];
                else if (!isExit(nodes[id]))
                    graphNodeIds[id] =
                        addNode(graphNodeIds[entry], nodes[id],
                                makeElementPointer(sourceLocation, "nodes", id), arrays);
                if (isEntry(nodes[id]))
                    worklist.push_back(id);
            }
        }
        if (const auto unreachableNode = std::ranges::find(graphNodeIds, DataflowGraph::root);
            unreachableNode != graphNodeIds.end())
            throw InputError(makeElementPointer(sourceLocation, "nodes",
                                                unreachableNode - graphNodeIds.begin()) +
                             ": scope_entry leads to no scope of the state");
        for (std::size_t index = 0; const Json& edge : getArrayOrEmpty(source, "edges"))
            addMemlet(edge, nodes, graphNodeIds,
                      makeElementPointer(sourceLocation, "edges", index++));
    }

    std::size_t addNode(std::size_t scope, const Json& source, const std::string& sourceLocation,
                        const Descriptors& arrays) {
        const std::size_t node =
            graph_.addNode(scope, makeStateNode(source, sourceLocation, arrays));
        if (!graph_.nodes[node].dimensions.empty())
            graph_.nodes[node].dimensions.front().annotations.isParallel = usesThreads(node);
        if (graph_.nodes[node].kind == Kind::NestedGraph)
            fillSdfg(node, getMemberOrNull(getSdfgAttributes(source), "sdfg"),
                     sourceLocation + "/attributes/sdfg");
        return node;
    }

    /// DaCe runs a map with the default schedule on threads unless another map encloses it.
    bool usesThreads(std::size_t map) const {
        const std::string schedule = toDisplayText(*graph_.nodes[map].attributes, "schedule");
        if (!schedule.empty() && schedule != "Default")
            return schedule.starts_with("CPU_") || schedule.starts_with("GPU_");
        for (std::size_t scope = graph_.nodes[map].parent; scope != DataflowGraph::root;
             scope = graph_.nodes[scope].parent)
            if (graph_.nodes[scope].kind == Kind::Map)
                return false;
        return true;
    }

    void addMemlet(const Json& source, const Json::array_t& nodes,
                   const std::vector<std::size_t>& graphNodeIds, const std::string& location) {
        const std::size_t sourceId = parseNodeId(source, "src", nodes.size(), location);
        const std::size_t targetId = parseNodeId(source, "dst", nodes.size(), location);
        const std::size_t scope = isEntry(nodes[sourceId])
                                      ? graphNodeIds[sourceId]
                                      : graph_.nodes[graphNodeIds[sourceId]].parent;
        if (scope != (isExit(nodes[targetId]) ? graphNodeIds[targetId]
                                              : graph_.nodes[graphNodeIds[targetId]].parent))
            throw InputError(location + ": the edge crosses the boundary of a scope");
        const Json& attributes =
            getSdfgAttributes(getMemberOrNull(getSdfgAttributes(source), "data"));
        DataflowEdge edge{.sourceNode = graphNodeIds[sourceId],
                          .targetNode = graphNodeIds[targetId],
                          .textLines = labels::formatMemlet(attributes),
                          .dataName = toDisplayText(attributes, "data"),
                          .attributes = &attributes};
        if (edge.dataName.empty())
            edge.kind = DataflowEdge::Kind::Order;
        else if (!toDisplayText(attributes, "wcr").empty())
            edge.kind = DataflowEdge::Kind::Update;
        graph_.addEdge(scope, std::move(edge),
                       getConnectorName(source, "src_connector", nodes[sourceId]),
                       getConnectorName(source, "dst_connector", nodes[targetId]));
    }

    DataflowGraph graph_;
};

} // namespace

DataflowGraph buildDaceGraph(const Json& document) {
    return GraphBuilder().build(document);
}

} // namespace lw
