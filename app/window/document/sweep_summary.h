// Formats a sweep for the Sweep pane.
#pragma once

#include "app/session/saved_results.h"
#include "views/panes/heat_map.h"

namespace lw {

/// Marks the fastest cell, or all cells that tie for it within noise.
HeatMapGrid buildHeatMapGrid(const SweepRecord& sweep, const EditList& currentEdits);

/// The progress and the outcome of `sweep`, which was measured under `conditions`. `grid` is the
/// result of buildHeatMapGrid.
QString describeSweep(const SweepRecord& sweep, const RunConditions& conditions,
                      const HeatMapGrid& grid);

} // namespace lw
