#include "model/reports/explanation.h"

#include "model/analysis/synthetic_bodies.h"
#include "model/kernel/body_text.h"
#include "model/kernel/untimed_parts.h"
#include "model/polyhedral/isl_context.h"
#include "model/reports/step_description.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

/// Top-level nodes that have parts of one statement are merged, because the original has only one
/// time for that statement.
std::vector<StepGroup> createNestGroups(const Schedule& schedule) {
    std::vector<StepGroup> groups;
    for (const ScheduleNode node : getTopLevelNodes(schedule)) {
        StepGroup group{getStatements(schedule, node), {node}};
        std::erase_if(groups, [&](const StepGroup& other) {
            if (std::ranges::none_of(other.statements, [&](std::size_t statement) {
                    return group.statements.contains(statement);
                }))
                return false;
            group.statements.insert_range(other.statements);
            group.nodes.append_range(other.nodes);
            return true;
        });
        std::ranges::sort(group.nodes, {}, &ScheduleNode::begin);
        groups.push_back(std::move(group));
    }
    std::ranges::sort(groups, {}, [](const StepGroup& group) { return group.nodes.front().begin; });
    return groups;
}

StepGroup& findOwningGroup(Explanation& explanation, const std::set<std::size_t>& statements) {
    const auto nest = std::ranges::find_if(explanation.nests, [&](const StepGroup& group) {
        return std::ranges::includes(group.statements, statements);
    });
    if (nest != explanation.nests.end())
        return *nest;
    explanation.sharedGroup.statements.insert_range(statements);
    return explanation.sharedGroup;
}

std::vector<ExplainedStatement> explainStatements(const Kernel& kernel) {
    return withBudget(analysisBudget, "printing the statements", [&] {
        std::vector<ExplainedStatement> statements;
        statements.reserve(kernel.statements.size());
        for (const Statement& statement : kernel.statements)
            statements.push_back(
                {!statement.unsupportedReason.empty()
                     ? "(not lifted, not timed)"
                     : joinStrings(
                           formatBodyLines(kernel, statement, getEffectiveBody(kernel, statement)),
                           " ")});
        return statements;
    });
}

} // namespace

Explanation explainSteps(const StepReplay& replay,
                         const std::vector<TemporaryBuffer>& addedBuffers) {
    const Variant& variant = replay.variants.back();
    Explanation explanation{.variant = variant,
                            .statements = explainStatements(*getSourceKernel(variant.kernel)),
                            .nests = createNestGroups(variant.schedule)};
    std::vector<Step> steps;
    steps.reserve(replay.steps.size());
    for (std::size_t index = 0; index < replay.steps.size(); ++index) {
        const Step& step = steps.emplace_back(parseStep(replay.steps[index]));
        explanation.steps.push_back({replay.steps[index], describeStepEffect(step),
                                     findStepScope(step, replay.variants[index],
                                                   replay.variants[index + 1], variant.schedule)});
        findOwningGroup(explanation, explanation.steps.back().scope.statements)
            .stepIndices.push_back(index);
    }
    for (const TemporaryBuffer& buffer : addedBuffers)
        findOwningGroup(explanation, buffer.statements).addedBuffers.push_back(buffer);

    const auto summarizeGroup = [&](StepGroup& group) {
        std::vector<Step> groupSteps;
        groupSteps.reserve(group.stepIndices.size());
        for (const std::size_t index : group.stepIndices)
            groupSteps.push_back(steps[index]);
        group.summary = summarizeSteps(groupSteps);
    };
    summarizeGroup(explanation.sharedGroup);
    for (StepGroup& nest : explanation.nests) {
        summarizeGroup(nest);
        nest.mainStatement = std::ranges::max(nest.statements, {}, [&](std::size_t statement) {
            return variant.kernel->statements[statement].iterators.size();
        });
    }
    return explanation;
}

void assignTimes(Explanation& explanation, const Explanation::Profiles& profiles) {
    const std::vector<double> originalFractions = computeStatementFractions(
        profiles.original, makeBaselineVariant(getSourceKernel(explanation.variant.kernel)));
    const std::vector<double> currentFractions =
        computeStatementFractions(profiles.current, explanation.variant);
    const std::set<std::size_t> omittedStatements =
        findOmittedStatements(*explanation.variant.kernel);
    const auto compareTimes =
        [&](const std::set<std::size_t>& statements) -> std::optional<TimeComparison> {
        if (std::ranges::includes(omittedStatements, statements))
            return std::nullopt;
        double originalFraction = 0;
        double currentFraction = 0;
        for (const std::size_t statement : statements) {
            originalFraction += originalFractions[statement];
            currentFraction += currentFractions[statement];
        }
        return TimeComparison{estimateTime(profiles.original, originalFraction),
                              estimateTime(profiles.current, currentFraction)};
    };
    for (std::size_t statement = 0; statement < explanation.statements.size(); ++statement)
        explanation.statements[statement].times = compareTimes({statement});
    for (StepGroup& nest : explanation.nests) {
        nest.times = compareTimes(nest.statements);
        nest.mainStatement = std::ranges::max(nest.statements, {}, [&](std::size_t statement) {
            return originalFractions[statement];
        });
    }
    std::ranges::stable_sort(explanation.nests, std::greater<>(), [](const StepGroup& nest) {
        const TimeComparison times = nest.times.value_or(TimeComparison());
        return std::pair(times.original.seconds, times.current.seconds);
    });
    explanation.profiles = profiles;
}

std::vector<std::size_t> listStepsByNest(const Explanation& explanation) {
    std::vector<std::size_t> stepIndices;
    for (const StepGroup& nest : explanation.nests)
        stepIndices.append_range(nest.stepIndices);
    stepIndices.append_range(explanation.sharedGroup.stepIndices);
    return stepIndices;
}

std::vector<std::size_t> listHotStatements(const Explanation& explanation, const StepGroup& group) {
    constexpr double minFraction = 0.03;
    constexpr std::size_t maxStatementCount = 6;
    if (group.statements.size() < 2 || !group.times)
        return {};
    const auto getTimes = [&](std::size_t statement) {
        return explanation.statements[statement].times.value_or(TimeComparison());
    };
    std::vector<std::size_t> statements(std::from_range, group.statements);
    std::erase_if(statements, [&](std::size_t statement) {
        const TimeComparison times = getTimes(statement);
        return std::max(times.original.fraction, times.current.fraction) < minFraction;
    });
    std::ranges::stable_sort(statements, std::greater<>(), [&](std::size_t statement) {
        return getTimes(statement).original.fraction;
    });
    statements.resize(std::min(statements.size(), maxStatementCount));
    return statements;
}

} // namespace lw
