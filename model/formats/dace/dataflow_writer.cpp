#include "model/formats/dace/nest_writer.h"
#include "model/lifting/operations.h"
#include "model/support/lenient_json.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw::dace {
namespace {

/// DaCe requires both subsets of a copy to have the same size as an expression, and cannot prove
/// `Min(N, t + 8) - t` equal to `Min(N - t, 8)`. Returns `footprint` with its ranges as long as
/// those of `model`, or nullopt if they cannot be paired.
std::optional<Footprint> copyRangeLengths(Footprint footprint, const Footprint& model) {
    std::vector<Polynomial> spans;
    for (const auto& [first, last] : model.box) {
        if (!first || !last)
            return std::nullopt;
        if (*first != *last)
            spans.push_back(*last - *first);
    }
    std::size_t rangeCount = 0;
    for (Interval& interval : footprint.box) {
        const std::optional<Polynomial> first = interval.first;
        if (first && first == interval.last)
            continue;
        if (!first || rangeCount == spans.size())
            return std::nullopt;
        interval.last = *first + spans[rangeCount++];
    }
    return rangeCount == spans.size() ? std::optional(footprint) : std::nullopt;
}

/// The loop `map`, and the perfectly nested loops that can be further dimensions of the same map.
std::vector<const Stmt*> collectMapDimensions(const PreparedNest& nest, const Stmt& map) {
    std::vector<const Stmt*> loops{&map};
    while (loops.back()->body.size() == 1 &&
           nest.localVariables.at(loops.back()->target.index).empty()) {
        const Stmt& inner = loops.back()->body.front();
        if (inner.kind != Stmt::Kind::Loop || !nest.isDataflow(inner) || inner.isParallel ||
            (map.isParallel && nest.reductionMaps.contains(inner.target.index)))
            break;
        std::set<std::size_t> boundVariables;
        collectVariables(inner.value, boundVariables);
        collectVariables(inner.condition, boundVariables);
        if (std::ranges::any_of(loops, [&](const Stmt* loop) {
                return boundVariables.contains(loop->target.index);
            }))
            break;
        loops.push_back(&inner);
    }
    return loops;
}

/// Connects consecutive units in a new map, or at the top level of a new state.
class ScopeWriter {
public:
    /// Variables other than `localVariables` pass through the map's entry and exit.
    ScopeWriter(NestContext& context, DataTable& data, StateBuilder& state, MapNodes scope,
                std::set<std::size_t> localVariables)
        : context_(context), data_(data), state_(state), scope_(scope),
          localVariables_(std::move(localVariables)) {}

    void writeStmts(std::span<const Stmt> stmts) {
        if (!std::ranges::all_of(
                stmts, [&](const Stmt& stmt) { return context_.nest.isDataflow(stmt); })) {
            connectUnit(writeNestedGraph(context_, data_, state_, scope_, stmts, localVariables_));
        } else {
            data_.addMapVariables(localVariables_);
            for (const Stmt& stmt : stmts)
                if (!tryWriteCopy(stmt))
                    connectUnit(writeUnit(context_, data_, state_, scope_, stmt));
        }
        if (!scope_.entry || !scope_.exit)
            return;
        // Each node of a map must be on a path from its entry to its exit.
        for (const auto& [entry, exit] : members_) {
            if (state_.getInputs(entry).empty())
                state_.addOrderingEdge(*scope_.entry, entry);
            if (state_.getOutputs(exit).empty())
                state_.addOrderingEdge(exit, *scope_.exit);
        }
    }

private:
    bool isLocal(std::size_t variable) const {
        return !scope_.entry || localVariables_.contains(variable);
    }

    std::size_t addAccessNode(std::size_t variable) {
        const std::size_t node = state_.addAccessNode(data_.getContainer(variable).name, scope_);
        members_.emplace_back(node, node);
        return latestNodes_[variable] = node;
    }

    StateBuilder::Endpoint getSource(std::size_t variable) {
        if (!isLocal(variable))
            return {scope_.entry.value_or(0), "OUT_" + data_.getContainer(variable).name};
        return {latestNodes_.contains(variable) ? latestNodes_[variable] : addAccessNode(variable)};
    }

    StateBuilder::Endpoint getTarget(std::size_t variable) {
        if (!isLocal(variable))
            return {scope_.exit.value_or(0), "IN_" + data_.getContainer(variable).name};
        return {addAccessNode(variable)};
    }

    /// Orders `entry` after the previous unit, unless data already does.
    void appendToSequence(std::size_t entry, std::size_t exit) {
        if (previousExit_ && !state_.findReachableNodes(*previousExit_)[entry])
            state_.addOrderingEdge(*previousExit_, entry);
        previousExit_ = exit;
    }

