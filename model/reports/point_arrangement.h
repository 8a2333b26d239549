// Turns induction variables into positions that show the structure of a schedule. Loops that are
// not fused are drawn next to each other, and a fused loop interleaves its statements:
//
//     for i: S0        0 0 0 0          for i: S0; S1      01 01 01 01
//     for i: S1        1 1 1 1
#pragma once

#include "model/reports/iteration_sample.h"

namespace lw {

/// On entry, the positions of `layout` are induction variables, and are ignored where `isInMargin`
/// is set. Sets the final positions, the nests, the ticks and the bounds.
void arrangePoints(SampleLayout& layout, const Variant& variant, const IterationSample& sample);

} // namespace lw
