#include "views/common/selection.h"

#include <algorithm>

namespace lw {

Selection makeSelection(const Schedule& schedule, ScheduleNode node) {
    // Identify a loop by its deepest statement, so that the selection stays with the main nest when
    // the loop is distributed.
    const auto begin = schedule.scheduledStatements.begin();
    const auto deepestStatement = std::ranges::max_element(
        begin + static_cast<long>(node.begin), begin + static_cast<long>(node.end), {},
        [](const ScheduledStatement& scheduledStatement) {
            return scheduledStatement.loopDimensions.size();
        });
    const auto occurrenceIndex = static_cast<std::size_t>(std::ranges::count(
        begin, deepestStatement, deepestStatement->statement, &ScheduledStatement::statement));
    return {deepestStatement->statement, occurrenceIndex,
            node.depth < deepestStatement->loopDimensions.size()
                ? deepestStatement->loopDimensions[node.depth].name
                : ""};
}

Selection makeStatementSelection(const Schedule& schedule, std::size_t scheduledIndex) {
    return makeSelection(schedule,
                         {scheduledIndex, scheduledIndex + 1,
                          schedule.scheduledStatements[scheduledIndex].loopDimensions.size()});
}

std::optional<std::size_t> findSelectedStatement(const Schedule& schedule,
                                                 const Selection& selection) {
    std::optional<std::size_t> result;
    for (std::size_t index = 0, occurrenceIndex = 0; index < schedule.scheduledStatements.size() &&
                                                     occurrenceIndex <= selection.occurrenceIndex;
         ++index)
        if (schedule.scheduledStatements[index].statement == selection.statement) {
            result = index;
            ++occurrenceIndex;
        }
    return result;
}

std::optional<ScheduleNode> findSelectedNode(const Schedule& schedule, const Selection& selection) {
    const std::optional<std::size_t> scheduledIndex = findSelectedStatement(schedule, selection);
    if (!scheduledIndex)
        return std::nullopt;
    const std::vector<LoopDimension>& loopDimensions =
        schedule.scheduledStatements[*scheduledIndex].loopDimensions;
    return getEnclosingLoop(
        schedule, *scheduledIndex,
        std::ranges::find(loopDimensions, selection.loop, &LoopDimension::name) -
            loopDimensions.begin());
}

std::optional<ScheduleNode> findFocusLoop(const Schedule& schedule, const Selection& selection) {
    if (const std::optional<ScheduleNode> node = findSelectedNode(schedule, selection)) {
        if (isLoop(schedule, *node))
            return node;
        return node->depth == 0
                   ? std::nullopt
                   : std::optional(getEnclosingLoop(schedule, node->begin, node->depth - 1));
    }
    const std::vector<ScheduleNode> loops = getLoops(schedule);
    return loops.empty() ? std::nullopt
                         : std::optional(std::ranges::max(loops, {}, &ScheduleNode::depth));
}

} // namespace lw
