// The data of the Memory view, for `info --memory` and `render --view memory`.
#pragma once

#include "app/cli/invocation.h"
#include "app/session/memory_analysis.h"

namespace lw {

MemoryAnalysisSummary computeMemorySummary(const Invocation& invocation);

Json memorySummaryToJson(const MemoryAnalysisSummary& summary);
std::string formatMemorySummary(const MemoryAnalysisSummary& summary);

} // namespace lw
