#include "app/window/document/search_result_tracker.h"

#include "model/support/text.h"
#include "views/common/theme.h"

#include <algorithm>

namespace lw {

SearchResultTracker::SearchResultTracker(const Measurement& startMeasurement)
    : startSpeedup_(computeSpeedup(startMeasurement)),
      originalSeconds_(startMeasurement.baselineTiming.value_or(Timing()).medianSeconds) {}

const OptimizeView::BestResult&
SearchResultTracker::updateBestResult(const SearchResult& searchResult) {
    const Measurement& measurement = searchResult.measurement;
    // Shortened runs can be faster per iteration than a full run, so derive the baseline from the
    // search's own timing of the starting variant.
    if (startSpeedup_ && measurement.currentTiming && searchResult.steps.empty()) {
        originalSeconds_ = *startSpeedup_ * measurement.currentTiming->medianSeconds;
        startSpeedup_.reset();
    }
    // The search aborts a slow starting variant early, so its time for that variant is only a lower
    // bound.
    const double baselineSeconds = std::max(originalSeconds_, measurement.baselineElapsedSeconds);
    const bool isMeasured = measurement.baselineTiming || !measurement.failureReason.empty();
    OptimizeView::BestResult bestResult{.steps = toQString(joinStrings(searchResult.steps, "\n"))};
    if (isMeasured) {
        bestResult.headline = toQString(formatMeasurementSummary(measurement));
        bestResult.speedup = computeSpeedup(measurement);
        const std::optional<TimingComparison> comparison =
            searchResult.startMeasurement
                ? compareMeasurements(*searchResult.startMeasurement, measurement)
                : compareWithBaseline(measurement);
        bestResult.isImprovement = getVerifiedTiming(measurement) && bestResult.speedup > 1 &&
                                   comparison &&
                                   comparison->outcome == TimingComparison::Outcome::Faster;
    } else if (measurement.currentTiming && baselineSeconds > 0) {
        bestResult.speedup = baselineSeconds / measurement.currentTiming->medianSeconds;
        const std::string scope = formatSpeedupScope(measurement);
        bestResult.headline = (originalSeconds_ > 0 ? "About " : "At least ") +
                              toQString(formatSpeedup(*bestResult.speedup) +
                                        (scope.empty() ? "" : " (" + scope + ')')) +
                              ", not yet checked";
    } else if (searchResult.partialSpeedup) {
        bestResult.headline = "Faster: " + toQString(formatPartialSpeedup(searchResult));
    } else {
        bestResult.headline = searchResult.steps.empty() ? "Searching…" : "Faster, not yet checked";
    }
    if (searchResult.status != SearchStatus::Running && searchResult.steps.empty() &&
        measurement.failureReason.empty())
        return bestResult_ = {toQString(describeEmptySearchResult(searchResult.status))};
    // The final verification restarts its estimate from zero; do not display that as a regression.
    if (isMeasured || bestResult.steps != bestResult_.steps ||
        bestResult.speedup >= bestResult_.speedup)
        bestResult_ = std::move(bestResult);
    return bestResult_;
}

} // namespace lw
