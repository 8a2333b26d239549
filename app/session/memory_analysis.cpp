#include "app/session/memory_analysis.h"

#include "codegen/measurement/measurer.h"
#include "codegen/memory/ceiling_benchmarks.h"
#include "codegen/memory/diagnosis.h"
#include "codegen/memory/memory_report.h"
#include "codegen/search/machine.h"
#include "model/analysis/legality.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/kernel/untimed_parts.h"
#include "model/support/errors.h"

#include <future>

namespace lw {
namespace {

/// Sets the roofline of `summary`. Returns nullopt if `measurement` has no verified time.
std::optional<MeasuredTime> measureRoofline(MemoryAnalysisSummary& summary, Measurer& measurer,
                                            const Measurement& measurement,
                                            const RunOptions& options) {
    if (!hasVerifiedTime(measurement) || !measurement.currentTiming || !measurement.baselineTiming)
        return std::nullopt;
    std::vector<TimedReport> timedReports;
    if (summary.originalReport)
        timedReports.push_back(
            {&*summary.originalReport, "original", measurement.baselineTiming->medianSeconds,
             usesThreads(summary.originalReport->variant.schedule) ? options.threadCount : 1});
    timedReports.push_back({&summary.currentReport, summary.originalReport ? "current" : "original",
                            measurement.currentTiming->medianSeconds, measurement.threadCount,
                            true});
    Roofline& roofline = summary.roofline;
    roofline = plotTimedReports(summary.currentReport, timedReports);
    std::optional<MeasuredTime> measuredTime;
    for (const int threadCount : listCeilingThreadCounts(timedReports)) {
        roofline.ceilings.push_back(measureCeilings(
            measurer, roofline.caches, summary.currentReport.dominantType, threadCount));
        if (threadCount == measurement.threadCount)
            measuredTime = {timedReports.back().seconds, roofline.ceilings.back()};
    }
    return measuredTime;
}

void addMeasuredBottleneck(MemoryAnalysisSummary& summary, const RunOptions& options,
                           const std::function<void(const std::string&)>& onNote) {
    onNote("Timing the schedule, the original and this computer's ceilings…");
    Measurer measurer;
    const Measurement measurement = measurer.measureVariant(summary.currentReport.variant, options);
    const std::optional<MeasuredTime> measuredTime =
        measureRoofline(summary, measurer, measurement, options);
    if (!measuredTime)
        onNote("There is no roofline: " + measurement.failureReason);
    Bottleneck& bottleneck = summary.bottleneck;
    bottleneck = diagnoseBottleneck(summary.currentReport, measuredTime, options.threadCount);
    if (!measuredTime || !bottleneck.suggestedVariant)
        return;
    onNote("Timing " + bottleneck.suggestedStep + "…");
    try {
        bottleneck.timing = judgeSuggestion(
            measurement, measurer.measureVariant(*bottleneck.suggestedVariant, options));
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        bottleneck.timing = {.status = SuggestionTiming::Status::Failed, .detail = error.what()};
    }
}

} // namespace

SuggestionTiming judgeSuggestion(const Measurement& current, const Measurement& suggested) {
    using Status = SuggestionTiming::Status;
    using Outcome = TimingComparison::Outcome;
    if (!getVerifiedTiming(current))
        return {.detail = "the current schedule has no verified time"};
    if (current.isSaved)
        return {.detail = "the current time is from the saved file; F5 measures it again"};
    const std::optional<TimingComparison> comparison = compareMeasurements(current, suggested);
    if (!comparison)
        return {.status = Status::Failed,
                .detail = suggested.failureReason.empty() ? "it has no verified time"
                                                          : suggested.failureReason};
    SuggestionTiming timing{Status::WithinNoise, comparison->speedup,
                            formatSpeedup(comparison->speedup)};
    if (comparison->outcome != Outcome::WithinNoise)
        timing.status = comparison->outcome == Outcome::Faster ? Status::Faster : Status::Slower;
    return timing;
}

bool hasVerifiedTime(const Measurement& measurement) {
    return measurement.currentTiming &&
           measurement.checkStatus == Measurement::CheckStatus::Verified;
}

Roofline plotTimedReports(const MemoryReport& currentReport,
                          const std::vector<TimedReport>& timedReports) {
    const Kernel& kernel = *currentReport.variant.kernel;
    Roofline roofline{.caches = currentReport.caches,
                      .usesSyntheticBodies = usesSyntheticBodies(kernel),
                      .omittedStatements =
                          formatStatementLabels(kernel, findOmittedStatements(kernel))};
    for (const TimedReport& timedReport : timedReports) {
        if (timedReport.report->operationCount == 0)
            continue;
        roofline.points.push_back(makeRooflinePoint(*timedReport.report, timedReport.label,
                                                    timedReport.seconds, timedReport.threadCount));
        roofline.points.back().isCurrent = timedReport.isCurrent;
    }
    return roofline;
}

std::set<int> listCeilingThreadCounts(const std::vector<TimedReport>& timedReports) {
    std::set<int> threadCounts{1};
    for (const TimedReport& timedReport : timedReports)
        threadCounts.insert(timedReport.threadCount);
    return threadCounts;
}

MemoryAnalysisSummary analyzeMemory(const Variant& variant, const RunOptions& options,
                                    bool measuresRoofline,
                                    const std::function<void(const std::string&)>& onNote) {
    const CacheHierarchy& caches = getHostCaches();
    const auto computeReport = [&](const Variant& analyzedVariant) {
        return buildMemoryReport(analyzedVariant, options.parameters, caches);
    };
    std::future<MemoryReport> originalReport;
    if (variant.kernel->sourceKernel || variant.schedule != variant.kernel->originalSchedule)
        originalReport = std::async(std::launch::async, computeReport,
                                    makeBaselineVariant(getSourceKernel(variant.kernel)));
    MemoryAnalysisSummary summary{.currentReport = computeReport(variant), .roofline = {caches}};
    if (originalReport.valid())
        summary.originalReport = originalReport.get();
    if (measuresRoofline && checkLegality(variant, 0).legality == Legality::Legal) {
        addMeasuredBottleneck(summary, options, onNote);
        return summary;
    }
    if (measuresRoofline)
        onNote("Only a legal schedule is timed.");
    summary.bottleneck =
        diagnoseBottleneck(summary.currentReport, std::nullopt, options.threadCount);
    return summary;
}

} // namespace lw
