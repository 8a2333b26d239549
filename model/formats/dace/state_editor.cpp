#include "model/formats/dace/state_editor.h"

#include "model/formats/dace/state_graph.h"
#include "model/support/lenient_json.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw::dace {
namespace {

/// The distance in `Position::order` between consecutive new nodes.
constexpr double newNodeSpacing = 1e-5;

bool isViewBinding(const StateBuilder::Edge& edge) {
    return edge.source.connector == "views" || edge.target.connector == "views";
}

bool haveCommonName(const NameSet& lhs, const NameSet& rhs) {
    return std::ranges::any_of(lhs, [&](const std::string& name) { return rhs.contains(name); });
}

} // namespace

StateEditor::StateEditor(std::string location, Json state, const Json& arrays)
    : location_(std::move(location)), state_(StateBuilder::fromJson(std::move(state))),
      originalNodeCount_(state_.getNodeCount()) {
    std::set<std::optional<std::size_t>> scopes;
    for (std::size_t node = 0; node < originalNodeCount_; ++node) {
        wasReachable_.push_back(state_.findReachableNodes(node));
        scopes.insert(state_.getScopeEntry(node));
        for (const std::size_t edge : state_.getInputs(node))
            if (state_.getEdge(edge).target.connector == "views")
                memoryNames_[state_.getDataName(node)] = findPathData(edge, false);
        for (const std::size_t edge : state_.getOutputs(node))
            if (state_.getEdge(edge).source.connector == "views")
                memoryNames_[state_.getDataName(node)] = findPathData(edge, true);
    }
    for (const std::optional<std::size_t> entry : scopes)
        for (double order = 0; const std::size_t node : sortScope(entry))
            orders_[node] = order++;
    for (const auto& [name, descriptor] : arrays.items())
        if (getAttributeFlag(JsonField(descriptor), "may_alias"))
            memoryNames_.try_emplace(name, "");
}

void StateEditor::requestReplacement(std::optional<std::size_t> node) const {
    throw WiderEditRequest({node ? makeElementPointer(location_, "nodes", *node) : location_});
}

/// The order in which the reader will lift the nodes of a scope.
std::vector<std::size_t> StateEditor::sortScope(std::optional<std::size_t> entry) const {
    std::vector<std::size_t> members;
    for (std::size_t node = 0; node < state_.getNodeCount(); ++node)
        if (!state_.isRemoved(node) && !state_.hasType(node, "Exit") &&
            state_.getScopeEntry(node) == entry)
            members.push_back(node);
    const std::vector<std::size_t> ids = state_.computeFinalIds();
    std::ranges::sort(members, {}, [&](std::size_t node) { return ids[node]; });
    std::vector<std::pair<std::size_t, std::size_t>> edges;
    for (const std::size_t member : members)
        for (const std::size_t edge : state_.getInputs(member)) {
            const std::size_t source = state_.getEdge(edge).source.node;
            if (source != entry)
                edges.emplace_back(state_.hasType(source, "Exit")
                                       ? state_.getScopeEntry(source).value_or(member)
                                       : source,
                                   member);
        }
    return sortDepthFirst(members, edges);
}

/// The data at the end or the start of the memlet path of `edge`.
std::string StateEditor::findPathData(std::size_t edge, bool isForward) const {
    for (std::size_t length = 0; length < state_.getNodeCount(); ++length) {
        const auto& [node, connector] =
            isForward ? state_.getEdge(edge).target : state_.getEdge(edge).source;
        if (state_.hasType(node, "AccessNode"))
            return state_.getDataName(node);
        const std::vector<std::size_t>& edges =
            isForward ? state_.getOutputs(node) : state_.getInputs(node);
        if (!connector.starts_with(isForward ? "IN_" : "OUT_"))
            break;
        const std::string nextConnector =
            (isForward ? "OUT" : "IN") + connector.substr(connector.find('_'));
        const auto nextEdge = std::ranges::find(edges, nextConnector, [&](std::size_t index) {
            return (isForward ? state_.getEdge(index).source : state_.getEdge(index).target)
                .connector;
        });
        if (nextEdge == edges.end())
            break;
        edge = *nextEdge;
    }
    return state_.getEdge(edge).getDataName();
}

/// The copies that run at an access node.
std::vector<std::size_t> StateEditor::getCopyEdges(std::size_t node) const {
    std::vector<std::size_t> edges;
    for (const std::size_t edge : state_.getInputs(node))
        if (state_.hasType(state_.getEdge(edge).source.node, "Entry"))
            edges.push_back(edge);
    for (const std::size_t edge : state_.getOutputs(node))
        if (const std::size_t target = state_.getEdge(edge).target.node;
            state_.hasType(target, "AccessNode") || state_.hasType(target, "Exit"))
            edges.push_back(edge);
    std::erase_if(edges, [&](std::size_t edge) {
        return state_.getEdge(edge).getDataName().empty() || isViewBinding(state_.getEdge(edge));
    });
    return edges;
}

