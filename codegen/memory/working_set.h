#pragma once

#include "codegen/memory/access_nest.h"
#include "model/reports/report.h"

namespace lw {

/// Sets only iterationCount, bytes and bytesPerIteration.
WorkingSet estimateWorkingSet(const AccessNest& nest, ScheduleNode loop);

} // namespace lw
