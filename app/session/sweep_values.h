// Proposes the tile sizes of a sweep.
#pragma once

#include "model/kernel/parameters.h"
#include "model/steps/step.h"

namespace lw {

/// Returns the trip count of the loop that size `sizeIndex` of `tilingStep` applies to in
/// `variant`, at the midpoint of the enclosing loops. Throws InputError or LimitExceeded.
long computeTiledTripCount(const Variant& variant, const Step& tilingStep, std::size_t sizeIndex,
                           const ParameterValues& parameters);

/// Returns up to six ascending sizes near `currentSize`, none above `tripCount` or below 2.
std::vector<long> proposeSweepValues(long currentSize, long tripCount);

} // namespace lw
