// What the iterations of a loop do with each variable. Call it within a budget.
#pragma once

#include "model/vectorization/vectorization.h"

namespace lw {

/// Returns one entry for each array that `loop` accesses.
std::vector<LaneVariable> classifyLaneVariables(const Variant& variant, ScheduleNode loop);

} // namespace lw
