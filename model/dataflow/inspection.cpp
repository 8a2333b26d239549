#include "model/dataflow/inspection.h"

#include "model/dataflow/costs.h"
#include "model/support/json_input.h"
#include "model/support/text.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace lw {
namespace {

void addCostProperties(Properties& properties, const Cost& cost) {
    properties.emplace_back("Data volume", formatCost(cost, Metric::Volume));
    properties.emplace_back("Operations", formatCost(cost, Metric::Operations));
    properties.emplace_back("Intensity", formatCost(cost, Metric::Intensity));
    properties.emplace_back("Time", formatCost(cost, Metric::Time));
}

void addAttributes(Properties& properties, const Json* attributes) {
    if (attributes == nullptr || !attributes->is_object())
        return;
    const auto formatValue = [](const Json& value) {
        return value.is_string() ? value.get<std::string>() : value.dump();
    };
    for (const auto& [key, value] : attributes->items()) {
        if (value.is_primitive() && !value.is_null()) {
            properties.emplace_back(key, formatValue(value));
        } else if (value.is_array() && std::ranges::all_of(value, &Json::is_primitive)) {
            std::vector<std::string> elementTexts;
            for (const Json& element : value)
                elementTexts.push_back(formatValue(element));
            properties.emplace_back(key, joinStrings(elementTexts, ", "));
        }
    }
}

Properties getNodeProperties(const DataflowNode& node) {
    constexpr std::array kindNames{"Region",  "Loop",         "State",  "Map",       "Nested graph",
                                   "Tasklet", "Library node", "Access", "Operation", "Jump"};
    Properties properties{{kindNames[static_cast<std::size_t>(node.kind)], node.title},
                          {"Change", getChangeName(node.change)},
                          {"Not lifted", node.unsupportedReason},
                          {"Text", joinStrings(node.textLines, "\n")}};
    for (const ScopeDimension& dimension : node.dimensions)
        properties.emplace_back("Dimension", formatDimension(dimension));
    properties.emplace_back("Inputs", joinStrings(node.inputs, ", "));
    properties.emplace_back("Outputs", joinStrings(node.outputs, ", "));
    addCostProperties(properties, node.cost);
    properties.emplace_back("In the file", node.sourceLocation);
    addAttributes(properties, node.attributes);
    return properties;
}

Properties getEdgeProperties(const DataflowGraph& graph, const DataflowEdge& edge) {
    constexpr std::array kindNames{"Memlet", "Update", "Transition", "Ordering"};
    Properties properties{
        {kindNames[static_cast<std::size_t>(edge.kind)], joinStrings(edge.textLines, "\n")},
        {"Change", getChangeName(edge.change)},
        {"From", graph.nodes[edge.sourceNode].title},
        {"To", graph.nodes[edge.targetNode].title}};
    addCostProperties(properties, edge.cost);
    addAttributes(properties, edge.attributes);
    return properties;
}

} // namespace

Properties getItemProperties(const DataflowGraph& graph, GraphItem item) {
    Properties properties = item.isEdge ? getEdgeProperties(graph, graph.edges[item.index])
                                        : getNodeProperties(graph.nodes[item.index]);
    std::erase_if(properties, [](const auto& property) { return property.second.empty(); });
    return properties;
}

std::vector<std::size_t> findNodes(const DataflowGraph& graph, const std::string& text) {
    const auto toLowerCase = [](unsigned char character) { return std::tolower(character); };
    const auto containsText = [&](const std::string& candidate) {
        return !std::ranges::search(candidate, text, {}, toLowerCase, toLowerCase).empty();
    };
    const auto hasMatchingLabel = [&](const Json* attributes) {
        if (attributes == nullptr)
            return false;
        const auto label = attributes->find("label");
        return label != attributes->end() && label->is_string() && containsText(*label);
    };
    std::vector<std::size_t> matchingNodes;
    for (std::size_t index = 1; index < graph.nodes.size(); ++index)
        if (const DataflowNode& node = graph.nodes[index];
            containsText(node.title) || containsText(node.unsupportedReason) ||
            hasMatchingLabel(node.attributes) ||
            std::ranges::any_of(node.textLines, containsText) ||
            std::ranges::any_of(node.dimensions, containsText, formatDimension))
            matchingNodes.push_back(index);
    return matchingNodes;
}

std::string getChangeName(GraphChange change) {
    constexpr std::array names{"", "changed", "added", "removed"};
    return names[static_cast<std::size_t>(change)];
}

std::string formatNodeName(const DataflowNode& node) {
    std::vector<std::string> names;
    names.reserve(node.dimensions.size());
    for (const ScopeDimension& dimension : node.dimensions)
        names.push_back(dimension.name);
    return replaceControlCharacters(names.empty() ? node.title
                                                  : node.title + ' ' + joinStrings(names, ", "));
}

std::string formatDimension(const ScopeDimension& dimension) {
    return dimension.range.empty() ? dimension.name : dimension.name + " = " + dimension.range;
}

} // namespace lw
