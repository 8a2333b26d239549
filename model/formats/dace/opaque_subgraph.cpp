#include "model/formats/dace/opaque_subgraph.h"

#include "model/formats/dace/json_output.h"
#include "model/formats/dace/state_builder.h"
#include "model/formats/dace/state_graph.h"
#include "model/support/lenient_json.h"

namespace lw::dace {
namespace {

/// Keys whose values refer to no name in scope. A nested SDFG and a lambda have their own scopes.
const NameSet& getKeysWithoutNames() {
    static const NameSet keys{"sdfg", "wcr",      "debuginfo", "label",         "guid",
                              "type", "language", "classpath", "src_connector", "dst_connector"};
    return keys;
}

NameSet collectBoundInductionVariables(const Json& object) {
    NameSet inductionVariables;
    for (const Json& node : getArrayOrEmpty(object, "nodes"))
        for (const Json& name : getArrayOrEmpty(getMemberOrNull(node, "attributes"), "params"))
            inductionVariables.insert(toDisplayText(name));
    const Json& attributes = getMemberOrNull(object, "attributes");
    const std::string inductionVariable = toDisplayText(attributes, "loop_variable");
    const std::string initStatement =
        toDisplayText(getMemberOrNull(attributes, "init_statement"), "string_data");
    if (const std::size_t equalsPosition = initStatement.find('=');
        equalsPosition != std::string::npos &&
        !collectNames(initStatement.substr(equalsPosition)).contains(inductionVariable))
        inductionVariables.insert(inductionVariable);
    return inductionVariables;
}

Json buildRegion(const std::vector<Json>& blocks) {
    Json region{{"nodes", blocks}, {"edges", {makeTransitionJson(0, 1, "1", Json::object())}}};
    Json& nodes = region["nodes"];
    nodes.insert(nodes.begin(), StateBuilder("loopwright_before").toJson());
    nodes.emplace_back(StateBuilder("loopwright_after").toJson());
    for (std::size_t id = 0; Json& node : nodes)
        node["id"] = id++;
    return region;
}

} // namespace

Json wrapInRegion(const Json& block) {
    Json region = buildRegion(std::vector(1, block));
    region["edges"].push_back(makeTransitionJson(1, 2, "1", Json::object()));
    return region;
}

Json extractLoopRegion(const Json& region, std::size_t header,
                       const std::set<std::size_t>& blocks) {
    const Json& nodes = region["nodes"];
    std::map<std::size_t, std::size_t> newIds{{header, 1}};
    std::vector<Json> blockCopies(1, nodes[header]);
    for (const std::size_t block : blocks)
        if (newIds.emplace(block, newIds.size() + 1).second)
            blockCopies.push_back(nodes[block]);
    Json loop = buildRegion(blockCopies);
    for (Json edge : region["edges"]) {
        const auto source = newIds.find(parseNodeIndex(JsonField(edge["src"]), nodes.size()));
        const auto target = newIds.find(parseNodeIndex(JsonField(edge["dst"]), nodes.size()));
        if (source == newIds.end())
            continue;
        edge["src"] = std::to_string(source->second);
        edge["dst"] = std::to_string(target == newIds.end() ? newIds.size() + 1 : target->second);
        if (target == newIds.end()) // The exit edge's assignments were lifted.
            edge["attributes"]["data"]["attributes"]["assignments"] = Json::object();
        loop["edges"].push_back(std::move(edge));
    }
    return loop;
}

NameSet collectNames(const Json& json) {
    NameSet names = collectReferencedNames(json, getKeysWithoutNames());
    names.merge(collectAssignedNames(json));
    return names;
}

NameSet collectFreeNames(const Json& json) {
    return collectReferencedNames(json, getKeysWithoutNames(), collectBoundInductionVariables);
}

NameSet collectAssignedNames(const Json& json) {
    NameSet names;
    if (json.is_structured())
        for (const auto& [key, value] : json.items()) {
            if (key == "assignments")
                for (const auto& assignment : value.items())
                    names.insert(assignment.key());
            else if (key == "loop_variable" && !toDisplayText(value).empty())
                names.insert(toDisplayText(value));
            else if (!getKeysWithoutNames().contains(key))
                names.merge(collectAssignedNames(value));
        }
    return names;
}

std::optional<Expression> findFirstElement(const DataView& data) {
    try {
        return data.getElement(std::vector(data.getLayout().shape.size(), makeIntegerConstant(0)));
    } catch (const UnsupportedError&) {
        return std::nullopt;
    }
}

} // namespace lw::dace
