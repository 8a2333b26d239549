// Estimates, by interval arithmetic, the values that reach a kernel's run-time range checks: its
// data-dependent subscripts and trip counts. The estimates only choose inputs and default sizes. No
// verdict depends on them.
#pragma once

#include "model/kernel/parameters.h"

namespace lw {

/// Returns, for each array, an exclusive upper bound on generated integers that lets the checks
/// pass. It is `defaultLimit` where that suffices; zero stands for integers from 1 to 100. Call it
/// within a budget.
std::vector<long> computeIntegerInputLimits(const Kernel& kernel, const ParameterValues& values,
                                            long defaultLimit);

/// Returns, for each parameter that is the length in a check, a value that is at least `minLength`
/// and lets the check pass on small integer inputs. Call it within a budget.
ParameterOverrides estimateArrayLengths(const Kernel& kernel, const ParameterValues& values,
                                        long minLength);

} // namespace lw
