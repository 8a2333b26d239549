#include "model/formats/daisytuner/graph.h"

#include "model/formats/daisytuner/graph_labels.h"
#include "model/support/lenient_json.h"
#include "model/support/text.h"

#include <algorithm>
#include <unordered_map>

namespace lw {
namespace {

using NodeKind = DataflowNode::Kind;
namespace labels = daisytuner_labels;

std::vector<std::string> formatAssignments(const Json& element) {
    std::vector<std::string> lines;
    for (const Json& assignment : getArrayOrEmpty(element, "assignments"))
        lines.push_back(toDisplayText(assignment, "symbol") + " = " +
                        toDisplayText(assignment, "expression"));
    return lines;
}

/// Such as "for" or "map CUDA"; empty for anything but a counted loop.
std::string formatLoopTitle(const Json& element) {
    std::string type = toDisplayText(element, "type");
    if (type != "for" && type != "map")
        return "";
    const std::string schedule = toDisplayText(getMemberOrNull(element, "schedule_type"), "value");
    return schedule.empty() || schedule == "SEQUENTIAL" ? type : type + ' ' + schedule;
}

/// The only child of `sequence`; null if it has other children or assignments.
const Json* findOnlyChild(const Json& sequence) {
    const Json::array_t& children = getArrayOrEmpty(sequence, "children");
    const Json::array_t& transitions = getArrayOrEmpty(sequence, "transitions");
    return children.size() == 1 &&
                   (transitions.empty() || formatAssignments(transitions[0]).empty())
               ? children.data()
               : nullptr;
}

class GraphBuilder {
public:
    explicit GraphBuilder(const Json& document)
        : document_(document), codeVersion_(labels::detectCodeVersion(document)) {
        if (const Json& table = getMemberOrNull(document, "containers"); table.is_object())
            for (const auto& [name, type] : table.get_ref<const Json::object_t&>())
                types_.emplace(name, &type);
    }

    DataflowGraph build() {
        if (!getMemberOrNull(document_, "root").is_object())
            throw InputError("the SDFG has no root");
        graph_.nodes.front().title = toDisplayText(document_, "name");
        graph_.nodes.front().attributes = &document_;
        fillSequence(DataflowGraph::root, getMemberOrNull(document_, "root"), "/root");
        return std::move(graph_);
    }

private:
    void fillSequence(std::size_t scope, const Json& sequence, const std::string& sourceLocation) {
        const Json::array_t& transitions = getArrayOrEmpty(sequence, "transitions");
        std::optional<std::size_t> previousNode;
        const auto appendNode = [&](std::size_t node) {
            if (previousNode)
                graph_.addEdge(scope, {DataflowEdge::Kind::Control, *previousNode, node});
            previousNode = node;
        };
        for (std::size_t index = 0; const Json& child : getArrayOrEmpty(sequence, "children")) {
            appendNode(
                addElement(scope, child, makeElementPointer(sourceLocation, "children", index)));
            if (index < transitions.size())
                if (auto lines = formatAssignments(transitions[index]); !lines.empty())
                    appendNode(graph_.addNode(scope, {.kind = NodeKind::Tasklet,
                                                      .title = "assign",
                                                      .textLines = std::move(lines),
                                                      .sourceLocation = makeElementPointer(
                                                          sourceLocation, "transitions", index),
                                                      .attributes = &transitions[index]}));
            ++index;
        }
    }

    std::size_t addElement(std::size_t scope, const Json& element,
                           const std::string& sourceLocation) {
        const std::string type = toDisplayText(element, "type");
        DataflowNode node{.title = type,
                          .textLines = formatAssignments(element),
                          .sourceLocation = sourceLocation,
                          .attributes = &element};
        if (!formatLoopTitle(element).empty())
            return addNest(scope, std::move(node), element);
        if (type == "block")
            node.kind = NodeKind::State;
        else if (type == "while")
            node.kind = NodeKind::Loop;
        else if (type == "break" || type == "continue" || type == "return")
            node.kind = NodeKind::Jump;
        if (const std::string result = toDisplayText(element, "data"); !result.empty())
            node.title += ' ' + result;
        const std::size_t nodeId = graph_.addNode(scope, std::move(node));
        fillBlock(nodeId, getMemberOrNull(element, "dataflow"), sourceLocation + "/dataflow");
        fillSequence(nodeId, element, sourceLocation);
        fillSequence(nodeId, getMemberOrNull(element, "root"), sourceLocation + "/root");
        for (std::size_t index = 0; const Json& branch : getArrayOrEmpty(element, "branches")) {
            const std::string title =
                (index == 0 ? "if " : "else if ") + toDisplayText(branch, "condition");
            const std::string branchLocation =
                makeElementPointer(sourceLocation, "branches", index++);
            fillSequence(graph_.addNode(nodeId, {.title = title, .sourceLocation = branchLocation}),
                         getMemberOrNull(branch, "root"), branchLocation + "/root");
        }
        return nodeId;
    }

