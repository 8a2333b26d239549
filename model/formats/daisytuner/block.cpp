#include "model/formats/daisytuner/block.h"

#include "model/support/text.h"

#include <algorithm>
#include <map>

namespace lw::daisytuner {
namespace {

bool isDataNode(const JsonField& node) {
    const std::string& type = node["type"].getString();
    return type == "access_node" || type == "constant_node";
}

/// The result is shorter than `successors` if there is a cycle.
std::vector<std::size_t>
computeTopologicalOrder(const std::vector<std::vector<std::size_t>>& successors) {
    std::vector<std::size_t> inDegrees(successors.size());
    for (const std::vector<std::size_t>& targets : successors)
        for (const std::size_t target : targets)
            ++inDegrees[target];
    std::vector<std::size_t> order;
    for (std::size_t index = 0; index < inDegrees.size(); ++index)
        if (inDegrees[index] == 0)
            order.push_back(index);
    for (std::size_t nextIndex = 0; nextIndex < order.size(); ++nextIndex)
        for (const std::size_t target : successors[order[nextIndex]])
            if (--inDegrees[target] == 0)
                order.push_back(target);
    return order;
}

} // namespace

std::string CodeNode::getLibraryCode() const {
    const bool isNamed = field["type"].getString() == "library_node" && field.hasKey("code");
    return isNamed ? field["code"].getString() : "";
}

const Port& CodeNode::getInput(const std::string& connector) const {
    const auto it = std::ranges::find(inputs, connector, &Port::connector);
    if (it == inputs.end())
        field.throwInputError("no edge leads to the input " + quoteExcerpt(connector));
    return *it;
}

const Port& CodeNode::getOutput() const {
    if (outputs.empty())
        field.throwInputError("has no outgoing edge");
    return outputs.front();
}

const Port& CodeNode::getDestination(const std::string& connector) const {
    return outputs.empty() ? getInput(connector) : getOutput();
}

std::vector<CodeNode> readCodeNodes(const JsonField& block) {
    const JsonField dataflow = block["dataflow"];
    std::vector<CodeNode> nodes;
    std::map<std::string, std::size_t> indicesById;
    for (const JsonField& field : dataflow["nodes"].getElements()) {
        if (!indicesById.emplace(field["element_id"].getValue().dump(), nodes.size()).second)
            field["element_id"].throwInputError("another node has the same element_id");
        nodes.push_back({field, nodes.size()});
    }
    const auto getNode = [&](const JsonField& elementId) -> CodeNode& {
        const auto it = indicesById.find(elementId.getValue().dump());
        if (it == indicesById.end())
            elementId.throwInputError("is not the element_id of a node in this block");
        return nodes[it->second];
    };

    std::vector<std::vector<std::size_t>> successors(nodes.size());
    for (const JsonField& edge : dataflow["edges"].getElements()) {
        CodeNode& source = getNode(edge["src"]);
        CodeNode& target = getNode(edge["dst"]);
        successors[source.nodeIndex].push_back(target.nodeIndex);
        if (target.field["type"].getString() == "constant_node")
            edge["dst"].throwInputError("is a constant");
        if (isDataNode(source.field))
            target.inputs.push_back({edge["dst_conn"].getString(), edge, source.field});
        else if (isDataNode(target.field))
            source.outputs.push_back({edge["src_conn"].getString(), edge, target.field});
        else
            edge.throwInputError("neither end is an access node");
    }

    const std::vector<std::size_t> order = computeTopologicalOrder(successors);
    if (order.size() < nodes.size())
        dataflow["edges"].throwInputError("the edges form a cycle");
    std::vector<CodeNode> codeNodes;
    for (const std::size_t nodeIndex : order)
        if (!isDataNode(nodes[nodeIndex].field) || !nodes[nodeIndex].inputs.empty())
            codeNodes.push_back(std::move(nodes[nodeIndex]));
    return codeNodes;
}

} // namespace lw::daisytuner
