// A subgraph that is not lifted, extracted so that it can run under a new schedule.
#pragma once

#include "model/formats/common/json_names.h"
#include "model/formats/dace/data_view.h"

#include <map>

namespace lw::dace {

struct OpaqueSubgraph {
    /// Its `nodes` start and end with an empty state, and its first edge leaves the start state.
    Json region;
    bool isSingleNode = false;     ///< It is one state, extracted from a larger state.
    NameSet boundaryData;          ///< With `isSingleNode`: the data at its outer edges.
    std::string unsupportedReason; ///< Why it cannot be moved; empty if it can.
    bool mayAccessAllData = false;

    const Json* graph = nullptr; ///< The SDFG whose names it uses.
    bool isNested = false;
    std::size_t mapDepth = 0;
    Json descriptors = Json::object();
    std::map<std::string, DataView> data; ///< Without the views that it binds itself.
    /// By name: why its variable is a placeholder.
    std::map<std::string, std::string> unsupportedData;
    std::map<std::string, Expression> symbols;
    NameSet untypedSymbols;                          ///< Local symbols without a declared type.
    std::map<std::string, Expression> initialValues; ///< Of induction variables, expected on entry.
};

Json wrapInRegion(const Json& block);

/// A region with the `blocks` of a state machine's loop, whose exit edge leads to the end state.
Json extractLoopRegion(const Json& region, std::size_t header, const std::set<std::size_t>& blocks);

NameSet collectNames(const Json& json);

/// The names in `json` that are not used only as induction variables of its own loops and maps.
NameSet collectFreeNames(const Json& json);

/// The symbols that the edges and loops in `json` assign.
NameSet collectAssignedNames(const Json& json);

/// Returns nullopt if the position of the first element cannot be expressed as subscripts.
std::optional<Expression> findFirstElement(const DataView& data);

} // namespace lw::dace
