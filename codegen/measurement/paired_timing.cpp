#include "codegen/measurement/paired_timing.h"

#include "codegen/protocol/statistics.h"

#include <algorithm>
#include <cmath>

namespace lw {

StepContribution summarizePairedTimes(const std::vector<double>& secondsWithStep,
                                      const std::vector<double>& secondsWithoutStep) {
    const std::size_t roundCount = secondsWithStep.size();
    const double seconds = summarizeSamples(secondsWithStep).medianSeconds;
    // summarizeSamples needs positive values, so it gets ratios instead of differences.
    std::vector<double> ratios(roundCount);
    std::ranges::transform(secondsWithoutStep, secondsWithStep, ratios.begin(),
                           [](double lhs, double rhs) { return lhs / std::max(rhs, 1e-9); });
    const Timing ratio = summarizeSamples(ratios);
    // Three standard errors of a median, in units of half the interquartile range.
    constexpr double confidenceFactor = 5.6;
    // Code alignment alone changes a time by about 2%, and few rounds give no estimate of the
    // noise.
    const double minRelativeNoise = roundCount < 5 ? 0.15 : 0.02;
    const double relativeNoise =
        std::max(minRelativeNoise, confidenceFactor * ratio.relativeSpread * ratio.medianSeconds /
                                       std::sqrt(static_cast<double>(roundCount)));
    return {.kind = std::abs(ratio.medianSeconds - 1) > relativeNoise
                        ? StepContribution::Kind::Measured
                        : StepContribution::Kind::WithinNoise,
            .secondsWithStep = seconds,
            .secondsWithoutStep = seconds * ratio.medianSeconds,
            .noiseSeconds = seconds * relativeNoise};
}

StepContribution compareRunTimes(WorkerPool& pool, RunRequest requestWithStep,
                                 RunRequest requestWithoutStep, WorkerPool::RunMonitor monitor) {
    struct CutoffReached : std::exception {
        explicit CutoffReached(double seconds) : elapsedSeconds(seconds) {}
        double elapsedSeconds;
    };
    constexpr std::size_t maxRoundCount = 9;
    constexpr double budgetSeconds = 3;
    constexpr double cutoffRatio = 3;
    requestWithStep.isProbe = true;
    requestWithoutStep.isProbe = true;
    requestWithoutStep.reportsProgress = true;
    std::vector<double> secondsWithStep;
    std::vector<double> secondsWithoutStep;
    monitor.onReport = [&](const RunReport& report, double) {
        if (report.elapsedSeconds > 0 &&
            report.elapsedSeconds > cutoffRatio * secondsWithStep.back())
            throw CutoffReached(report.elapsedSeconds);
    };
    double totalSeconds = 0;
    const auto runProbe = [&](const RunRequest& request) {
        const std::vector<double> runSeconds = pool.runRequest(request, monitor).runSeconds;
        totalSeconds += std::ranges::fold_left(runSeconds, 0.0, std::plus<>());
        return std::ranges::min(runSeconds);
    };
    try {
        while (true) {
            secondsWithStep.push_back(runProbe(requestWithStep));
            secondsWithoutStep.push_back(runProbe(requestWithoutStep));
            const bool isDecided =
                secondsWithStep.size() >= 3 &&
                std::ranges::min(secondsWithoutStep) > 1.5 * std::ranges::max(secondsWithStep);
            if (isDecided || secondsWithStep.size() == maxRoundCount ||
                totalSeconds > budgetSeconds)
                return summarizePairedTimes(secondsWithStep, secondsWithoutStep);
        }
    } catch (const CutoffReached& cutoff) {
        return {.kind = StepContribution::Kind::LowerBound,
                .secondsWithStep = secondsWithStep.back(),
                .secondsWithoutStep = cutoff.elapsedSeconds};
    }
}

} // namespace lw
