// The charts of a memory report. Each has a file of its own.
#pragma once

#include "model/reports/roofline.h"
#include "views/memory/paint_context.h"

namespace lw {

using SharedReport = std::shared_ptr<const MemoryReport>;

/// The nest, with each loop's working set against the caches and each access's stride.
Chart createLoopsChart(SharedReport report, Selection selection);

/// Reuse distances, of one array if that is selected, and misses by array. `originalReport` may be
/// null.
Chart createReuseChart(SharedReport report, SharedReport originalReport, Selection selection);

/// The ceilings of all memory levels, and a point for each variant and level.
Chart createRooflineChart(Roofline roofline);

} // namespace lw