StateEditor::Effects StateEditor::computeEffects(std::size_t node) const {
    Effects effects;
    const auto addEffects = [&](const std::vector<std::size_t>& edges, bool isWrite) {
        for (const std::size_t edge : edges) {
            if (state_.getEdge(edge).getDataName().empty())
                continue;
            std::string name = findPathData(edge, isWrite);
            for (std::size_t depth = 0; depth < memoryNames_.size() && memoryNames_.contains(name);
                 ++depth)
                name = memoryNames_.at(name);
            (isWrite ? effects.writes : effects.reads).insert(name);
        }
    };
    const bool isAccess = state_.hasType(node, "AccessNode");
    addEffects(isAccess ? getCopyEdges(node) : state_.getInputs(node), false);
    addEffects(isAccess ? getCopyEdges(node) : state_.getOutputs(state_.getExit(node)), true);
    return effects;
}

StateEditor::Position StateEditor::getPosition(std::size_t node, double offset) const {
    return {state_.getScopeEntry(node), orders_.at(node) + offset};
}

StateEditor::Position StateEditor::getCopyPosition(std::size_t edge) const {
    const StateBuilder::Edge& copy = state_.getEdge(edge);
    const std::size_t node =
        state_.hasType(copy.source.node, "AccessNode") ? copy.source.node : copy.target.node;
    // New code cannot run between the copies of one node.
    std::set<std::string> otherCopies;
    for (const std::size_t other : getCopyEdges(node))
        otherCopies.insert(makeElementPointer(location_, "edges", other));
    if (!otherCopies.empty())
        throw WiderEditRequest(otherCopies);
    return getPosition(node, node == copy.source.node ? 0.25 : -0.25);
}

std::string StateEditor::getMapLocation(const Position& position) const {
    return position.scopeEntry ? makeElementPointer(location_, "nodes", *position.scopeEntry) : "";
}

void StateEditor::removeEdge(std::size_t edge, std::size_t part) {
    if (!state_.getEdge(edge).getDataName().empty())
        formerOutputs_[state_.getEdge(edge).target.node] = part;
    state_.removeEdge(edge);
}

void StateEditor::removeCopy(std::size_t edge, std::size_t part) {
    const StateBuilder::Edge& copy = state_.getEdge(edge);
    editedScopes_.insert(state_.getScopeEntry(copy.target.node));
    removeEdge(edge, part);
}

void StateEditor::removeNode(std::size_t node, std::size_t part) {
    editedScopes_.insert(state_.getScopeEntry(node));
    if (state_.hasType(node, "AccessNode")) {
        for (const std::size_t edge : getCopyEdges(node))
            removeEdge(edge, part);
        return;
    }
    for (const std::size_t edge : std::vector(state_.getOutputs(state_.getExit(node))))
        removeEdge(edge, part);
    for (std::vector worklist{node}; !worklist.empty();) {
        const std::size_t removedNode = worklist.back();
        worklist.pop_back();
        state_.removeNode(removedNode);
        if (state_.hasType(removedNode, "Entry"))
            for (std::size_t other = 0; other < originalNodeCount_; ++other)
                if (!state_.isRemoved(other) && state_.getScopeEntry(other) == removedNode)
                    worklist.push_back(other);
    }
}

void StateEditor::removeUnusedViews() {
    for (bool hasChanged = true; std::exchange(hasChanged, false);)
        for (std::size_t node = 0; node < originalNodeCount_; ++node) {
            std::vector<std::size_t> edges = state_.getInputs(node);
            edges.append_range(state_.getOutputs(node));
            std::erase_if(edges, [&](std::size_t edge) {
                return state_.getEdge(edge).getDataName().empty();
            });
            const auto binding = std::ranges::find_if(edges, [&](std::size_t index) {
                const StateBuilder::Edge& edge = state_.getEdge(index);
                return (edge.source.node == node ? edge.source : edge.target).connector == "views";
            });
            if (binding == edges.end() || !editedScopes_.contains(state_.getScopeEntry(node)))
                continue;
            const bool isWritten = state_.getEdge(*binding).source.node == node;
            if (edges.size() > 1 && isWritten && state_.getInputs(node).empty())
                requestReplacement(std::nullopt); // DaCe could not tell its binding from a copy.
            if (edges.size() > 1)
                continue;
            if (isWritten && formerOutputs_.contains(node))
                removeEdge(*binding, formerOutputs_.at(node));
            state_.removeNode(node);
            hasChanged = true;
        }
}

