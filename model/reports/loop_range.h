// The range that the nest displays for a loop, both as text and as the set that this text denotes.
// The set may exceed the loop's iterations; the guards of the statements cover the difference.
#pragma once

#include "model/polyhedral/isl_tools.h"

namespace lw {

struct LoopRange {
    std::string text; ///< "first … last by step", a single value, or "never".
    /// { [outer loop indices, loop index] }, for any outer indices and parameter values. Null if
    /// the range could not be computed.
    isl::set indices;
};

/// Returns a range that contains `iterations`, a set of { [outer loop indices, loop index] }.
/// `context` constrains the parameters. Call it within a budget.
LoopRange computeLoopRange(const isl::set& iterations, const std::vector<std::string>& outerNames,
                           const isl::set& context);

} // namespace lw
