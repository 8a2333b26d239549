#include "app/window/document/result_summary.h"

#include "model/history/previous_step.h"
#include "model/kernel/untimed_parts.h"

namespace lw {
namespace {

using MeasurementResult = MeasurementScheduler::MeasurementResult;
using Outcome = TimingComparison::Outcome;

bool hasOverflowed(const MeasurementResult* result) {
    return result != nullptr &&
           result->measurement.checkStatus == Measurement::CheckStatus::NotFinite;
}

ResultBar makeResultBar(const QString& label, const MeasurementResult* result) {
    if (result == nullptr)
        return {.label = label, .text = "not measured"};
    const Measurement& measurement = result->measurement;
    if (!result->errorMessage.isEmpty() || !measurement.failureReason.empty() ||
        !measurement.currentTiming)
        return {.label = label,
                .text = result->isFinal
                            ? result->errorMessage + toQString(measurement.failureReason)
                            : "…"};
    ResultBar bar{.label = label,
                  .speedup = computeSpeedup(measurement),
                  .relativeSpread = measurement.currentTiming->relativeSpread,
                  .text = toQString(formatTiming(*measurement.currentTiming)),
                  .tooltip = toQString(formatMeasurementSummary(measurement)),
                  .isProvisional = !result->isFinal};
    if (bar.speedup)
        bar.speedupText = toQString(formatSpeedup(*bar.speedup));
    else if (measurement.baselineElapsedSeconds > 0)
        bar.speedup = measurement.baselineElapsedSeconds / measurement.currentTiming->medianSeconds;
    if (measurement.threadCount > 1)
        bar.text += QString(", %1 threads").arg(measurement.threadCount);
    if (measurement.hasFallenBack)
        bar.text += ", original loops";
    if (measurement.isSaved)
        bar.text += ", saved";
    return bar;
}

/// The bar of the baseline that `currentResult` was measured against.
ResultBar makeBaselineBar(const MeasurementResult* currentResult,
                          const MeasurementResult* originalResult) {
    if (currentResult == nullptr || !currentResult->measurement.currentTiming)
        return makeResultBar("original", originalResult);
    const Measurement& measurement = currentResult->measurement;
    if (const std::optional<Timing>& baseline = measurement.baselineTiming)
        return {"original", 1.0, baseline->relativeSpread, toQString(formatSpeedup(1)),
                toQString(formatTiming(*baseline) + (measurement.isSaved ? ", saved" : ""))};
    if (currentResult->isFinal)
        return {.label = "original", .text = "not timed"};
    const double elapsedSeconds = measurement.baselineElapsedSeconds;
    return {.label = "original",
            .speedup = 1.0,
            .text = elapsedSeconds > 0 ? QString("over %1 s").arg(elapsedSeconds, 0, 'f', 1) : "…",
            .isProvisional = true};
}

/// The original, the previous step, the current variant, and then the other named variants.
std::vector<ResultBar> makeResultBars(const History& history, const NodeResults& nodeResults) {
    const std::size_t currentNode = history.getCurrentIndex();
    const std::optional<std::size_t> previousNode = findPreviousStep(history);
    std::vector bars{makeBaselineBar(nodeResults[currentNode], nodeResults.front())};
    const auto addBar = [&](std::size_t node, const char* defaultLabel) {
        const std::string& name = history.getNodes()[node].name;
        bars.push_back(
            makeResultBar(name.empty() ? defaultLabel : toQString(name), nodeResults[node]));
    };
    if (previousNode)
        addBar(*previousNode, "previous step");
    if (currentNode != 0)
        addBar(currentNode, "current");
    bars.back().isCurrent = true;
    for (std::size_t node = 1; node < nodeResults.size(); ++node)
        if (!history.getNodes()[node].name.empty() && node != currentNode && node != previousNode)
            addBar(node, "");
    return bars;
}

QString describeBaseline(const Measurement& measurement) {
    const bool isVerified =
        getVerifiedTiming(measurement) && measurement.referenceKind == ReferenceKind::Source;
    // The model's original order, compared with itself, has not been checked against anything.
    return QString("The baseline%1%2%3.")
        .arg(measurement.omittedStatements.empty()
                 ? QString()
                 : ", without " + toQString(measurement.omittedStatements),
             measurement.isSaved ? " (saved)" : "",
             isVerified ? toQString(", " + describeReference(measurement.referenceKind)) : "");
}

void describeOverflow(ResultSummary& results, const Measurement& measurement) {
    results.headline = "The outputs overflow, so they cannot be checked";
    results.note = measurement.usesInputFiles
                       ? "These inputs give infinities or NaNs."
                       : "All generated inputs give infinities or NaNs at these sizes.";
    results.offersSmallerSizes = !measurement.parameters.empty() && !measurement.usesInputFiles;
    results.offersInputs = true;
}

void describeCurrentResult(ResultSummary& results, const MeasurementResult& result,
                           bool isOriginal) {
    const Measurement& measurement = result.measurement;
    if (!result.errorMessage.isEmpty()) {
        results.headline = "Not measured: " + result.errorMessage;
        return;
    }
    if (!result.isFinal) {
        results.activity = toQString(describeMeasurementStage(measurement.stage));
        results.completedStageCount = static_cast<int>(measurement.stage);
    }
    results.note = toQString(measurement.referenceNote);
    results.headline = toQString(formatMeasurementSummary(measurement));
    if (!measurement.failureReason.empty()) {
        results.severity = Legality::Illegal;
    } else if (measurement.hasFallenBack) {
        results.headline = "A guard failed, so the original loops ran";
        results.note = "With these sizes and flags, the export does not run this schedule.";
    } else if (isOriginal) {
        results.headline = describeBaseline(measurement);
        results.stepChange = "Drag a loop to beat it.";
        if (measurement.currentTiming)
            results.largeText =
                toQString(formatTiming(*measurement.currentTiming)).section(' ', 0, 1);
    } else if (const std::optional<TimingComparison> comparison =
                   compareWithBaseline(measurement)) {
        results.largeText = toQString(formatSpeedup(comparison->speedup));
        results.isRegression = comparison->outcome == Outcome::Slower;
        if (result.isFinal && comparison->outcome == Outcome::Faster && !measurement.replacesBlas)
            results.severity = Legality::Legal;
    }
}

/// `previousResult` may be null. Until the change is known, the headline is not green.
void describePreviousStep(ResultSummary& results, const MeasurementResult* previousResult,
                          const Measurement& measurement) {
    if (previousResult == nullptr || !previousResult->isFinal) {
        results.severity = Legality::Unknown;
        results.stepChange = "not yet compared with the previous step";
        if (previousResult != nullptr) {
            results.activity = "Timing the previous step";
            results.completedStageCount = static_cast<int>(previousResult->measurement.stage);
        }
        return;
    }
    const std::optional<TimingComparison> comparison =
        compareMeasurements(previousResult->measurement, measurement);
    if (!comparison) {
        results.stepChange = "the previous step has no time to compare with";
        return;
    }
    results.stepChange = toQString(describeStepChange(previousResult->measurement, measurement));
    results.isRegression |= comparison->outcome == Outcome::Slower;
    if (comparison->outcome != Outcome::Faster)
        results.severity = Legality::Unknown;
}

} // namespace

QString formatShortResult(const MeasurementResult* result) {
    if (result == nullptr || !result->isFinal)
        return {};
    if (!result->errorMessage.isEmpty())
        return result->errorMessage == toQString(toString(Legality::Illegal)) ? result->errorMessage
                                                                              : "";
    if (result->measurement.hasFallenBack)
        return "guard fails";
    const std::optional<double> speedup = computeSpeedup(result->measurement);
    if (!speedup)
        return {};
    QString text = toQString(formatSpeedup(*speedup));
    if (const std::string scope = formatSpeedupScope(result->measurement); !scope.empty())
        text += ' ' + toQString(scope);
    if (const std::optional<TimingComparison> comparison = compareWithBaseline(result->measurement);
        comparison && comparison->outcome == Outcome::WithinNoise)
        return text + " (noise)";
    return result->measurement.isSaved ? text + " (saved)" : text;
}

ResultSummary summarizeResults(const History& history, const NodeResults& nodeResults,
                               std::optional<Legality> legality) {
    const MeasurementResult* currentResult = nodeResults[history.getCurrentIndex()];
    ResultSummary results{.bars = makeResultBars(history, nodeResults)};
    if (legality && legality != Legality::Legal) {
        results.headline = legality == Legality::Illegal
                               ? "Illegal, so it is neither timed nor exported"
                               : "Not proved legal, so it is neither timed nor exported";
        results.severity = *legality;
        return results;
    }
    if (currentResult == nullptr)
        return results;
    const Measurement& measurement = currentResult->measurement;
    if (measurement.currentTiming)
        results.conditions = toQString(formatMeasurementConditions(
            measurement, *history.getCurrentExploration().variant.kernel));
    // An overflow is the schedule's fault only if the original's outputs are finite.
    if (hasOverflowed(currentResult) &&
        (nodeResults.front() == nullptr || !getVerifiedTiming(nodeResults.front()->measurement))) {
        describeOverflow(results, measurement);
        results.bars.clear();
        return results;
    }
    describeCurrentResult(results, *currentResult, history.getCurrentIndex() == 0);
    if (const Variant& variant = history.getCurrentExploration().variant; measurement.currentTiming)
        results.note =
            QStringList{results.note, toQString(describeOmittedStatements(*variant.kernel)),
                        toQString(describeBlasTiming(variant))}
                .join(' ')
                .simplified();
    if (const std::optional<std::size_t> previousNode = findPreviousStep(history);
        previousNode && currentResult->isFinal && getVerifiedTiming(measurement))
        describePreviousStep(results, nodeResults[*previousNode], measurement);
    if (measurement.isSaved)
        results.conditions += " · saved on this machine; F5 measures again";
    for (ResultBar& bar : results.bars)
        bar.isRegression = bar.isCurrent && results.isRegression;
    return results;
}

std::vector<ResultBar> makeOtherMachineBars(const std::vector<const ResultSet*>& otherMachines,
                                            const EditList& edits) {
    std::vector<ResultBar> bars;
    std::vector<MachineInfo> shownMachines;
    for (const ResultSet* resultSet : otherMachines) {
        const MachineInfo& machine = resultSet->conditions.machine;
        const Measurement* measurement = resultSet->findMeasurement(edits);
        if (measurement == nullptr || std::ranges::contains(shownMachines, machine))
            continue;
        shownMachines.push_back(machine);
        const MeasurementResult result{.measurement = *measurement, .isFinal = true};
        ResultBar& bar =
            bars.emplace_back(makeResultBar("on " + toQString(machine.cpuName), &result));
        bar.isFromOtherMachine = true;
        bar.text = toQString(formatTiming(measurement->currentTiming.value_or(Timing())) +
                             ", other machine");
        bar.tooltip = toQString(describeResultOrigin(resultSet->conditions, *measurement));
    }
    return bars;
}

} // namespace lw
