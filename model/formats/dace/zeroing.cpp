#include "model/formats/dace/zeroing.h"

#include "model/formats/dace/state_graph.h"
#include "model/support/lenient_json.h"
#include "model/support/limits.h"

#include <algorithm>
#include <ranges>

namespace lw::dace {
namespace {

struct DataOccurrences {
    std::string zeroingNode;
    /// The SDFG, the state and the maps that contain all occurrences, outermost first.
    std::vector<std::string> commonScopes;
};

class OccurrenceCollector {
public:
    explicit OccurrenceCollector(const JsonField& graph) : graphLocation_(graph.getPointer()) {
        visitBlock(graph.getValue(), graphLocation_);
    }

    const std::map<std::string, DataOccurrences>& getOccurrences() const { return occurrences_; }

    /// The names in conditions, assignments and loop statements.
    NameSet collectControlNames() const {
        NameSet names;
        for (const Json* code : controlCode_)
            names.merge(collectNames(*code));
        return names;
    }

private:
    void visitBlock(const Json& block, const std::string& location) {
        if (toDisplayText(block, "type") == "SDFGState")
            return visitState(getArrayOrEmpty(block, "nodes"), location);
        controlCode_.push_back(&getMemberOrNull(block, "edges"));
        if (location != graphLocation_)
            controlCode_.push_back(&getMemberOrNull(block, "attributes"));
        for (std::size_t index = 0; const Json& child : getArrayOrEmpty(block, "nodes"))
            visitBlock(child, makeElementPointer(location, "nodes", index++));
        for (std::size_t index = 0; const Json& branch : getArrayOrEmpty(block, "branches")) {
            const std::string branchLocation = makeElementPointer(location, "branches", index++);
            if (branch.is_array() && branch.size() == 2) {
                controlCode_.push_back(&branch[0]);
                visitBlock(branch[1], branchLocation + "/1");
            }
        }
    }

    void visitState(const Json::array_t& nodes, const std::string& location) {
        for (std::size_t index = 0; index < nodes.size(); ++index) {
            if (toDisplayText(nodes[index], "type") != "AccessNode")
                continue;
            std::vector<std::string> scopes{graphLocation_, location};
            for (std::size_t node = index;
                 scopes.size() < limits::maxNestingDepth &&
                 !getMemberOrNull(nodes[node], "scope_entry").is_null();) {
                node = parseNodeIndex(JsonField(nodes[node]["scope_entry"]), nodes.size());
                scopes.insert(scopes.begin() + 2, makeElementPointer(location, "nodes", node));
            }
            const Json& attributes = getMemberOrNull(nodes[index], "attributes");
            DataOccurrences& data =
                occurrences_.try_emplace(toDisplayText(attributes, "data"), "", scopes)
                    .first->second;
            data.commonScopes.erase(std::ranges::mismatch(data.commonScopes, scopes).in1,
                                    data.commonScopes.end());
            if (data.zeroingNode.empty() && getMemberOrNull(attributes, "setzero") == true)
                data.zeroingNode = makeElementPointer(location, "nodes", index);
        }
    }

    std::string graphLocation_;
    std::map<std::string, DataOccurrences> occurrences_; ///< By name.
    std::vector<const Json*> controlCode_;
};

} // namespace

ZeroingTable findZeroedData(const JsonField& graph) {
    ZeroingTable table;
    const OccurrenceCollector collector(graph);
    const Json& arrays =
        getMemberOrNull(getMemberOrNull(graph.getValue(), "attributes"), "_arrays");
    std::optional<std::pair<NameSet, NameSet>> controlAndAssignedNames;
    for (const auto& [name, data] : collector.getOccurrences()) {
        const Json& descriptor = getMemberOrNull(arrays, name.c_str());
        // DaCe allocates neither an argument nor a view.
        if (data.zeroingNode.empty() || toDisplayText(descriptor, "type").ends_with("View") ||
            descriptor.is_null() || !getAttributeFlag(JsonField(descriptor), "transient"))
            continue;
        if (!controlAndAssignedNames)
            controlAndAssignedNames = {collector.collectControlNames(),
                                       collectAssignedNames(graph.getValue())};
        const auto& [controlNames, assignedNames] = *controlAndAssignedNames;
        const std::string lifetime = getAttributeText(JsonField(descriptor), "lifetime", "Scope");
        std::size_t depth = 0;
        if (lifetime == "State")
            depth = std::min<std::size_t>(data.commonScopes.size() - 1, 1);
        else if (lifetime == "Scope")
            depth = data.commonScopes.size() - 1;
        if (controlNames.contains(name))
            depth = 0;
        const bool hasVaryingSize =
            std::ranges::any_of(collectNames(descriptor), [&](const std::string& symbol) {
                return assignedNames.contains(symbol);
            });
        if (lifetime == "Persistent" || lifetime == "External" ||
            (lifetime == "Global" && !graph.getPointer().empty()) || (depth == 0 && hasVaryingSize))
            table.unsupportedNames.insert(name);
        else
            table.allocations[data.commonScopes[depth]].push_back({name, data.zeroingNode});
    }
    return table;
}

void removeZeroing(Json& region, const std::string& name) {
    if (toDisplayText(region, "type") == "AccessNode" &&
        toDisplayText(region["attributes"], "data") == name)
        region["attributes"].erase("setzero");
    for (const char* key : {"nodes", "branches"})
        if (region.contains(key))
            removeZeroing(region[key], name);
    if (region.is_array())
        for (Json& element : region)
            removeZeroing(element, name);
}

} // namespace lw::dace