    void connectUnit(const DataflowUnit& unit) {
        members_.emplace_back(unit.entry, unit.exit);
        for (const DataflowUnit::Port& port : unit.inputs)
            state_.addEdge(getSource(port.variable), {unit.entry, port.connector}, port.memlet);
        appendToSequence(unit.entry, unit.exit);
        for (const DataflowUnit::Port& port : unit.outputs)
            state_.addEdge({unit.exit, port.connector}, getTarget(port.variable), port.memlet);
    }

    /// DaCe runs a copy at its source node or, if that is outside the map, at its target.
    bool tryWriteCopy(const Stmt& stmt) {
        if (stmt.kind != Stmt::Kind::Loop || !context_.nest.copies.contains(stmt.target.index))
            return false;
        const FootprintTable& footprints = context_.footprints.getFootprints(stmt);
        const auto findSide = [&](bool isWrite) {
            return std::ranges::find(footprints, isWrite,
                                     [](const auto& entry) { return entry.first.second; });
        };
        const auto read = findSide(false);
        const auto write = findSide(true);
        const std::size_t source = read->first.first;
        const std::size_t target = write->first.first;
        if ((!isLocal(source) && !isLocal(target)) || !data_.isExactSubset(source, read->second) ||
            !data_.isExactSubset(target, write->second))
            return false;
        // A memlet that crosses a map names the data outside it.
        const bool namesSource = isLocal(target);
        const auto named = namesSource ? read : write;
        const auto other = namesSource ? write : read;
        const std::optional<Footprint> otherFootprint =
            copyRangeLengths(other->second, named->second);
        if (!otherFootprint)
            return false;
        Json memlet = data_.buildMemlet(named->first.first, named->second);
        memlet["attributes"]["other_subset"] =
            makeRangeJson(data_.buildSubset(other->first.first, *otherFootprint));
        memlet["attributes"]["is_data_src"] = namesSource;
        if (isLocal(source) && latestNodes_.contains(source) && previousExit_ &&
            !state_.findReachableNodes(*previousExit_)[latestNodes_[source]])
            addAccessNode(source);
        const StateBuilder::Endpoint from = getSource(source);
        const StateBuilder::Endpoint to = getTarget(target);
        state_.addEdge(from, to, std::move(memlet));
        appendToSequence(isLocal(source) ? from.node : to.node,
                         isLocal(target) ? to.node : from.node);
        return true;
    }

    NestContext& context_;
    DataTable& data_;
    StateBuilder& state_;
    MapNodes scope_;
    std::set<std::size_t> localVariables_;
    std::map<std::size_t, std::size_t> latestNodes_;           ///< By variable.
    std::vector<std::pair<std::size_t, std::size_t>> members_; ///< The first and last node of each.
    std::optional<std::size_t> previousExit_;
};

Json buildMapAttributes(const ExportContext& context, const Stmt& map, bool isInMap) {
    Json attributes = Json::object();
    // A Default map inside another map would be sequential.
    attributes["schedule"] = "Sequential";
    if (map.isParallel)
        attributes["schedule"] = isInMap ? "CPU_Multicore" : "Default";
    attributes["label"] = getTaskletLabel(context, map) + "_map";
    if (map.sourceLocation.empty())
        return attributes;
    const Json& sourceAttributes =
        getMemberOrNull(context.source.at(Json::json_pointer(map.sourceLocation)), "attributes");
    for (const char* key : {"label", "debuginfo"})
        if (const Json& value = getMemberOrNull(sourceAttributes, key); !value.is_null())
            attributes[key] = value;
    return attributes;
}

DataflowUnit writeMap(NestContext& context, DataTable& data, StateBuilder& state, MapNodes scope,
                      const Stmt& map) {
    const ExportContext& exportContext = context.graph.getContext();
    const std::vector<const Stmt*> loops = collectMapDimensions(context.nest, map);
    Json attributes = buildMapAttributes(exportContext, map, scope.entry || !data.isRootGraph());
    Json ranges = Json::array();
    std::vector<std::string> rangeLabels;
    for (const Stmt* loop : loops) {
        const Polynomial first(loop->value);
        const Polynomial last(loop->condition.operands[1]);
        ranges.push_back(
            makeRangeJson({{context.symbols.formatIndex(first), context.symbols.formatIndex(last)}},
                          loop->step)["ranges"][0]);
        const std::string name = context.symbols.defineSymbol(loop->target.index).name;
        attributes["params"].push_back(name);
        rangeLabels.push_back(fmt::format("{}={}:{}{}", name,
                                          context.symbols.formatPlainIndex(first),
                                          context.symbols.formatPlainIndex(last + Polynomial(1)),
                                          loop->step == 1 ? "" : fmt::format(":{}", loop->step)));
    }
    attributes["range"] = {{"type", "Range"}, {"ranges", std::move(ranges)}};
    const std::string label = toDisplayText(attributes, "label");
    const auto [entry, exit] =
        state.addMap(label, fmt::format("{}[{}]", label, joinStrings(rangeLabels, ", ")),
                     std::move(attributes), scope);
    markOrigin(state.getNode(entry), exportContext.graph, loops);
    ScopeWriter(context, data, state, {entry, exit},
                context.nest.localVariables.at(loops.back()->target.index))
        .writeStmts(loops.back()->body);
    for (const Stmt* loop : loops)
        context.symbols.undefineSymbol(loop->target.index);
    DataflowUnit unit{entry, exit};
    for (const auto& [key, footprint] : context.footprints.getFootprints(map)) {
        const auto [variable, isWrite] = key;
        (isWrite ? unit.outputs : unit.inputs)
            .push_back({variable, (isWrite ? "OUT_" : "IN_") + data.getContainer(variable).name,
                        data.buildMemlet(variable, footprint)});
    }
    return unit;
}

} // namespace

