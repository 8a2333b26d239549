#pragma once

#include "app/cli/invocation.h"

namespace lw {

/// Extends `reply`, the result of withMeasurement for `measurement`, with the change against
/// `previousMeasurement`. Does nothing unless both have a verified timing.
void addStepChange(Reply& reply, const Measurement& previousMeasurement,
                   const Measurement& measurement);

/// The keys `omitted` and `blas`, which name what the figures of `variant` do not cover.
Json untimedPartsToJson(const Variant& variant);

} // namespace lw
