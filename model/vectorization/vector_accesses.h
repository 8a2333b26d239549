// The access patterns and masks of the lanes of a loop. Call these within a budget.
#pragma once

#include "model/vectorization/vectorization.h"

namespace lw {

std::vector<LaneAccess> classifyLaneAccesses(const Variant& variant, ScheduleNode loop);
std::vector<LaneMask> findLaneMasks(const Variant& variant, ScheduleNode loop);

/// Whether some execution of `loop` has a trip count that `width` does not divide.
bool hasRemainderIterations(const Schedule& schedule, ScheduleNode loop, long width);

/// Returns the increment of the loop's induction variable per iteration.
long computeLoopStep(const Schedule& schedule, ScheduleNode loop);

/// Like accessTexts, but with the subscripts that the body computes.
std::vector<std::string> formatBodyAccesses(const Kernel& kernel, const Statement& statement);

} // namespace lw