DataflowUnit writeUnit(NestContext& context, DataTable& data, StateBuilder& state, MapNodes scope,
                       const Stmt& stmt) {
    return stmt.kind == Stmt::Kind::Assign ? writeTasklet(context, data, state, scope, stmt)
                                           : writeMap(context, data, state, scope, stmt);
}

DataflowUnit writeNestedGraph(NestContext& context, DataTable& data, StateBuilder& state,
                              MapNodes scope, std::span<const Stmt> stmts,
                              const std::set<std::size_t>& localVariables) {
    ExportContext& exportContext = context.graph.getContext();
    const std::string name = exportContext.makeGraphName(getTaskletLabel(exportContext, stmts));
    Json graph = makeGraphJson(name, Json::object(), Json::object(), Json::array(), Json::array());
    FootprintTable footprints = context.footprints.computeFootprints(stmts);
    std::erase_if(footprints,
                  [&](const auto& entry) { return localVariables.contains(entry.first.first); });
    DataflowUnit unit;
    DataTable::Containers connectors;
    const bool sharesCoordinates = exportContext.reader.dialect.sharesCoordinates;
    for (auto [key, footprint] : footprints) {
        const auto [variable, isWrite] = key;
        // Unless coordinates are shared, both memlets of a connector must start at one element.
        Footprint commonFootprint = footprint;
        if (const auto other = footprints.find({variable, !isWrite}); other != footprints.end()) {
            commonFootprint = isWrite ? other->second : footprint;
            commonFootprint.unite(isWrite ? footprint : other->second);
        }
        Container connector = data.buildConnector(variable, commonFootprint);
        // DaCe rejects a graph that has `__return_1` without `__return_0`.
        if (connectors.contains(variable))
            connector.name = connectors.at(variable).name;
        else if (connector.name.starts_with("__return_"))
            connector.name = exportContext.makeDataName("result");
        connectors[variable] = connector;
        graph["attributes"]["_arrays"][connector.name] = connector.descriptor;
        if (!sharesCoordinates)
            footprint.box = commonFootprint.box;
        (isWrite ? unit.outputs : unit.inputs)
            .push_back({variable, connector.name, data.buildMemlet(variable, footprint)});
    }
    Json attributes = std::move(graph["attributes"]);
    DataTable nestedData(context.graph, context.symbols, attributes, connectors, true);
    BlockSequence body = writeBlocks(context, nestedData, stmts);
    graph["nodes"] = std::move(body.blocks);
    graph["edges"] = std::move(body.edges);
    graph["attributes"] = std::move(attributes);
    Json mapping = Json::object();
    for (const std::string& symbol : collectNames(graph))
        if (const std::optional<std::string> dtype = context.symbols.findDtype(symbol)) {
            graph["attributes"]["symbols"][symbol] = *dtype;
            mapping[symbol] = context.symbols.convertToFileSyntax(symbol);
        }
    unit.entry = unit.exit =
        state.addNode("NestedSDFG", name,
                      {{"sdfg", std::move(graph)}, {"symbol_mapping", std::move(mapping)}}, scope);
    return unit;
}

void writeDataflow(NestContext& context, DataTable& data, StateBuilder& state,
                   std::span<const Stmt> stmts) {
    ScopeWriter(context, data, state, {}, {}).writeStmts(stmts);
}

} // namespace lw::dace
