#include "model/recovery/recovery.h"

#include "model/recovery/nest_builder.h"
#include "model/recovery/order_equivalence.h"
#include "model/recovery/simplification.h"
#include "model/steps/reschedule.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

/// Returns the smallest ranges of top-level nests of `target` that contain all parts of
/// `statements`, and all parts of any other statement in them.
std::vector<ScheduleNode> findRemainders(const Schedule& target,
                                         const std::set<std::size_t>& statements) {
    std::map<std::size_t, std::size_t> endByStatement;
    for (std::size_t index = 0; index < target.scheduledStatements.size(); ++index)
        endByStatement[target.scheduledStatements[index].statement] = index + 1;
    std::vector<ScheduleNode> remainders;
    ScheduleNode range;
    bool isRemainder = false;
    for (const ScheduleNode nest : getTopLevelNodes(target)) {
        for (const std::size_t statement : getStatements(target, nest)) {
            range.end = std::max({range.end, nest.end, endByStatement[statement]});
            isRemainder |= statements.contains(statement);
        }
        if (range.end > nest.end)
            continue;
        if (std::exchange(isRemainder, false))
            remainders.push_back(range);
        range.begin = range.end;
    }
    return remainders;
}

/// Returns a script that is proved to give the order of `target`, or nullopt. Each nest for which
/// an attempt fails gets a `schedule` step in the next.
std::optional<std::vector<Step>> constructScript(const Variant& start, const Schedule& target) {
    for (std::set<std::size_t> remainderStatements;;) {
        recovery::ScriptBuilder builder(start);
        std::set<std::size_t> failedStatements =
            recovery::buildNests(builder, target, findRemainders(target, remainderStatements));
        if (failedStatements.empty())
            failedStatements = recovery::findReorderedStatements(builder.getSchedule(), target);
        if (failedStatements.empty())
            return builder.getSteps();
        if (std::ranges::includes(remainderStatements, failedStatements))
            return std::nullopt;
        remainderStatements.merge(failedStatements);
    }
}

/// Runs `function`, whose results are optional, until it ends or a step, isl or the budget fails.
void runOptionalPhase(Budget budget, const std::function<void()>& function) {
    try {
        runWithinBudget(budget, "recovering steps", function);
    } catch (const DiagnosticError&) { // NOLINT(bugprone-empty-catch): the caller has a fallback
    } catch (const isl::exception&) {  // NOLINT(bugprone-empty-catch): likewise
    }
}

} // namespace

RecoveredSteps recoverSteps(const Variant& start, const Schedule& target) {
    if (computeSignature(start.schedule) == computeSignature(target))
        return {{}, true};
    std::optional<std::vector<Step>> steps;
    runOptionalPhase(analysisBudget, [&] { steps = constructScript(start, target); });
    if (!steps)
        return {{withBudget(analysisBudget, "recovering steps",
                            [&] { return formatScheduleStep(Variant{start.kernel, target}); })},
                false};

    constexpr Budget rewritingBudget{analysisBudget.maxOperations, std::chrono::seconds(10)};
    runOptionalPhase(rewritingBudget, [&] { recovery::shortenScript(start, *steps); });
    runOptionalPhase(rewritingBudget, [&] { recovery::postponeIllegalSteps(start, *steps); });
    return {formatSteps(*steps), !std::ranges::contains(*steps, "schedule", &Step::verb)};
}

} // namespace lw
