#pragma once

#include "model/steps/step.h"

namespace lw {

/// Returns the smallest factors for the induction variables from `outermostDepth` to the parent of
/// `loop` that, in a skew of `loop`, make every dependence distance within those loops
/// non-negative. Empty if only large factors would. Call it within a budget.
std::vector<long> findSkewFactors(const Variant& variant, ScheduleNode loop,
                                  std::size_t outermostDepth);

/// Returns the smallest `skew` and `shift` steps after which the perfectly nested loops from
/// `outermostDepth` to `innermostLoop` are a permutable band: no dependence distance in them is
/// negative. `variant` need not be legal. Nullopt if there are none. Call it within a budget.
std::optional<std::vector<Step>>
findPermutableBandSteps(Variant variant, ScheduleNode innermostLoop, std::size_t outermostDepth);

/// Appends a `skew` for each of the non-zero `factors`, as findSkewFactors returns them.
void appendSkewSteps(std::vector<Step>& steps, const Variant& variant,
                     std::size_t scheduledStatement, std::size_t outermostDepth,
                     const std::vector<long>& factors);

/// Longer distances grow with the parameters.
inline constexpr long maxRepairShift = 1000;

} // namespace lw
