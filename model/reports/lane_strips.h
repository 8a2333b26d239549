#pragma once

#include "model/reports/iteration_sample.h"

namespace lw {

/// Returns the vectors that contain the points of `sample` under `variant`, where their lanes run
/// along an axis. The positions of `layout` must be the induction variables. Call it within a
/// budget.
std::vector<LaneStrip> computeLaneStrips(const Variant& variant, const IterationSample& sample,
                                         const SampleLayout& layout);

} // namespace lw
