// Makes the iteration order of vectorized and unrolled loops explicit:
//
//     for j (vector 8)            for j_v
//       S0                  =>      for j in 8 j_v .. 8 j_v + 7 (vector 8): S0
//       for k: S1                   for k, for j in the same strip (vector 8): S1
//
// Unroll-and-jam does the same with unrolled lane loops; plain unrolling keeps the lane loop
// directly inside the strip loop. Legality checks, generated code and exports all use the result.
#pragma once

#include "model/kernel/schedule.h"

namespace lw {

/// Returns an equivalent schedule whose only annotations are `isParallel`, and vector widths on
/// innermost loops.
Schedule expandLanes(Schedule schedule);

/// Like expandLanes, but also strip-mines plain innermost vector loops, as code generation
/// requires.
Schedule expandAllLanes(Schedule schedule);

} // namespace lw
