// Finds parameter values at which a kernel that overflows has finite outputs.
#pragma once

#include "model/kernel/parameters.h"

#include <functional>

namespace lw {

/// Caps all of `values` at decreasing limits until `hasFiniteOutputs` holds, and then restores each
/// parameter that does not cause the overflow. Returns nullopt if no limit helps.
std::optional<ParameterValues>
findFiniteSizes(const Kernel& kernel, const ParameterValues& values,
                const std::function<bool(const ParameterValues&)>& hasFiniteOutputs);

} // namespace lw