    std::size_t addNest(std::size_t scope, DataflowNode node, const Json& outermostLoop) {
        std::vector<const Json*> loops;
        for (const Json* loop = &outermostLoop; loop != nullptr && !formatLoopTitle(*loop).empty();
             loop = findOnlyChild(getMemberOrNull(*loop, "root")))
            loops.push_back(loop);
        const auto getType = [](const Json* loop) { return toDisplayText(*loop, "type"); };
        const auto getTitle = [](const Json* loop) { return formatLoopTitle(*loop); };
        const auto isUniform = [&](const auto& getText) {
            return std::ranges::all_of(
                loops, [&](const Json* loop) { return getText(loop) == getText(&outermostLoop); });
        };
        const bool hasMixedLoopKinds = !isUniform(getType);
        node.title = hasMixedLoopKinds     ? "nest"
                     : isUniform(getTitle) ? getTitle(&outermostLoop)
                                           : getType(&outermostLoop);
        node.kind = node.title.starts_with("map") ? NodeKind::Map : NodeKind::Loop;
        for (const Json* loop : loops) {
            node.dimensions.push_back(
                {(hasMixedLoopKinds ? getType(loop) + ' ' : "") + toDisplayText(*loop, "indvar"),
                 labels::formatRange(*loop),
                 loop == &outermostLoop
                     ? node.sourceLocation
                     : node.dimensions.back().sourceLocation + "/root/children/0"});
            node.dimensions.back().annotations.isParallel =
                formatLoopTitle(*loop).starts_with("map ") &&
                !formatLoopTitle(*loop).contains("VECTOR");
        }
        const std::string bodyLocation = node.dimensions.back().sourceLocation + "/root";
        const std::size_t nodeId = graph_.addNode(scope, std::move(node));
        fillSequence(nodeId, getMemberOrNull(*loops.back(), "root"), bodyLocation);
        return nodeId;
    }

    void fillBlock(std::size_t block, const Json& dataflow, const std::string& sourceLocation) {
        std::unordered_map<std::string, std::size_t> nodes;
        for (std::size_t index = 0; const Json& node : getArrayOrEmpty(dataflow, "nodes"))
            nodes[toDisplayText(node, "element_id")] = graph_.addNode(
                block, makeNode(node, makeElementPointer(sourceLocation, "nodes", index++)));
        for (std::size_t index = 0; const Json& edge : getArrayOrEmpty(dataflow, "edges")) {
            const auto findEndpoint = [&](const char* key) {
                const auto it = nodes.find(toDisplayText(edge, key));
                if (it == nodes.end())
                    throw InputError(makeElementPointer(sourceLocation, "edges", index) + ": " +
                                     key + ' ' + quoteExcerpt(toDisplayText(edge, key)) +
                                     " names no node");
                return it->second;
            };
            addMemlet(block, {.sourceNode = findEndpoint("src"),
                              .targetNode = findEndpoint("dst"),
                              .attributes = &edge});
            ++index;
        }
    }

    void addMemlet(std::size_t block, DataflowEdge edge) {
        const Json& source = *edge.attributes;
        const auto getConnector = [&](const char* key) {
            std::string name = toDisplayText(source, key);
            return name == "void" ? "" : name;
        };
        const DataflowNode& dataNode =
            graph_.nodes[getConnector("src_conn").empty() ? edge.sourceNode : edge.targetNode];
        if (dataNode.kind == NodeKind::Access) {
            edge.dataName = dataNode.title;
            edge.textLines = {dataNode.title};
            for (const Json& index : getArrayOrEmpty(source, "subset"))
                edge.textLines.front() += '[' + toDisplayText(index) + ']';
        }
        graph_.addEdge(block, std::move(edge), getConnector("src_conn"), getConnector("dst_conn"));
    }

    DataflowNode makeNode(const Json& source, std::string sourceLocation) const {
        const std::string type = toDisplayText(source, "type");
        DataflowNode node{.kind = NodeKind::Library,
                          .title = toDisplayText(source, "data"),
                          .sourceLocation = std::move(sourceLocation),
                          .attributes = &source};
        if (type == "access_node") {
            node.kind = NodeKind::Access;
            if (const auto it = types_.find(node.title); it != types_.end())
                node.textLines = {labels::formatType(*it->second)};
        } else if (type == "constant_node") {
            node.kind = NodeKind::Operation;
        } else if (type == "tasklet") {
            node.kind = NodeKind::Tasklet;
            node.title = labels::formatOperation(getMemberOrNull(source, "code"), codeVersion_);
            // A literal operand of the 2025 format has no edge, and appears only here.
            std::vector<std::string> operands;
            for (const Json& input : getArrayOrEmpty(source, "inputs"))
                operands.push_back(
                    toDisplayText(input.is_object() ? getMemberOrNull(input, "name") : input));
            node.textLines = {node.title + '(' + joinStrings(operands, ", ") + ')'};
        } else {
            node.title = source.contains("code") ? toDisplayText(source, "code") : type;
            for (const char* key : {"name", "callee_name"})
                if (source.contains(key))
                    node.textLines.push_back(toDisplayText(source, key));
        }
        return node;
    }

    const Json& document_;
    labels::CodeVersion codeVersion_;
    std::unordered_map<std::string_view, const Json*> types_;
    DataflowGraph graph_;
};

} // namespace

DataflowGraph buildDaisytunerGraph(const Json& document) {
    return GraphBuilder(document).build();
}

} // namespace lw
