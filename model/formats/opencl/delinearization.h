// tile[33 * y + x]   =>   tile[y][x]
#pragma once

#include "model/kernel/kernel.h"
#include "model/lifting/routine.h"

namespace lw {

/// Splits the last subscript of an array by a constant factor that `routine` uses in it, where that
/// is provably equivalent. An argument is split at most once, and only if `splitsArguments`: in a
/// one-dimensional launch, its last row may be incomplete. Call it within a budget.
void delinearizeArrays(Kernel& kernel, const Routine& routine, bool splitsArguments);

} // namespace lw