bool StateEditor::isEmpty() const {
    return std::ranges::all_of(
        std::views::iota(std::size_t{0}, state_.getNodeCount()), [&](std::size_t node) {
            return state_.isRemoved(node) ||
                   (state_.hasType(node, "AccessNode") && getCopyEdges(node).empty());
        });
}

std::vector<std::size_t> StateEditor::findAccessNodes(const std::string& name,
                                                      std::optional<std::size_t> entry) const {
    std::vector<std::size_t> nodes;
    for (std::size_t node = 0; node < state_.getNodeCount(); ++node)
        if (!state_.isRemoved(node) && state_.getDataName(node) == name &&
            state_.getScopeEntry(node) == entry)
            nodes.push_back(node);
    std::ranges::sort(nodes, {}, [&](std::size_t node) { return orders_.at(node); });
    return nodes;
}

/// Returns the inner connector through which `name` passes the map at `entry`, or nullopt if the
/// data is not outside that map.
std::optional<StateBuilder::Endpoint>
StateEditor::findMapConnector(const std::string& name, bool isWrite,
                              std::optional<std::size_t> entry) const {
    if (!entry)
        return std::nullopt;
    std::vector<StateBuilder::Endpoint> inputs;
    std::vector<StateBuilder::Endpoint> outputs;
    for (const std::size_t edge : state_.getInputs(*entry))
        if (const std::string& connector = state_.getEdge(edge).target.connector;
            connector.starts_with("IN_") && findPathData(edge, false) == name)
            inputs.push_back({*entry, "OUT_" + connector.substr(3)});
    for (const std::size_t edge : state_.getOutputs(state_.getExit(*entry)))
        if (const std::string& connector = state_.getEdge(edge).source.connector;
            connector.starts_with("OUT_") && findPathData(edge, true) == name)
            outputs.push_back({state_.getExit(*entry), "IN_" + connector.substr(4)});
    if (inputs.empty() && outputs.empty())
        return std::nullopt;
    if ((isWrite ? outputs : inputs).size() != 1 || !findAccessNodes(name, entry).empty())
        requestReplacement(entry);
    return (isWrite ? outputs : inputs).front();
}

MapNodes StateEditor::getMapNodes(std::optional<std::size_t> entry) const {
    return {entry, entry.transform([&](std::size_t node) { return state_.getExit(node); })};
}

std::size_t StateEditor::addAccessNode(const std::string& name, const Position& position) {
    const std::size_t node = state_.addAccessNode(name, getMapNodes(position.scopeEntry));
    orders_[node] = position.order;
    return node;
}

std::size_t StateEditor::getInputNode(const std::string& name, const Position& position) {
    const std::vector<std::size_t> nodes = findAccessNodes(name, position.scopeEntry);
    for (const std::size_t node : nodes | std::views::reverse)
        if (orders_.at(node) < position.order)
            return node;
    for (const std::size_t node : nodes)
        if (state_.getInputs(node).empty() && !formerOutputs_.contains(node) &&
            getCopyEdges(node).empty()) {
            orders_[node] = position.order;
            return node;
        }
    return addAccessNode(name, position);
}

/// Prefers the node that the replaced code wrote, and that later nodes read.
std::size_t StateEditor::getOutputNode(const std::string& name, const Position& position,
                                       std::size_t part) {
    for (const std::size_t node : findAccessNodes(name, position.scopeEntry) | std::views::reverse)
        if (formerOutputs_.contains(node) && formerOutputs_.at(node) == part &&
            orders_.at(node) > position.order) {
            if (state_.getInputs(node).empty() && getCopyEdges(node).empty())
                orders_[node] = position.order;
            return node;
        }
    return addAccessNode(name, position);
}

