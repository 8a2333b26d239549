// `setzero` on an access node makes DaCe fill a temporary with zeros when it allocates it. That is
// at the start of the innermost map, state or SDFG that contains all its uses.
#pragma once

#include "model/support/json_input.h"

#include <map>
#include <set>

namespace lw::dace {

struct ZeroedData {
    std::string name;
    std::string nodeLocation; ///< The first access node with `setzero`.
};

struct ZeroingTable {
    /// By the location of the map entry, the state or the SDFG that allocates the data.
    std::map<std::string, std::vector<ZeroedData>> allocations;
    /// Data that outlives the SDFG, or that is allocated only once its size is known.
    std::set<std::string> unsupportedNames;
};

/// Ignores the SDFGs that are nested in `graph`.
ZeroingTable findZeroedData(const JsonField& graph);

/// Removes `setzero` from the access nodes of the data `name` in `region`.
void removeZeroing(Json& region, const std::string& name);

} // namespace lw::dace
