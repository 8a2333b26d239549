// Finds the violated dependences of a schedule, given that reorderable reductions may run in any
// order.
#pragma once

#include "model/analysis/memory_dependences.h"

namespace lw {

/// Visits the violated dependences other than those between reorderable reductions, and then the
/// accesses that would not see the partial results of a parallel or vector loop.
///
/// The lanes of `variant` must not be expanded. A violation's depth refers to the loops of
/// `variant` if its cause is PartialReduction, and otherwise to those that expandLanes gives. If
/// `scope` is set, only statements in it are considered. Call it within a budget.
void forEachViolation(const Variant& variant, const ViolationVisitor& visitor,
                      std::optional<ScheduleNode> scope = {});

/// One way in which a schedule reorders the terms of a reduction.
struct ReorderedReduction {
    std::size_t array = 0;
    ViolationCause cause = ViolationCause::Reversed;
    auto operator<=>(const ReorderedReduction&) const = default;
};

/// Empty if the schedule's legality does not rely on reordering reductions. The lanes of `variant`
/// must not be expanded. Throws LimitExceeded.
std::set<ReorderedReduction> findReorderedReductions(const Variant& variant);

} // namespace lw
