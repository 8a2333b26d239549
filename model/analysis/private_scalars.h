#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Returns, for each array, the loop in whose body it can be a single local variable. That holds
/// for a private array if every iteration of the loop uses one element that no other iteration
/// uses. Call it within a budget.
std::vector<std::optional<ScheduleNode>> findLocalScopes(const Variant& variant);

} // namespace lw
