// Microbenchmarks that measure the host's arithmetic peak and bandwidths. They use the same
// compiler and workers as any kernel.
#pragma once

#include "codegen/measurement/measurer.h"
#include "model/reports/roofline.h"

namespace lw {

/// Takes about a second. Throws what Measurer::measure does.
Ceilings measureCeilings(Measurer& measurer, const CacheHierarchy& caches, ScalarType type,
                         int threadCount, const std::stop_token& stopToken = {});

} // namespace lw
