// Builds the memory report of a variant from the tasks of code generation, so that it accounts for
// packed copies, private arrays and register accumulators.
#pragma once

#include "model/reports/report.h"

#include <stop_token>

namespace lw {

/// A coarse report takes a fifth of the samples, and has no working sets, strides or inner loop.
enum class ReportDetail : std::uint8_t { Coarse, Full };

/// Throws LimitExceeded or Cancelled.
MemoryReport buildMemoryReport(const Variant& variant, const ParameterValues& parameters,
                               const CacheHierarchy& caches,
                               ReportDetail detail = ReportDetail::Full,
                               const std::stop_token& stopToken = {});

} // namespace lw
