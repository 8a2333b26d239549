#include "codegen/measurement/measurement.h"

#include "model/analysis/synthetic_bodies.h"
#include "model/kernel/untimed_parts.h"
#include "model/support/text.h"

#include <fmt/core.h>

namespace lw {
namespace {

/// Formats `value`, without an exponent, with as many decimals as give `magnitude` three
/// significant digits (at most two).
std::string formatRounded(double value, double magnitude) {
    const int decimalCount = static_cast<int>(magnitude < 100) + static_cast<int>(magnitude < 10);
    return fmt::format("{:.{}f}", value, decimalCount);
}

std::string formatCheckStatus(const Measurement& measurement) {
    if (measurement.checkStatus != Measurement::CheckStatus::Verified)
        return "not yet checked";
    if (measurement.hasFallenBack)
        return "but a guard of the export failed, so the original loops ran";
    if (!measurement.tolerance || !measurement.maxError)
        return describeReference(measurement.referenceKind);
    return fmt::format("{}: largest error {:.2g}, tolerance {:.2g}",
                       describeReference(measurement.referenceKind), *measurement.maxError,
                       *measurement.tolerance);
}

/// Such as " (within noise, saved)"; empty for a significant speedup that was just measured.
std::string formatQualifiers(const Measurement& measurement) {
    std::vector<std::string> qualifiers;
    if (std::string scope = formatSpeedupScope(measurement); !scope.empty())
        qualifiers.push_back(std::move(scope));
    if (const std::optional<TimingComparison> comparison = compareWithBaseline(measurement);
        comparison && comparison->outcome != TimingComparison::Outcome::Faster)
        qualifiers.emplace_back(comparison->outcome == TimingComparison::Outcome::Slower
                                    ? "slower than the original"
                                    : "within noise");
    if (measurement.isSaved)
        qualifiers.emplace_back("saved");
    return qualifiers.empty() ? "" : " (" + joinStrings(qualifiers, ", ") + ')';
}

} // namespace

void describeMeasuredVariant(Measurement& measurement, const Variant& variant) {
    const Kernel& kernel = *variant.kernel;
    measurement.usesSyntheticBodies = usesSyntheticBodies(kernel);
    measurement.omittedStatements = formatStatementLabels(kernel, findOmittedStatements(kernel));
    measurement.replacesBlas = !findReplacedBlasStatements(variant).empty();
}

std::string formatSpeedupScope(const Measurement& measurement) {
    std::vector<std::string> limitations;
    if (!measurement.omittedStatements.empty())
        limitations.push_back("without " + measurement.omittedStatements);
    if (measurement.replacesBlas)
        limitations.emplace_back("over loops, not BLAS");
    return joinStrings(limitations, "; ");
}

std::string describeReference(ReferenceKind referenceKind) {
    switch (referenceKind) {
    case ReferenceKind::Source: return "checked against the source";
    case ReferenceKind::Model: return "checked against the model";
    default: return "not checked";
    }
}

std::optional<double> computeSpeedup(const Measurement& measurement) {
    if (!measurement.currentTiming || !measurement.baselineTiming ||
        !measurement.failureReason.empty())
        return std::nullopt;
    return measurement.baselineTiming->medianSeconds / measurement.currentTiming->medianSeconds;
}

std::optional<TimingComparison> compareWithBaseline(const Measurement& measurement) {
    if (!measurement.currentTiming || !measurement.baselineTiming ||
        !measurement.failureReason.empty() ||
        (measurement.currentTiming->medianSeconds == measurement.baselineTiming->medianSeconds &&
         measurement.currentTiming->relativeSpread == measurement.baselineTiming->relativeSpread))
        return std::nullopt;
    return compareTimings(*measurement.baselineTiming, *measurement.currentTiming);
}

std::optional<Timing> getVerifiedTiming(const Measurement& measurement) {
    return measurement.checkStatus == Measurement::CheckStatus::Verified &&
                   !measurement.hasFallenBack
               ? measurement.currentTiming
               : std::nullopt;
}

std::optional<TimingComparison> compareMeasurements(const Measurement& referenceMeasurement,
                                                    const Measurement& measurement) {
    const std::optional<Timing> referenceTiming = getVerifiedTiming(referenceMeasurement);
    const std::optional<Timing> timing = getVerifiedTiming(measurement);
    if (!referenceTiming || !timing)
        return std::nullopt;
    return compareTimings(*referenceTiming, *timing);
}

std::string describeStepChange(const Measurement& previousMeasurement,
                               const Measurement& measurement) {
    const std::optional<TimingComparison> comparison =
        compareMeasurements(previousMeasurement, measurement);
    return comparison ? describeTimingChange(*comparison, "the previous step") : "";
}

std::string describeMeasurementStage(Measurement::Stage stage) {
    switch (stage) {
    case Measurement::Stage::Compiling: return "Compiling";
    case Measurement::Stage::TimingCurrent: return "Timing";
    case Measurement::Stage::TimingBaseline: return "Timing the original";
    case Measurement::Stage::CheckingOrder: return "Checking the order";
    default: return "Done";
    }
}

std::string formatTiming(const Timing& timing) {
    double value = timing.medianSeconds;
    const char* unit = "s";
    for (const char* smallerUnit : {"ms", "µs", "ns"})
        if (value < 1) {
            value *= 1000;
            unit = smallerUnit;
        }
    return formatRounded(value, value) + ' ' + unit +
           (timing.runCount > 1 ? fmt::format(" ±{:.1f}%", 100 * timing.relativeSpread)
                                : " (one run)");
}

std::string formatSpeedup(double speedup) {
    return (speedup < 0.1 ? fmt::format("{:.2g}", speedup) : formatRounded(speedup, speedup)) + "×";
}

std::string formatSpeedupSpread(const TimingComparison& comparison) {
    return "±" + formatRounded(comparison.speedup * comparison.relativeSpread, comparison.speedup);
}

std::string formatMeasurementSummary(const Measurement& measurement) {
    if (!measurement.failureReason.empty())
        return (measurement.checkStatus == Measurement::CheckStatus::NotFinite ? "not checked: "
                                                                               : "no speedup: ") +
               measurement.failureReason;
    if (measurement.currentTiming && measurement.baselineTiming) {
        const TimingComparison comparison =
            compareTimings(*measurement.baselineTiming, *measurement.currentTiming);
        return fmt::format("{} {}{}, {}", formatSpeedup(comparison.speedup),
                           formatSpeedupSpread(comparison), formatQualifiers(measurement),
                           formatCheckStatus(measurement));
    }
    if (measurement.currentTiming &&
        measurement.baselineElapsedSeconds > measurement.currentTiming->medianSeconds)
        return "at least " +
               formatSpeedup(measurement.baselineElapsedSeconds /
                             measurement.currentTiming->medianSeconds) +
               formatQualifiers(measurement) + ", not yet checked";
    return "";
}

std::string formatMeasurementConditions(const Measurement& measurement, const Kernel& kernel) {
    std::vector<std::string> conditions{measurement.threadCount == 1
                                            ? "1 thread"
                                            : fmt::format("{} threads", measurement.threadCount)};
    if (!measurement.parameters.empty())
        conditions.push_back(formatAssignments(kernel.parameters, measurement.parameters));
    if (measurement.usesSyntheticBodies)
        conditions.emplace_back("synthetic bodies");
    if (!measurement.omittedStatements.empty())
        conditions.push_back("without " + measurement.omittedStatements);
    if (measurement.usesInputFiles)
        conditions.emplace_back("inputs from files");
    return joinStrings(conditions, " · ");
}

} // namespace lw
