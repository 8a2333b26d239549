// The result of lowering: a routine with new loops, and the unlifted regions in them, which a
// writer copies from the input file.
#pragma once

#include "model/lifting/routine.h"

#include <map>
#include <set>

namespace lw {

/// One occurrence of an unlifted region in the new loops. The keys of `bindings` and
/// `unavailableVariables` are variable indices of the original routine.
struct PassthroughRegion {
    struct VariableBinding {
        /// The new variable, with the subscripts that precede the original ones.
        Expression lvalue;
        bool isArray = false; ///< The original variable has subscripts.
        bool isWritten = false;
        bool isShared = true; ///< Other statements access the variable too.
    };

    std::string label; ///< The label of the region's statement.
    std::string sourceLocation;
    /// How many leading dimensions of a map became enclosing loops.
    std::size_t liftedDimensionCount = 0;
    bool sharesSourceLocation = false; ///< A lifted construct has the same sourceLocation.
    bool isInLoop = false;
    std::map<std::size_t, VariableBinding> bindings;
    /// Their values on entry to the region are not preserved.
    std::set<std::size_t> unavailableVariables;

    /// Rewrites `original` in terms of the new variables. Returns nullopt if one of its variables
    /// has no binding.
    std::optional<Expression> translateExpression(const Expression& original) const;

    /// Throws LimitExceeded.
    [[noreturn]] void throwUnsupported(const std::string& reason) const;
    [[noreturn]] void throwUnavailableVariable(const std::string& name) const;
};

/// Whether `loop`, a loop of a LoweredRoutine, is to be written as a map.
inline bool isMap(const Stmt& loop) {
    return loop.isParallel || !loop.sourceLocation.empty();
}

struct LoweredRoutine {
    Routine routine;
    std::vector<PassthroughRegion> passthroughRegions;
    /// The variable index of each kernel array.
    std::vector<std::size_t> arrayVariables;

    /// The sourceLocation of an unsupported statement of `routine` is an index into
    /// passthroughRegions.
    const PassthroughRegion& getPassthroughRegion(const Stmt& unsupportedStmt) const {
        return passthroughRegions.at(std::stoul(unsupportedStmt.sourceLocation));
    }
};

} // namespace lw
