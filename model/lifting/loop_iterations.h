#pragma once

#include "model/lifting/operations.h"

namespace lw {

/// The expressions are over induction variables and parameters. The loop's induction variable is
/// the last iterator.
struct LoopHeader {
    Expression start;
    Expression condition;
    long step = 1;
};

/// Returns the iteration domain of `loop`, or nullopt if its bounds are not affine. `outerDomain`
/// constrains the enclosing loops and leaves the induction variable of `loop` unconstrained.
std::optional<isl::set> computeLoopDomain(const LoopHeader& loop, const isl::set& outerDomain,
                                          FlatRoutine& operations);

/// Returns the values at which the loop's condition is evaluated: `initialValue`, and one `step`
/// after each iteration.
isl::set getTestedIterations(const Expression& initialValue, long step, const isl::set& iterations,
                             const isl::set& outerDomain, ParameterTable& parameters);

} // namespace lw
