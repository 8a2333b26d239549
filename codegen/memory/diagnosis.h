// Identifies the bottleneck of a variant by comparing its run time with each roofline ceiling.
#pragma once

#include "model/reports/bottleneck.h"
#include "model/reports/roofline.h"

#include <stop_token>

namespace lw {

struct MeasuredTime {
    double seconds = 0;
    Ceilings ceilings; ///< For the thread count of the measurement.
};

/// Without `measuredTime`, uses the ceiling ratios of a typical processor. The suggested step may
/// use `threadCount` threads, and is not timed. The result does not depend on the machine's load.
/// Throws LimitExceeded or Cancelled.
Bottleneck diagnoseBottleneck(const MemoryReport& report,
                              const std::optional<MeasuredTime>& measuredTime, int threadCount,
                              const std::stop_token& stopToken = {});

} // namespace lw