void StateEditor::insertNest(NestContext& context, DataTable& data, Position position,
                             std::size_t part) {
    const PreparedNest& nest = context.nest;
    const MapNodes scope = getMapNodes(position.scopeEntry);
    editedScopes_.insert(scope.entry);
    std::vector<DataflowUnit> units;
    if (std::ranges::all_of(nest.body, [&](const Stmt& stmt) { return nest.isDataflow(stmt); }))
        for (const Stmt& stmt : nest.body)
            units.push_back(writeUnit(context, data, state_, scope, stmt));
    else
        units.push_back(
            writeNestedGraph(context, data, state_, scope, nest.body, nest.topLevelVariables));
    std::map<std::size_t, const DataflowUnit*> lastWriters; // By variable.
    for (const DataflowUnit& unit : units)
        for (const DataflowUnit::Port& port : unit.outputs)
            lastWriters[port.variable] = &unit;
    const auto getEndpoint = [&](const DataflowUnit& unit, std::size_t variable,
                                 bool isWrite) -> StateBuilder::Endpoint {
        const std::string& name = data.getContainer(variable).name;
        if (const auto connector = findMapConnector(name, isWrite, scope.entry))
            return *connector;
        // The map may reach existing data only through a view.
        if (scope.entry && findAccessNodes(name, scope.entry).empty() &&
            !context.graph.getContext().declaringScopes.contains(variable))
            requestReplacement(scope.entry);
        if (!isWrite)
            return {getInputNode(name, position)};
        return {lastWriters.at(variable) == &unit ? getOutputNode(name, position, part)
                                                  : addAccessNode(name, position)};
    };
    for (const DataflowUnit& unit : units) {
        position.order += newNodeSpacing;
        for (const DataflowUnit::Port& port : unit.inputs)
            state_.addEdge(getEndpoint(unit, port.variable, false), {unit.entry, port.connector},
                           port.memlet);
        orders_[unit.entry] = position.order += newNodeSpacing;
        position.order += newNodeSpacing;
        for (const DataflowUnit::Port& port : unit.outputs)
            state_.addEdge({unit.exit, port.connector}, getEndpoint(unit, port.variable, true),
                           port.memlet);
    }
}

void StateEditor::orderConflicts(const std::vector<std::size_t>& units) {
    const std::vector effects(std::from_range, units | std::views::transform([&](std::size_t unit) {
                                                   return computeEffects(unit);
                                               }));
    for (std::size_t earlier = units.size(); earlier-- > 0;) {
        const std::size_t source = units[earlier];
        std::vector<bool> isReachable = state_.findReachableNodes(source);
        for (std::size_t later = earlier + 1; later < units.size(); ++later) {
            const std::size_t target = units[later];
            if (isReachable[target] ||
                (std::max(source, target) < originalNodeCount_ && !wasReachable_[source][target]))
                continue;
            if (haveCommonName(effects[earlier].writes, effects[later].reads) ||
                haveCommonName(effects[earlier].writes, effects[later].writes) ||
                haveCommonName(effects[earlier].reads, effects[later].writes)) {
                state_.addOrderingEdge(state_.getExit(source), target);
                isReachable = state_.findReachableNodes(source);
            }
        }
    }
}

/// Orders independent units wherever the reader would otherwise swap them.
void StateEditor::restoreOrder(std::optional<std::size_t> entry,
                               const std::vector<std::size_t>& units) {
    const std::set<std::size_t> unitSet(std::from_range, units);
    while (true) {
        std::vector<std::size_t> order = sortScope(entry);
        std::erase_if(order, [&](std::size_t node) { return !unitSet.contains(node); });
        const auto [expected, actual] = std::ranges::mismatch(units, order);
        if (expected == units.end())
            return;
        if (actual == order.end() || state_.findReachableNodes(*actual)[*expected])
            requestReplacement(entry);
        state_.addOrderingEdge(state_.getExit(*expected), *actual);
    }
}

/// Each node of a map must be on a path from its entry to its exit, and each connector must be
/// used.
void StateEditor::connectToMap(std::size_t entry) {
    const std::size_t exit = state_.getExit(entry);
    for (const std::size_t node : sortScope(entry)) {
        if (state_.getInputs(node).empty())
            state_.addOrderingEdge(entry, node);
        if (state_.getOutputs(state_.getExit(node)).empty())
            state_.addOrderingEdge(state_.getExit(node), exit);
    }
    NameSet usedConnectors;
    for (const std::size_t edge : state_.getOutputs(entry))
        usedConnectors.insert(state_.getEdge(edge).source.connector);
    for (const std::size_t edge : state_.getInputs(exit))
        usedConnectors.insert(state_.getEdge(edge).target.connector);
    for (const auto& [node, key] :
         {std::pair(entry, "out_connectors"), std::pair(exit, "in_connectors")})
        for (const auto& connector :
             getMemberOrNull(getMemberOrNull(state_.getNode(node), "attributes"), key).items())
            if (!usedConnectors.contains(connector.key()))
                requestReplacement(entry);
}

Json StateEditor::finish() {
    for (const std::optional<std::size_t> entry : editedScopes_) {
        std::vector<std::size_t> units;
        for (const std::size_t node : sortScope(entry))
            if (!state_.hasType(node, "AccessNode") || !getCopyEdges(node).empty())
                units.push_back(node);
            else if (state_.getInputs(node).empty() && state_.getOutputs(node).empty())
                state_.removeNode(node);
        std::ranges::stable_sort(units, {}, [&](std::size_t node) { return orders_.at(node); });
        orderConflicts(units);
        restoreOrder(entry, units);
        if (entry)
            connectToMap(*entry);
    }
    return state_.toJson();
}

} // namespace lw::dace
