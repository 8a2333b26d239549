#pragma once

#include "model/reports/iteration_sample.h"

namespace lw {

/// Computes the position and execution order of the points of `sample` under `variant`.
/// `visibleIterations` holds those points as one set per statement.
SampleLayout layOutPoints(const Variant& variant, const IterationSample& sample,
                          const std::vector<isl::set>& visibleIterations, int threadCount);

} // namespace lw
