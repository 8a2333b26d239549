// Finds the parameters that size a sliding window, which real programs keep small:
//
//     for i < n, for k < m: y[i] += x[i + k] * w[k]     =>     m, but not n
#pragma once

#include "model/kernel/kernel.h"

#include <set>

namespace lw {

inline constexpr long defaultFilterSize = 3;

/// Returns the indices of the parameters whose value `defaultFilterSize` makes a window's loop
/// short, and leaves the statement's other loops long. Call it within a budget.
std::set<std::size_t> findFilterParameters(const Kernel& kernel);

} // namespace lw
