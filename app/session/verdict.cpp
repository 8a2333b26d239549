#include "app/session/verdict.h"

#include "model/steps/step.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {

std::vector<std::string> listProblems(const Kernel& kernel, const Verdict& verdict) {
    std::vector<std::string> problems;
    problems.reserve(verdict.violations.size() + 1);
    for (const ViolatedDependence& violation : verdict.violations)
        problems.push_back(describeViolation(kernel, violation));
    if (!verdict.unknownReason.empty())
        problems.push_back(replaceControlCharacters(verdict.unknownReason));
    return problems;
}

std::optional<BreakingStep> findBreakingStep(const History& history, const Verdict& verdict) {
    if (verdict.violations.empty() || isRace(verdict.violations.front()))
        return std::nullopt;
    const auto getDependence = [](const ViolatedDependence& violation) {
        return std::tuple(violation.source.statement, violation.target.statement, violation.array,
                          violation.kind);
    };
    const auto isViolated = [&](const Variant& variant) {
        return std::ranges::contains(checkLegality(variant).violations,
                                     getDependence(verdict.violations.front()), getDependence);
    };
    const std::size_t stepCount = getSteps(history.getCurrentExploration()).size();
    std::size_t number = stepCount;
    for (std::size_t node = history.getCurrentIndex(); node != 0;
         node = history.getNodes()[node].parent) {
        const History::Node& historyNode = history.getNodes()[node];
        const std::vector<std::string> steps = splitSteps(historyNode.exploration->edits.back());
        std::vector<Variant> inputs{history.getNodes()[historyNode.parent].exploration->variant};
        while (inputs.size() < steps.size())
            inputs.push_back(applyStep(inputs.back(), steps[inputs.size() - 1]));
        for (std::size_t index = steps.size(); index-- > 0; --number)
            if (!isViolated(inputs[index]))
                return BreakingStep{steps[index], number, stepCount, node};
    }
    return std::nullopt;
}

std::string describeBreakingStep(const BreakingStep& step) {
    return fmt::format("Step {} of {} breaks it: {}", step.number, step.stepCount,
                       quoteExcerpt(step.text));
}

std::vector<ProposedRepair> proposeRepairs(const History& history, const Verdict& verdict) {
    if (verdict.legality != Legality::Illegal)
        return {};
    const RepairPlan plan = planRepairs(history);
    std::vector<ProposedRepair> repairs;
    repairs.reserve(plan.repairs.size());
    for (const std::string& steps : plan.repairs)
        repairs.push_back({steps,
                           history.getNodes()[plan.firstIllegalNode].exploration->edits.back(),
                           plan.firstIllegalNode});
    return repairs;
}

std::string summarizeRepair(const std::string& script) {
    constexpr std::size_t maxScriptLength = 40;
    if (script.size() <= maxScriptLength)
        return script;
    const std::vector<Step> steps = parseScript(script);
    std::vector<std::string> groups;
    for (auto step = steps.begin(); step != steps.end(); ++step)
        if (std::ranges::find(steps, step->verb, &Step::verb) == step) {
            const auto count = std::ranges::count(steps, step->verb, &Step::verb);
            groups.push_back(count == 1 ? step->verb : fmt::format("{} × {}", count, step->verb));
        }
    return joinStrings(groups, ", ");
}

} // namespace lw
