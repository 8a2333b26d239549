#include "codegen/protocol/statistics.h"

#include <algorithm>
#include <cmath>

namespace lw {

Timing summarizeSamples(std::vector<double> samples) {
    std::ranges::sort(samples);
    const auto computeQuantile = [&](double fraction) {
        const double position = fraction * static_cast<double>(samples.size() - 1);
        return std::lerp(samples[static_cast<std::size_t>(position)],
                         samples[static_cast<std::size_t>(std::ceil(position))],
                         position - std::floor(position));
    };
    constexpr double clockResolution = 1e-9;
    const double median = std::max(computeQuantile(0.5), clockResolution);
    return {median, (computeQuantile(0.75) - computeQuantile(0.25)) / 2 / median, samples.size()};
}

bool hasEnoughProbeSamples(const std::vector<double>& samples, double secondsElapsed) {
    constexpr double budgetSeconds = 0.06;
    constexpr std::size_t maxRunCount = 200;
    // The first run also starts the threads, which matters unless it is long.
    return secondsElapsed > (samples.size() == 1 ? 1.5 : 1) * budgetSeconds ||
           samples.size() >= maxRunCount;
}

bool hasEnoughSamples(const std::vector<double>& samples, double secondsElapsed) {
    constexpr double minSeconds = 0.05;
    constexpr std::size_t minRunCount = 7;
    constexpr std::size_t maxRunCount = 2000;
    constexpr double targetRelativeError = 0.004;
    if (secondsElapsed > timingBudgetSeconds || samples.size() >= maxRunCount)
        return true;
    return samples.size() >= minRunCount && secondsElapsed >= minSeconds &&
           summarizeSamples(samples).relativeSpread /
                   std::sqrt(static_cast<double>(samples.size())) <
               targetRelativeError;
}

} // namespace lw
