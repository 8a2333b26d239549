// for i { S0; for j: S1; for j: S2 }   =>   for i, for j { S0; S1; S2 }
#pragma once

#include "model/steps/step.h"

#include <functional>

namespace lw {

/// Returns the number of loops around the deepest statement of `node`.
std::size_t computeNestDepth(const Schedule& schedule, ScheduleNode node);

/// The variant that mergeIntoPerfectNest transforms, and the operations that its caller defines.
struct PerfectNestEditor {
    const Variant& variant;
    /// Applies the step to `variant`, or throws if it does not apply.
    std::function<void(const Step&)> appendStep;
    /// Returns the index of the scheduled statement in the loop whose bounds a sink uses.
    std::function<std::size_t(ScheduleNode loop)> selectMainStatement;
};

/// Appends `sink` and `fuse` steps until all statements of `loop` share their loops down to
/// `innermostDepth`. The result may be illegal.
void mergeIntoPerfectNest(const PerfectNestEditor& editor, ScheduleNode loop,
                          std::size_t innermostDepth);

/// Returns the steps of mergeIntoPerfectNest, where a loop's main statement is the one with the
/// most iterators. Throws InputError if a node cannot be sunk.
std::vector<Step> findPerfectNestSteps(Variant variant, ScheduleNode loop,
                                       std::size_t innermostDepth);

} // namespace lw
