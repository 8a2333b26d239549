// The input of lifting from an SDFG reader.
#pragma once

#include "model/formats/common/access_check.h"
#include "model/formats/common/strided_layout.h"

namespace lw {

struct ParsedGraph {
    Routine routine; ///< In the declared axes, and with the markers of `memlets`.
    StrideTable strides;
    std::set<std::size_t> aliasedVariables; ///< Array arguments that may overlap each other.
    MemletTable memlets;
    /// For a Stmt whose sourceLocation is not a node, such as an edge: the node to show for it.
    std::map<std::string, std::string> displayedLocations;
};

} // namespace lw
