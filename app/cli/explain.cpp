#include "app/cli/invocation.h"
#include "codegen/tasks/added_buffers.h"
#include "model/kernel/untimed_parts.h"
#include "model/reports/explanation_text.h"
#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace lw {
namespace {

Json contributionToJson(const std::optional<StepContribution>& contribution) {
    if (!contribution)
        return nullptr;
    constexpr std::array kindNames{"measured",
                                   "within_noise",
                                   "lower_bound",
                                   "needed_by_later_step",
                                   "needed_for_legality",
                                   "defines_results",
                                   "no_effect",
                                   "failed"};
    Json json{{"kind", kindNames.at(std::to_underlying(contribution->kind))},
              {"text", describeContribution(*contribution).sentence}};
    if (contribution->isTimed())
        json.update({{"seconds_with", contribution->secondsWithStep},
                     {"seconds_without", contribution->secondsWithoutStep},
                     {"noise_seconds", contribution->noiseSeconds}});
    return json;
}

Json statementLabelsToJson(const Explanation& explanation,
                           const std::set<std::size_t>& statements) {
    Json labels = Json::array();
    for (const std::size_t statement : statements)
        labels.push_back(explanation.variant.kernel->statements[statement].label);
    return labels;
}

/// A nest's `steps` include those that it shares with other nests.
Json groupToJson(const Explanation& explanation, const StepGroup& group, bool isNest) {
    constexpr std::array purposeNames{"scratch_array", "private_copy", "pack", "partial_results"};
    Json json{{"statements", statementLabelsToJson(explanation, group.statements)},
              {"steps", Json::array()},
              {"summary", group.summary},
              {"added_memory", Json::array()}};
    for (std::size_t index = 0; index < explanation.steps.size(); ++index)
        if (isNest ? std::ranges::any_of(explanation.steps[index].scope.statements,
                                         [&](std::size_t statement) {
                                             return group.statements.contains(statement);
                                         })
                   : std::ranges::contains(group.stepIndices, index))
            json["steps"].push_back(explanation.steps[index].text);
    for (const TemporaryBuffer& buffer : group.addedBuffers)
        json["added_memory"].push_back(
            {{"name", buffer.name},
             {"purpose", purposeNames.at(std::to_underlying(buffer.purpose))},
             {"bytes", static_cast<long>(buffer.bytes)},
             {"per_thread", buffer.isPerThread}});
    if (isNest)
        json.update(
            {{"seconds", group.times ? Json(group.times->current.seconds) : Json()},
             {"baseline_seconds", group.times ? Json(group.times->original.seconds) : Json()}});
    return json;
}

Json profileToJson(const TimeProfile& profile) {
    constexpr std::array sourceNames{"timed_code", "model", "subsampled_model"};
    return {{"setup_seconds", profile.setupFraction * profile.totalSeconds},
            {"unattributed_seconds", profile.unattributedFraction * profile.totalSeconds},
            {"samples", profile.sampleCount},
            {"sampled", sourceNames.at(std::to_underlying(profile.source))}};
}

Json nodeTimesToJson(const Variant& variant, const Explanation::Profiles& profiles) {
    const std::vector<ScheduleNode> nodes = getScheduleNodes(variant.schedule);
    Json json = Json::array();
    for (std::size_t index = 0;
         const NodeTime& time : computeNodeTimes(variant, profiles.current, profiles.original))
        json.push_back(
            {{"node", formatNodeReference(variant, nodes[index++])},
             {"seconds", time.current.seconds},
             {"baseline_seconds", time.original ? Json(time.original->seconds) : Json()}});
    return json;
}

Json explanationToJson(const Explanation& explanation) {
    Json json{{"nests", Json::array()},
              {"shared", groupToJson(explanation, explanation.sharedGroup, false)},
              {"step_details", Json::array()}};
    for (const StepGroup& nest : explanation.nests)
        json["nests"].push_back(groupToJson(explanation, nest, true));
    for (const ExplainedStep& step : explanation.steps)
        json["step_details"].push_back(
            {{"step", step.text},
             {"description", step.description},
             {"statements", statementLabelsToJson(explanation, step.scope.statements)},
             {"contribution", contributionToJson(step.contribution)}});
    if (const std::optional<Explanation::Profiles>& profiles = explanation.profiles)
        json.update({{"nodes", nodeTimesToJson(explanation.variant, *profiles)},
                     {"profile", profileToJson(profiles->current)},
                     {"baseline_profile", profileToJson(profiles->original)}});
    return json;
}

void measureStepContributions(Explanation& explanation, const StepReplay& replay,
                              Measurer& measurer, const RunOptions& runOptions,
                              InputGenerator generator) {
    for (std::size_t index = 0; index < explanation.steps.size(); ++index) {
        printNote(
            fmt::format("Timing without step {} of {}…", index + 1, explanation.steps.size()));
        explanation.steps[index].contribution =
            measurer.measureContribution(replay, index, runOptions, generator);
    }
}

Reply explainSchedule(const Invocation& invocation) {
    const Variant& variant = invocation.getVariant();
    Reply reply = checkSchedule(invocation);
    const bool canRun =
        reply.status == ExitStatus::Success && findRunBlocker(*variant.kernel).empty();
    const StepReplay replay = replaySteps(invocation.session.history.getCurrentExploration());
    const RunOptions runOptions = canRun ? makeRunOptions(invocation) : RunOptions();
    Explanation explanation =
        explainSteps(replay, canRun ? findAddedBuffers(variant, runOptions.parameters)
                                    : std::vector<TemporaryBuffer>());
    Measurer measurer;
    Measurement measurement;
    if (canRun) {
        printNote("Timing…");
        measurement = measurer.measureVariant(variant, runOptions);
    } else if (reply.status == ExitStatus::Success) {
        reply.text += findRunBlocker(*variant.kernel) + ".\n";
        reply.status = ExitStatus::Undecided;
    }
    if (canProfile(measurement)) {
        const VariantProfile profile = measurer.profileVariant(variant, runOptions, measurement);
        assignTimes(explanation, {profile.original, profile.current});
        if (invocation.options.measuresContributions)
            measureStepContributions(explanation, replay, measurer, runOptions, profile.generator);
    }
    reply = withMeasurement(std::move(reply), invocation, measurement);
    reply.text += '\n' + formatExplanation(explanation);
    reply.json.update(explanationToJson(explanation));
    return reply;
}

} // namespace

Reply runExplainCommand(const Invocation& invocation) {
    return withFileContext(invocation.options.inputPath,
                           [&] { return explainSchedule(invocation); });
}

} // namespace lw
