// Replaces the edited parts of an SDFG in place. Each part is written where one of the constructs
// that it replaces was: into the same state if that has other nodes, and otherwise as new blocks.
#include "model/formats/dace/dace.h"
#include "model/formats/dace/region_editor.h"
#include "model/formats/dace/state_editor.h"
#include "model/formats/dace/zeroing.h"
#include "model/lifting/operations.h"
#include "model/support/lenient_json.h"

#include <algorithm>
#include <ranges>

namespace lw::dace {
namespace {

Json& getJsonAt(Json& document, const std::string& location) {
    return document.at(Json::json_pointer(location));
}

/// Splits `PARENT/KEY/INDEX...` at the last `/KEY/`.
std::pair<std::string, std::size_t> splitElementPointer(const std::string& location,
                                                        const std::string& key) {
    const std::size_t position = location.rfind('/' + key + '/');
    return {location.substr(0, position), std::stoul(location.substr(position + key.size() + 2))};
}

/// Assigns each part to the SDFG in which it is written.
class PartLocator {
public:
    explicit PartLocator(const EditedGraph& graph) : graph_(graph) {
        std::set<const Stmt*> removedStmts;
        for (const EditedPart& part : graph.lowered.parts)
            for (const Stmt* stmt : part.removedStmts) {
                removedStmts.insert(stmt);
                removedStmts.insert_range(listStmts(stmt->body));
                removedStmts.insert_range(listStmts(stmt->elseBody));
            }
        for (const Stmt* stmt : listStmts(graph.sourceRoutine.body))
            if (!removedStmts.contains(stmt))
                keptLocations_.insert(stmt->sourceLocation);
    }

    /// The innermost SDFG that is kept, and that has all that the part removes and inserts.
    std::string findGraph(const EditedPart& part) const {
        std::vector<const Stmt*> stmts = part.removedStmts;
        stmts.append_range(part.originalStmts);
        if (part.removedStmts.empty())
            stmts.push_back(part.nextStmt != nullptr ? part.nextStmt : part.previousStmt);
        std::string graph = getGraphLocation(stmts.front()->sourceLocation);
        const auto isTooDeep = [&] {
            const std::string node = getNestedNodeLocation(graph);
            return (part.originalStmts.empty() && !hasKeptStmt(node)) ||
                   std::ranges::any_of(graph_.forcedLocations,
                                       [&](const std::string& location) {
                                           return isWithinLocation(node, location);
                                       }) ||
                   std::ranges::any_of(stmts, [&](const Stmt* stmt) {
                       return !isWithinLocation(stmt->sourceLocation, graph);
                   });
        };
        while (!graph.empty() && isTooDeep())
            graph = getGraphLocation(getNestedNodeLocation(graph));
        for (const Stmt* stmt : stmts)
            if (const std::string node = findNodeInGraph(stmt->sourceLocation, graph);
                node != stmt->sourceLocation && hasKeptStmt(node))
                throw WiderEditRequest({node});
        return graph;
    }

    /// `location`, or the nested SDFG node of `graph` that contains it.
    static std::string findNodeInGraph(std::string location, const std::string& graph) {
        while (getGraphLocation(location) != graph)
            location = getNestedNodeLocation(getGraphLocation(location));
        return location;
    }

private:
    bool hasKeptStmt(const std::string& node) const {
        const auto next = keptLocations_.lower_bound(node + '/');
        return next != keptLocations_.end() && isWithinLocation(*next, node);
    }

    const EditedGraph& graph_;
    std::set<std::string> keptLocations_;
};

/// Edits one SDFG, whose nested SDFGs have been edited already.
class GraphEditor {
public:
    GraphEditor(ExportContext& context, Json& document, const std::string& location)
        : context_(context), document_(document), json_(getJsonAt(document, location)),
          graph_(context, location, json_), originalNames_(collectNames(getBlocksAndEdges())),
          originalSymbols_(collectAssignedNames(getBlocksAndEdges())) {}

    void replaceParts(const std::vector<std::size_t>& parts) {
        if (context_.graph.forcedLocations.contains("")) {
            json_["nodes"] = Json::array({StateBuilder("empty").toJson()});
            json_["edges"] = Json::array();
            json_[json_.contains("start_state") ? "start_state" : "start_block"] = 0;
            sites_[parts.front()].push_back({Site::Kind::Block, "", 0});
        } else {
            removeParts(parts);
        }
        for (const std::size_t part : parts)
            if (!context_.graph.lowered.routine.body[part].body.empty())
                insertPart(part);
        for (auto& [location, state] : states_) {
            const auto [region, block] = splitElementPointer(location, "nodes");
            if (state.isEmpty())
                getRegion(region).markUnused(block);
            getJsonAt(document_, location) = state.finish();
        }
        for (auto& [site, sequence] : newBlocks_)
            getRegion(site.location).replaceBlock(site.index, std::move(sequence));
        // A region precedes those inside it, whose locations it changes.
        for (RegionEditor& region : std::views::values(regions_) | std::views::reverse)
            region.finish();
        removeUnusedDeclarations();
    }

private:
    /// A position that a removal has left.
    struct Site {
        enum class Kind : std::uint8_t { Node, Copy, Block };
        Kind kind = Kind::Node;
        std::string location; ///< Of the state or the region.
        std::size_t index = 0;
        double orderOffset = 0;
    };

