#include "model/steps/perfect_nest.h"

#include <algorithm>
#include <ranges>

namespace lw {

std::size_t computeNestDepth(const Schedule& schedule, ScheduleNode node) {
    std::size_t depth = 0;
    for (std::size_t index = node.begin; index < node.end; ++index)
        depth = std::max(depth, schedule.scheduledStatements[index].loopDimensions.size());
    return depth;
}

/// Merges the children of `loop` into the deepest one, and then the children of that.
void mergeIntoPerfectNest(const PerfectNestEditor& editor, ScheduleNode loop,
                          std::size_t innermostDepth) {
    const Variant& variant = editor.variant;
    if (loop.depth >= innermostDepth || isInnermost(variant.schedule, loop))
        return;
    std::vector<ScheduleNode> children = getChildren(variant.schedule, loop);
    for (const ScheduleNode child : children)
        if (children.size() > 1 && isLoop(variant.schedule, child))
            mergeIntoPerfectNest(editor, child, innermostDepth);
    const auto getDepth = [&](ScheduleNode node) {
        return computeNestDepth(variant.schedule, node);
    };
    for (; children.size() > 1; children = getChildren(variant.schedule, loop)) {
        const auto deepestChild = std::ranges::max_element(children, {}, getDepth);
        const ScheduleNode adjacentChild =
            deepestChild + 1 == children.end() ? deepestChild[-1] : deepestChild[1];
        const std::string targetReference = formatLoopReference(
            variant, editor.selectMainStatement(*deepestChild), deepestChild->depth);
        const std::string adjacentReference = formatNodeReference(variant, adjacentChild);
        editor.appendStep(getDepth(adjacentChild) == getDepth(*deepestChild)
                              ? Step{"fuse", {targetReference, adjacentReference}}
                              : Step{"sink", {adjacentReference, targetReference}});
    }
    mergeIntoPerfectNest(editor, children.front(), innermostDepth);
}

std::vector<Step> findPerfectNestSteps(Variant variant, ScheduleNode loop,
                                       std::size_t innermostDepth) {
    std::vector<Step> steps;
    const auto appendStep = [&](const Step& step) {
        variant = applyStep(variant, step);
        steps.push_back(step);
    };
    const auto countIterators = [&](std::size_t index) {
        return variant.kernel->statements[variant.schedule.scheduledStatements[index].statement]
            .iterators.size();
    };
    const auto selectMainStatement = [&](ScheduleNode node) {
        return std::ranges::max(std::views::iota(node.begin, node.end), {}, countIterators);
    };
    mergeIntoPerfectNest({variant, appendStep, selectMainStatement}, loop, innermostDepth);
    return steps;
}

} // namespace lw
