#pragma once

#include <cstddef>
#include <vector>

namespace lw {

/// No further run starts once a timing has taken this long.
inline constexpr double timingBudgetSeconds = 1.5;

struct Timing {
    double medianSeconds = 0;
    double relativeSpread = 0; ///< Half the interquartile range, as a fraction of the median.
    std::size_t runCount = 0;
};

/// `samples` must not be empty.
Timing summarizeSamples(std::vector<double> samples);

/// Whether more runs would hardly move the median, or would take too long.
bool hasEnoughSamples(const std::vector<double>& samples, double secondsElapsed);

/// Like hasEnoughSamples, for the rough timings by which the search ranks its candidates.
bool hasEnoughProbeSamples(const std::vector<double>& samples, double secondsElapsed);

} // namespace lw