    Json getBlocksAndEdges() const { return Json::array({json_["nodes"], json_["edges"]}); }

    StateEditor& getState(const std::string& location) {
        if (!states_.contains(location))
            states_.try_emplace(location, location, getJsonAt(document_, location),
                                getMemberOrNull(graph_.getAttributes(), "_arrays"));
        return states_.at(location);
    }

    RegionEditor& getRegion(const std::string& location) {
        return regions_.try_emplace(location, getJsonAt(document_, location)).first->second;
    }

    bool isState(const std::string& location) const {
        return toDisplayText(context_.source.at(Json::json_pointer(location)), "type") ==
               "SDFGState";
    }

    void removeParts(const std::vector<std::size_t>& parts) {
        std::vector<std::pair<std::string, std::size_t>> removals;
        std::set<std::string> seenLocations;
        for (const std::size_t part : parts)
            for (const Stmt* stmt : context_.graph.lowered.parts[part].removedStmts) {
                const std::string location =
                    PartLocator::findNodeInGraph(stmt->sourceLocation, graph_.getLocation());
                // Attributes are removed first, while no editor has a copy of them.
                if (seenLocations.insert(location).second && !tryRemoveAttribute(location))
                    removals.emplace_back(location, part);
            }
        for (const auto& [location, part] : removals)
            sites_[part].push_back(removeConstruct(location, part));
        for (StateEditor& state : std::views::values(states_))
            state.removeUnusedViews();
    }

    /// Removes an assignment from its edge, or `setzero` from the nodes of some data.
    bool tryRemoveAttribute(const std::string& location) {
        const Json::json_pointer pointer(location);
        const Json::json_pointer parent = pointer.parent_pointer();
        if (parent.back() == "assignments")
            document_.at(parent).erase(pointer.back());
        else if (pointer.back() == "setzero")
            removeZeroing(json_, toDisplayText(context_.source.at(parent), "data"));
        else
            return false;
        return true;
    }

    Site removeConstruct(const std::string& location, std::size_t part) {
        if (const auto construct = context_.reader.stateMachineConstructs.find(location);
            construct != context_.reader.stateMachineConstructs.end()) {
            const std::string& region = construct->second.regionLocation;
            return {Site::Kind::Block, region,
                    getRegion(region).removeConstruct(construct->second,
                                                      context_.makeBlockLabel("state"))};
        }
        if (location.ends_with("/attributes/data")) {
            const auto [state, edge] = splitElementPointer(location, "edges");
            getState(state).removeCopy(edge, part);
            return {Site::Kind::Copy, state, edge};
        }
        const auto [parent, index] = splitElementPointer(location, "nodes");
        if (!isState(parent))
            return {Site::Kind::Block, parent,
                    getRegion(parent).removeBlock(index, context_.makeBlockLabel("state"))};
        getState(parent).removeNode(index, part);
        return {Site::Kind::Node, parent, index};
    }

    /// For a part that has removed no node and no block: a position beside a kept node.
    Site findSiteAtNeighbor(const EditedPart& part) const {
        std::set<std::string> neighbors;
        for (const Stmt* stmt : {part.nextStmt, part.previousStmt}) {
            if (stmt == nullptr)
                continue;
            const std::string& location = stmt->sourceLocation;
            if (getGraphLocation(location) == graph_.getLocation() &&
                Json::json_pointer(location).parent_pointer().back() == "nodes")
                if (const auto [parent, index] = splitElementPointer(location, "nodes");
                    isState(parent))
                    return {Site::Kind::Node, parent, index, stmt == part.nextStmt ? -0.5 : 0.25};
            if (neighbors.empty())
                neighbors.insert(location);
        }
        if (neighbors.empty())
            neighbors.insert(
                part.enclosingStmts.empty() ? "" : part.enclosingStmts.back()->sourceLocation);
        throw WiderEditRequest(neighbors);
    }

    /// Returns the position of a block that the part can replace.
    std::optional<Site> findBlockSite(std::size_t part) {
        for (const Site& site : sites_[part]) {
            if (site.kind == Site::Kind::Block)
                return site;
            const auto isShared = [&](const auto& entry) {
                return entry.first != part &&
                       std::ranges::contains(entry.second, site.location, &Site::location);
            };
            if (getState(site.location).isEmpty() && std::ranges::none_of(sites_, isShared)) {
                const auto [region, block] = splitElementPointer(site.location, "nodes");
                return Site{Site::Kind::Block, region, block};
            }
        }
        return std::nullopt;
    }

