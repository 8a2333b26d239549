#include "app/cli/run.h"

#include "codegen/measurement/measurer.h"
#include "codegen/measurement/run_request.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/history/previous_step.h"
#include "model/kernel/untimed_parts.h"
#include "model/support/errors.h"

#include <fmt/core.h>

#include <utility>

namespace lw {

RunOptions makeRunOptions(const Invocation& invocation) {
    const Options& options = invocation.options;
    const Session& session = invocation.session;
    const Kernel& kernel = session.getOriginalKernel();
    RunOptions runOptions =
        makeRunOptions(session, chooseTimingParameters(session), options.threadCount);
    runOptions.timeoutSeconds = options.timeoutSeconds;
    for (std::size_t arrayIndex = 0; arrayIndex < runOptions.inputFiles.size(); ++arrayIndex)
        if (runOptions.inputFiles[arrayIndex].empty())
            printNote(fmt::format("{} has no {}.npy, so that array gets generated values.",
                                  options.inputDirectory.empty() ? session.inputDirectory.string()
                                                                 : options.inputDirectory,
                                  kernel.arrays[arrayIndex].label));
    if (!options.outputDirectory.empty()) {
        if (const std::string reason = findFirstUnsupportedReason(kernel); !reason.empty())
            throw LimitExceeded(
                reason + ". A run leaves it out, so --outputs would not be the program's results");
        std::filesystem::create_directories(options.outputDirectory);
        runOptions.outputFiles = listOutputFiles(options.outputDirectory, kernel);
    }
    if (collectParameterOverrides(session).size() < kernel.parameters.size())
        printNote("Using " + formatAssignments(kernel.parameters, runOptions.parameters) +
                  "; --param sets others.");
    return runOptions;
}

namespace {

Json secondsToJson(const std::optional<Timing>& timing) {
    return timing ? Json(timing->medianSeconds) : Json();
}

const char* getOutcomeName(TimingComparison::Outcome outcome) {
    switch (outcome) {
    case TimingComparison::Outcome::Faster: return "faster";
    case TimingComparison::Outcome::Slower: return "slower";
    default: return "within_noise";
    }
}

Measurement measureWithProgress(Measurer& measurer, const Variant& variant,
                                const RunOptions& runOptions) {
    Measurement::Stage lastPrintedStage = Measurement::Stage::Compiling;
    return measurer.measureVariant(
        variant, runOptions, {}, [&](const Measurement& partialMeasurement) {
            if (std::exchange(lastPrintedStage, partialMeasurement.stage) !=
                    partialMeasurement.stage &&
                partialMeasurement.stage != Measurement::Stage::Done)
                printNote(describeMeasurementStage(partialMeasurement.stage) + "…");
        });
}

/// Returns an empty measurement if the previous step is the original or is not legal. An error in
/// it does not fail the command.
Measurement measurePreviousStep(Measurer& measurer, const History& history, RunOptions runOptions) {
    const std::optional<std::size_t> previousNode = findPreviousStep(history);
    if (!previousNode)
        return {};
    const Variant& variant = history.getNodes()[*previousNode].exploration->variant;
    runOptions.outputFiles.clear();
    try {
        if (checkLegality(variant, 0).legality != Legality::Legal)
            return {};
        printNote("Timing the previous step…");
        return measurer.measureVariant(variant, runOptions);
    } catch (const std::runtime_error& error) {
        printNote(fmt::format("The previous step was not timed: {}", error.what()));
        return {};
    }
}

} // namespace

Json formatReference(ReferenceKind reference) {
    switch (reference) {
    case ReferenceKind::Source: return "source";
    case ReferenceKind::Model: return "model";
    default: return nullptr;
    }
}

Json untimedPartsToJson(const Variant& variant) {
    const std::set<std::size_t> replacedStatements = findReplacedBlasStatements(variant);
    Json json{{"omitted", Json::array()}, {"blas", Json::array()}};
    for (std::size_t index = 0; index < variant.kernel->statements.size(); ++index) {
        const Statement& statement = variant.kernel->statements[index];
        if (!statement.unsupportedReason.empty())
            json["omitted"].push_back(
                {{"statement", statement.label}, {"reason", statement.unsupportedReason}});
        if (!statement.blasRoutine.empty())
            json["blas"].push_back({{"statement", statement.label},
                                    {"routine", statement.blasRoutine},
                                    {"replaced", replacedStatements.contains(index)}});
    }
    return json;
}

Measurement measureVariant(const Invocation& invocation, const Variant& variant) {
    return withFileContext(invocation.options.inputPath, [&] {
        Measurer measurer;
        return measureWithProgress(measurer, variant, makeRunOptions(invocation));
    });
}

Reply runMeasureCommand(const Invocation& invocation) {
    Reply reply = checkSchedule(invocation);
    if (reply.status != ExitStatus::Success)
        return withMeasurement(std::move(reply), invocation, {});
    return withFileContext(invocation.options.inputPath, [&] {
        Measurer measurer;
        const RunOptions runOptions = makeRunOptions(invocation);
        const Measurement measurement =
            measureWithProgress(measurer, invocation.getVariant(), runOptions);
        Reply measuredReply = withMeasurement(reply, invocation, measurement);
        if (getVerifiedTiming(measurement))
            addStepChange(measuredReply,
                          measurePreviousStep(measurer, invocation.session.history, runOptions),
                          measurement);
        return measuredReply;
    });
}

void addStepChange(Reply& reply, const Measurement& previousMeasurement,
                   const Measurement& measurement) {
    const std::optional<TimingComparison> comparison =
        compareMeasurements(previousMeasurement, measurement);
    if (!comparison)
        return;
    reply.json["previous_step"] = {{"seconds", secondsToJson(previousMeasurement.currentTiming)},
                                   {"speedup", comparison->speedup},
                                   {"change", getOutcomeName(comparison->outcome)}};
    reply.text.insert(reply.text.find('\n') + 1,
                      describeStepChange(previousMeasurement, measurement) + '\n');
}

Reply withMeasurement(Reply reply, const Invocation& invocation, const Measurement& measurement) {
    const std::optional<double> speedup = computeSpeedup(measurement);
    reply.json.update(
        {{"seconds", secondsToJson(measurement.currentTiming)},
         {"baseline_seconds", secondsToJson(measurement.baselineTiming)},
         {"speedup", speedup ? Json(*speedup) : Json()},
         {"threads", measurement.threadCount},
         {"verified", measurement.checkStatus == Measurement::CheckStatus::Verified},
         {"reference", formatReference(measurement.referenceKind)},
         {"bodies", usesSyntheticBodies(invocation.getKernel()) ? "stand-in" : "real"},
         {"steps", getSteps(invocation.session.history.getCurrentExploration())}});
    reply.json.update(untimedPartsToJson(invocation.getVariant()));
    if (measurement.stage == Measurement::Stage::Done &&
        measurement.checkStatus != Measurement::CheckStatus::Verified) {
        reply.json["reason"] = measurement.failureReason;
        reply.status = measurement.checkStatus == Measurement::CheckStatus::Mismatch
                           ? ExitStatus::CheckFailed
                           : ExitStatus::Undecided;
    }
    if (!measurement.currentTiming) {
        reply.text += measurement.failureReason.empty()
                          ? "Only a legal schedule is timed.\n"
                          : formatMeasurementSummary(measurement) + '\n';
        return reply;
    }
    reply.json.update({{"spread", measurement.currentTiming->relativeSpread},
                       {"runs", measurement.currentTiming->runCount},
                       {"parameters", Json::object()}});
    if (const std::optional<TimingComparison> comparison = compareWithBaseline(measurement))
        reply.json["change"] = getOutcomeName(comparison->outcome);
    reply.json["fallback"] = measurement.hasFallenBack;
    if (!measurement.referenceNote.empty())
        printNote(measurement.referenceNote);
    if (measurement.tolerance && measurement.maxError)
        reply.json.update(
            {{"largest_error", *measurement.maxError}, {"tolerance", *measurement.tolerance}});
    for (std::size_t index = 0; index < measurement.parameters.size(); ++index)
        reply.json["parameters"][invocation.getKernel().parameters[index]] =
            measurement.parameters[index];
    reply.text = fmt::format(
        "{}\n  current   {}\n  original  {}\n  {}\n", formatMeasurementSummary(measurement),
        formatTiming(*measurement.currentTiming),
        measurement.baselineTiming ? formatTiming(*measurement.baselineTiming) : "not run",
        formatMeasurementConditions(measurement, invocation.getKernel()));
    for (const std::string& note : {describeOmittedStatements(invocation.getKernel()),
                                    describeBlasTiming(invocation.getVariant())})
        if (!note.empty())
            reply.text.append(note).append("\n");
    if (measurement.checkStatus == Measurement::CheckStatus::NotFinite)
        reply.text += "Smaller sizes (--param) or other inputs (--inputs) may keep them finite.\n";
    return reply;
}

} // namespace lw
