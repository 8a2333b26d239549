#include "model/reports/sample_steps.h"

#include "model/reports/sample_arrows.h"
#include "model/steps/loop_moves.h"
#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

ScriptOutcome evaluateScript(const Variant& variant, const SampleWindow* window,
                             const std::string& script) {
    try {
        const Variant result = applyScript(variant, script);
        const Verdict verdict = checkLegality(result, 1);
        ScriptOutcome outcome{verdict.legality, describeVerdict(*result.kernel, verdict)};
        if (window != nullptr && verdict.legality != Legality::Legal)
            outcome.violatedArrows = withBudget(analysisBudget, "drawing the iterations", [&] {
                return ArrowFinder(*window, *result.kernel).findViolatedArrows(result);
            });
        return outcome;
    } catch (const LimitExceeded& error) {
        return {Legality::Unknown, error.what()};
    } catch (const InputError& error) {
        return {std::nullopt, error.what()};
    }
}

} // namespace

std::vector<std::string> listAxisSteps(const IterationSample& sample,
                                       std::size_t scheduledStatement) {
    const Variant& variant = sample.variant;
    std::set<std::size_t> depths;
    for (const std::optional<std::size_t>& depth :
         sample.currentLayout.axisDepths.at(scheduledStatement))
        if (depth)
            depths.insert(*depth);
    if (depths.empty())
        return {};
    const auto formatLoop = [&](std::size_t depth) {
        return formatLoopReference(variant, scheduledStatement, depth);
    };
    const std::string outerLoop = formatLoop(*depths.begin());
    const std::string innerLoop = formatLoop(*depths.rbegin());
    std::vector<std::string> steps;
    if (depths.size() > 1) {
        steps.push_back(fmt::format("reorder {} {}", innerLoop, outerLoop));
        steps.push_back(fmt::format("skew {} {} 1", innerLoop, outerLoop));
    }
    std::string tileStep = "tile";
    for (const std::size_t depth : depths) {
        tileStep += fmt::format(" {}=32", formatLoop(depth));
        steps.push_back("reverse " + formatLoop(depth));
        const ScheduleNode loop = getEnclosingLoop(variant.schedule, scheduledStatement, depth);
        for (const LoopMove& move : findLoopMoves(variant, loop))
            if (move.kind == LoopMove::Kind::Fuse)
                steps.push_back(move.step);
        if (getChildren(variant.schedule, loop).size() > 1)
            steps.push_back("distribute " + formatLoop(depth));
    }
    steps.insert(steps.end(), {tileStep, "parallel " + outerLoop, "vectorize " + innerLoop});
    if (depths.size() > 1)
        steps.push_back(fmt::format("jam {} 4", outerLoop));
    return steps;
}

ScriptOutcome checkScript(const Variant& variant, const std::string& script) {
    return evaluateScript(variant, nullptr, script);
}

ScriptOutcome previewScript(const Variant& variant, const SampleWindow& window,
                            const std::string& script) {
    return evaluateScript(variant, &window, script);
}

} // namespace lw
