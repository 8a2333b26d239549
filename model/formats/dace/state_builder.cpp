#include "model/formats/dace/state_builder.h"

#include "model/support/lenient_json.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <set>

namespace lw::dace {
namespace {

Json makeNodeReference(std::optional<std::size_t> node) {
    return node ? Json(std::to_string(*node)) : Json();
}

Json makeStringOrNull(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

/// Returns nullopt unless the member `key` of `object` is a number below `count`.
std::optional<std::size_t> findNodeReference(const Json& object, const char* key,
                                             std::size_t count) {
    const std::string text = toDisplayText(object, key);
    std::size_t index = count;
    std::from_chars(text.data(), text.data() + text.size(), index);
    return index < count ? std::optional(index) : std::nullopt;
}

} // namespace

const Json& StateBuilder::Edge::getMemlet() const {
    return getMemberOrNull(getMemberOrNull(getMemberOrNull(json, "attributes"), "data"),
                           "attributes");
}

std::string StateBuilder::Edge::getDataName() const {
    return toDisplayText(getMemlet(), "data");
}

StateBuilder::StateBuilder(const std::string& label)
    : state_{{"type", "SDFGState"},
             {"label", label},
             {"id", 0},
             {"collapsed", false},
             {"scope_dict", nullptr},
             {"nodes", Json::array()},
             {"edges", Json::array()},
             {"attributes", Json::object()}} {}

StateBuilder StateBuilder::fromJson(Json state) {
    StateBuilder builder("");
    for (Json& node : state["nodes"])
        builder.appendNode(std::move(node));
    const std::size_t nodeCount = builder.getNodeCount();
    for (Json& edge : state["edges"])
        builder.appendEdge({Endpoint{findNodeReference(edge, "src", nodeCount).value_or(0),
                                     toDisplayText(edge, "src_connector")},
                            Endpoint{findNodeReference(edge, "dst", nodeCount).value_or(0),
                                     toDisplayText(edge, "dst_connector")},
                            std::move(edge)});
    builder.state_ = std::move(state);
    return builder;
}

void StateBuilder::appendNode(Json node) {
    nodes_.push_back(std::move(node));
    isNodeRemoved_.push_back(false);
    inputs_.emplace_back();
    outputs_.emplace_back();
}

void StateBuilder::appendEdge(Edge edge) {
    outputs_[edge.source.node].push_back(edges_.size());
    inputs_[edge.target.node].push_back(edges_.size());
    edges_.push_back(std::move(edge));
}

bool StateBuilder::hasType(std::size_t index, std::string_view type) const {
    return toDisplayText(nodes_[index], "type").ends_with(type);
}

std::string StateBuilder::getDataName(std::size_t index) const {
    return hasType(index, "AccessNode")
               ? toDisplayText(getMemberOrNull(nodes_[index], "attributes"), "data")
               : "";
}

std::optional<std::size_t> StateBuilder::getScopeEntry(std::size_t index) const {
    return findNodeReference(nodes_[index], "scope_entry", nodes_.size());
}

std::size_t StateBuilder::getExit(std::size_t index) const {
    return hasType(index, "Entry")
               ? findNodeReference(nodes_[index], "scope_exit", nodes_.size()).value_or(index)
               : index;
}

std::vector<bool> StateBuilder::findReachableNodes(std::size_t node) const {
    std::vector<bool> isReached(nodes_.size());
    isReached[node] = true;
    for (std::vector worklist{node}; !worklist.empty();) {
        const std::size_t source = worklist.back();
        worklist.pop_back();
        for (const std::size_t edge : outputs_[source])
            if (const std::size_t target = edges_[edge].target.node; !isReached[target]) {
                isReached[target] = true;
                worklist.push_back(target);
            }
    }
    return isReached;
}

std::size_t StateBuilder::addNode(const std::string& type, const std::string& label,
                                  Json attributes, MapNodes scope) {
    if (type != "AccessNode" && type != "MapExit")
        attributes["label"] = label;
    attributes["in_connectors"] = Json::object();
    attributes["out_connectors"] = Json::object();
    appendNode({{"type", type},
                {"label", label},
                {"attributes", std::move(attributes)},
                {"id", nodes_.size()},
                {"scope_entry", makeNodeReference(scope.entry)},
                {"scope_exit", makeNodeReference(scope.exit)}});
    return nodes_.size() - 1;
}

std::size_t StateBuilder::addAccessNode(const std::string& data, MapNodes scope) {
    return addNode("AccessNode", data, {{"data", data}}, scope);
}

std::pair<std::size_t, std::size_t> StateBuilder::addMap(const std::string& label,
                                                         const std::string& displayedLabel,
                                                         Json attributes, MapNodes scope) {
    const std::size_t entry =
        addNode("MapEntry", label, std::move(attributes), {scope.entry, nodes_.size() + 1});
    nodes_[entry]["label"] = displayedLabel;
    return {entry, addNode("MapExit", displayedLabel, Json::object(), {entry, entry + 1})};
}

void StateBuilder::copyNodes(const Json& nodes, const std::map<std::size_t, std::size_t>& newIds) {
    for (std::size_t count = 0; count < newIds.size(); ++count)
        appendNode(nullptr);
    for (const auto& [oldId, newId] : newIds) {
        Json& node = nodes_[newId] = nodes[oldId];
        for (const char* key : {"scope_entry", "scope_exit"}) {
            const auto it =
                newIds.find(findNodeReference(node, key, nodes.size()).value_or(nodes.size()));
            node[key] = it == newIds.end() ? Json() : makeNodeReference(it->second);
        }
    }
}

void StateBuilder::addEdge(const Endpoint& source, const Endpoint& target, Json memlet) {
    for (const auto& [endpoint, key] :
         {std::pair(&source, "out_connectors"), std::pair(&target, "in_connectors")})
        if (!endpoint->connector.empty())
            nodes_[endpoint->node]["attributes"][key].emplace(endpoint->connector, nullptr);
    appendEdge({source, target,
                Json{{"type", "MultiConnectorEdge"},
                     {"attributes", {{"data", std::move(memlet)}}},
                     {"src", nullptr},
                     {"dst", nullptr},
                     {"dst_connector", makeStringOrNull(target.connector)},
                     {"src_connector", makeStringOrNull(source.connector)}}});
}

/// Returns an access node that depends only on `exit`, and at which no copy runs.
std::size_t StateBuilder::getNodeAfterExit(std::size_t exit) {
    const auto isCopy = [&](std::size_t index) {
        const Edge& edge = edges_[index];
        return edge.source.connector != "views" && !edge.getDataName().empty() &&
               (hasType(edge.target.node, "AccessNode") || hasType(edge.target.node, "Exit"));
    };
    std::string data;
    for (const std::size_t edge : outputs_[exit]) {
        const std::size_t node = edges_[edge].target.node;
        if (hasType(node, "AccessNode") && inputs_[node].size() == 1 &&
            std::ranges::none_of(outputs_[node], isCopy))
            return node;
        if (data.empty())
            data = edges_[edge].getDataName();
    }
    if (data.empty())
        return exit;
    const std::optional<std::size_t> outerEntry = getScopeEntry(getScopeEntry(exit).value_or(exit));
    const std::size_t node = addAccessNode(
        data,
        {outerEntry, outerEntry.transform([&](std::size_t entry) { return getExit(entry); })});
    addOrderingEdge(exit, node);
    return node;
}

void StateBuilder::addOrderingEdge(std::size_t source, std::size_t target) {
    if (hasType(source, "Exit") && !hasType(target, "AccessNode") && !hasType(target, "Exit"))
        source = getNodeAfterExit(source);
    addEdge({source}, {target},
            {{"type", "Memlet"}, {"attributes", {{"volume", "0"}, {"dynamic", false}}}});
}

void StateBuilder::removeEdge(std::size_t index) {
    edges_[index].isRemoved = true;
    std::erase(outputs_[edges_[index].source.node], index);
    std::erase(inputs_[edges_[index].target.node], index);
}

void StateBuilder::removeNode(std::size_t index) {
    isNodeRemoved_[index] = true;
    for (const std::vector<std::size_t>* edges : {&inputs_[index], &outputs_[index]})
        while (!edges->empty())
            removeEdge(edges->back());
}

std::vector<std::size_t> StateBuilder::computeFinalIds() const {
    return compactIndices(isNodeRemoved_);
}

Json StateBuilder::toJson() const {
    const std::vector<std::size_t> ids = computeFinalIds();
    Json nodes = Json::array();
    std::map<long, std::set<std::size_t>> children;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
        if (isNodeRemoved_[index])
            continue;
        Json& node = nodes[ids[index]] = nodes_[index];
        node["id"] = ids[index];
        for (const char* key : {"scope_entry", "scope_exit"})
            if (const auto reference = findNodeReference(node, key, nodes_.size()))
                node[key] = makeNodeReference(ids[*reference]);
        const std::optional<std::size_t> entry = getScopeEntry(index);
        children[entry ? static_cast<long>(ids[*entry]) : -1].insert(ids[index]);
    }
    Json edges = Json::array();
    const std::vector<std::size_t> edgeIndices =
        compactIndices({std::from_range, edges_ | std::views::transform(&Edge::isRemoved)});
    for (const auto [edge, index] : std::views::zip(edges_, edgeIndices))
        if (!edge.isRemoved) {
            Json& json = edges[index] = edge.json;
            json["src"] = makeNodeReference(ids[edge.source.node]);
            json["dst"] = makeNodeReference(ids[edge.target.node]);
        }
    Json state = state_;
    state["nodes"] = std::move(nodes);
    state["edges"] = std::move(edges);
    if (state.contains("scope_dict")) {
        state["scope_dict"] = {{"-1", Json::array()}};
        for (const auto& [entry, members] : children)
            state["scope_dict"][std::to_string(entry)] = members;
    }
    return state;
}

std::vector<std::size_t> compactIndices(const std::vector<bool>& isRemoved) {
    const auto count = static_cast<std::size_t>(std::ranges::count(isRemoved, false));
    std::vector<std::size_t> indices(std::from_range,
                                     std::views::iota(std::size_t{0}, isRemoved.size()));
    for (std::size_t gap = 0, index = count; index < isRemoved.size(); ++index) {
        if (isRemoved[index])
            continue;
        while (!isRemoved[gap])
            ++gap;
        indices[index] = gap++;
    }
    return indices;
}

} // namespace lw::dace
