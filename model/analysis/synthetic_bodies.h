// Synthetic bodies for statements that have none. They perform exactly the statement's accesses.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Whether some statement that writes has no body of its own.
bool usesSyntheticBodies(const Kernel& kernel);

/// Returns the statement's own body or, if it has none, a synthetic body whose values stay bounded:
/// an accumulation adds the product of its other reads, and any other statement averages its reads.
Body getEffectiveBody(const Kernel& kernel, const Statement& statement);

/// Returns `kernel` with integer arrays, in which each statement writes a hash of its iteration and
/// its reads. Swapping any two dependent accesses changes the result of such a kernel. Only the
/// reorderable reductions of `scheduledKernel`, which is `kernel` or derives from it, stay
/// reductions. They reduce hashes, so that a lost or duplicated term is detected.
Kernel withOrderHashes(Kernel kernel, const Kernel& scheduledKernel);

} // namespace lw