    void insertPart(std::size_t index) {
        const EditedPart& part = context_.graph.lowered.parts[index];
        graph_.setPart(part);
        const PreparedNest nest = prepareNest(graph_, index);
        NestContext nestContext{graph_, nest};
        const Site site = sites_[index].empty() ? findSiteAtNeighbor(part) : sites_[index].front();
        const bool isDataflow =
            std::ranges::all_of(nest.body, [&](const Stmt& stmt) { return nest.isDataflow(stmt); });
        const std::optional<Site> blockSite =
            isDataflow && site.kind != Site::Kind::Block ? std::nullopt : findBlockSite(index);
        std::string mapLocation;
        if (blockSite) {
            DataTable data(graph_, nestContext.symbols, graph_.getAttributes(), containers_, false);
            newBlocks_.emplace_back(*blockSite, writeBlocks(nestContext, data, nest.body));
        } else {
            StateEditor& state = getState(site.location);
            const StateEditor::Position position =
                site.kind == Site::Kind::Copy ? state.getCopyPosition(site.index)
                                              : state.getPosition(site.index, site.orderOffset);
            mapLocation = state.getMapLocation(position);
            DataTable data(graph_, nestContext.symbols, graph_.getAttributes(), containers_, false,
                           mapLocation);
            state.insertNest(nestContext, data, position, index);
        }
        if (mapLocation.empty() && (!isDataflow || !part.enclosingStmts.empty()))
            for (const auto& key :
                 std::views::keys(nestContext.footprints.computeFootprints(nest.body)))
                extendLifetime(key.first);
    }

    /// DaCe allocates a temporary that only one state uses whenever that state runs. In a loop,
    /// that is slow and loses its values.
    void extendLifetime(std::size_t variable) {
        const auto source = context_.graph.lowered.sourceVariables.find(variable);
        if (source == context_.graph.lowered.sourceVariables.end() ||
            !source->second.keptLocations.empty() || !containers_.contains(variable))
            return;
        const Container& container = containers_.at(variable);
        std::set<std::size_t> sizeVariables;
        for (const Container::Axis& axis : container.axes)
            collectVariables(axis.size.toExpression(), sizeVariables);
        if (const JsonField descriptor(container.descriptor);
            getAttributeFlag(descriptor, "transient") &&
            getAttributeText(descriptor, "lifetime", "Scope") == "Scope" &&
            std::ranges::all_of(sizeVariables,
                                [&](std::size_t size) { return context_.isParameter(size); }))
            graph_.getAttributes()["_arrays"][container.name]["attributes"]["lifetime"] = "SDFG";
    }

    /// Removes the temporaries and the symbols that only the replaced constructs used.
    void removeUnusedDeclarations() {
        const Json contents = getBlocksAndEdges();
        const NameSet names = collectNames(contents);
        const NameSet assignedSymbols = collectAssignedNames(contents);
        Json& attributes = graph_.getAttributes();
        for (const std::string& name : originalNames_)
            if (const Json& descriptor =
                    getMemberOrNull(getMemberOrNull(attributes, "_arrays"), name.c_str());
                !names.contains(name) && !descriptor.is_null() &&
                getAttributeFlag(JsonField(descriptor), "transient"))
                attributes["_arrays"].erase(name);
        const auto isArgument = [&](const std::string& name) {
            return std::ranges::any_of(context_.reader.routine.variables,
                                       [&](const Variable& variable) {
                                           return variable.isArgument && variable.name == name;
                                       });
        };
        for (const std::string& name : originalSymbols_)
            if (!assignedSymbols.contains(name) && !isArgument(name) &&
                getMemberOrNull(attributes, "symbols").contains(name))
                attributes["symbols"].erase(name);
    }

    ExportContext& context_;
    Json& document_;
    Json& json_;
    SourceGraph graph_;
    NameSet originalNames_;
    NameSet originalSymbols_; ///< Those that the graph assigns.
    DataTable::Containers containers_;
    std::map<std::string, StateEditor> states_;      ///< By location.
    std::map<std::string, RegionEditor> regions_;    ///< By location.
    std::map<std::size_t, std::vector<Site>> sites_; ///< By part.
    std::vector<std::pair<Site, BlockSequence>> newBlocks_;
};

} // namespace
} // namespace lw::dace

void lw::editDace(Json& document, const Json& source, const EditedGraph& graph) {
    dace::ExportContext context(source, graph);
    const dace::PartLocator locator(graph);
    // A nested graph comes first, since editing the graph around it changes its location.
    std::map<std::string, std::vector<std::size_t>, std::greater<>> partsByGraph;
    for (std::size_t index = 0; const EditedPart& part : graph.lowered.parts)
        partsByGraph[locator.findGraph(part)].push_back(index++);
    for (const auto& [location, parts] : partsByGraph)
        dace::GraphEditor(context, document, location).replaceParts(parts);
    document["attributes"].erase("hash");
}
