// Finds what prevents a loop from being vectorized, and the steps that remove it. Call it within a
// budget.
#pragma once

#include "model/vectorization/vectorization.h"

namespace lw {

/// Fills in the blockers and the alternative of `report`, whose variables must be set.
void addBlockers(const Variant& variant, ScheduleNode loop, VectorReport& report);

} // namespace lw
