// Formats measurements for the Results pane, the history and the drop positions.
#pragma once

#include "app/session/saved_results.h"
#include "app/window/document/measurement_scheduler.h"
#include "views/panes/results_view.h"

namespace lw {

/// Returns a verified speedup such as "69×" or "1.01× (noise)", "illegal", "guard fails", or an
/// empty string.
QString formatShortResult(const MeasurementScheduler::MeasurementResult* result);

/// The scheduler's result for each node of a history; null where there is none.
using NodeResults = std::vector<const MeasurementScheduler::MeasurementResult*>;

/// Summarizes the current variant of `history`. `legality` is its verdict, or empty if that is not
/// known yet. Says nothing about why a result is missing.
ResultSummary summarizeResults(const History& history, const NodeResults& nodeResults,
                               std::optional<Legality> legality);

/// One bar for each of `otherMachines` that has measured the variant with `edits`.
std::vector<ResultBar> makeOtherMachineBars(const std::vector<const ResultSet*>& otherMachines,
                                            const EditList& edits);

} // namespace lw
