// Computes cache misses and reuse distances by simulating every access. It uses isl only to
// enumerate points.
#pragma once

#include "model/reports/report.h"

namespace lw::test {

/// Returns the traffic of each array, assuming LRU caches and page-aligned arrays. Packing and
/// registers are not simulated.
std::vector<Traffic> simulateCaches(const Variant& variant, const ParameterValues& parameters,
                                    const CacheHierarchy& caches);

} // namespace lw::test
