#include "codegen/measurement/timing_comparison.h"

#include "codegen/measurement/measurement.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// The quartiles of fewer than four runs underestimate the spread.
double estimateRelativeNoise(const Timing& timing) {
    constexpr std::size_t minRunCount = 4;
    constexpr double assumedSpread = 0.05;
    return std::max(timing.relativeSpread, timing.runCount < minRunCount ? assumedSpread : 0);
}

} // namespace

TimingComparison compareTimings(const Timing& referenceTiming, const Timing& timing) {
    // Code placement and the clock frequency vary between processes, which no spread shows.
    constexpr double minRelativeNoise = 0.02;
    const double speedup = referenceTiming.medianSeconds / timing.medianSeconds;
    const double relativeNoise =
        std::max(minRelativeNoise,
                 std::hypot(estimateRelativeNoise(referenceTiming), estimateRelativeNoise(timing)));
    TimingComparison comparison{speedup,
                                std::hypot(referenceTiming.relativeSpread, timing.relativeSpread)};
    if (1 - std::min(speedup, 1 / speedup) > relativeNoise)
        comparison.outcome =
            speedup > 1 ? TimingComparison::Outcome::Faster : TimingComparison::Outcome::Slower;
    return comparison;
}

std::string describeTimingChange(const TimingComparison& comparison,
                                 const std::string& referenceName) {
    switch (comparison.outcome) {
    case TimingComparison::Outcome::Faster:
        return fmt::format("{} faster than {}", formatSpeedup(comparison.speedup), referenceName);
    case TimingComparison::Outcome::Slower:
        return fmt::format("{} slower than {}", formatSpeedup(1 / comparison.speedup),
                           referenceName);
    default: return "within noise of " + referenceName;
    }
}

std::vector<std::size_t> findFastestTimings(const std::vector<std::optional<Timing>>& timings) {
    std::vector<std::pair<std::size_t, Timing>> indexedTimings;
    for (std::size_t index = 0; index < timings.size(); ++index)
        if (const std::optional<Timing>& timing = timings[index])
            indexedTimings.emplace_back(index, *timing);
    std::ranges::sort(indexedTimings, {}, [](const auto& entry) {
        return std::pair(entry.second.medianSeconds, entry.first);
    });
    std::vector<std::size_t> fastestIndices;
    for (const auto& [index, timing] : indexedTimings)
        if (compareTimings(indexedTimings.front().second, timing).outcome ==
            TimingComparison::Outcome::WithinNoise)
            fastestIndices.push_back(index);
    return fastestIndices;
}

} // namespace lw
