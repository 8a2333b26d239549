// The values that each unsupported construct of a routine sees on entry. Lifting renames variables,
// adds dimensions to them and substitutes them; lowering must undo that to place such a construct
// in new loops.
#pragma once

#include "model/lifting/operations.h"

namespace lw {

/// Variable indices cover the routine's variables, followed by those that hold branch conditions.
struct OpaqueRegionContext {
    std::string sourceLocation;
    /// How many enclosing loops have the same sourceLocation.
    std::size_t liftedDimensionCount = 0;
    bool sharesSourceLocation = false; ///< A lifted construct has the same sourceLocation.
    /// The region is a loop, or its reader marked it unsupported. Otherwise it reads an induction
    /// variable after the end of its loop.
    bool isSelfContained = false;
    Guard guard;
    std::vector<std::size_t> accessedVariables;    ///< One for each access of its statement.
    std::map<std::size_t, Expression> knownValues; ///< In terms of Iterators and Parameters.
    /// The region may read these, but the kernel does not preserve their values.
    std::set<std::size_t> unavailableVariables;
};

struct OpaqueRegionTable {
    std::vector<OpaqueRegionContext> regions; ///< In the order of their statements.
    std::vector<Variable> variables;          ///< With sizes in terms of Parameters.
    std::map<std::size_t, std::size_t> privateDepths;
    std::set<std::size_t> parameterVariables;
};

OpaqueRegionTable analyzeOpaqueRegions(Routine routine);

} // namespace lw
