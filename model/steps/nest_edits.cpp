#include "model/steps/nest_edits.h"

#include "model/kernel/loop_names.h"
#include "model/polyhedral/isl_tools.h"
#include "model/support/errors.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace lw {

void distributeBefore(Schedule& schedule, std::size_t scheduledStatement, std::size_t depth) {
    if (scheduledStatement < schedule.scheduledStatements.size())
        schedule.scheduledStatements[scheduledStatement].sharedDepth =
            std::min(schedule.scheduledStatements[scheduledStatement].sharedDepth, depth);
}

void permuteLoops(Schedule& schedule, std::size_t scheduledStatement,
                  const std::vector<std::size_t>& permutation) {
    // Adjacent interchanges, from the outside in, distribute no loop unnecessarily.
    std::vector<std::size_t> currentOrder = makeIdentityPermutation(permutation.size());
    for (std::size_t targetDepth = 0; targetDepth < permutation.size(); ++targetDepth)
        for (std::size_t depth =
                 std::ranges::find(currentOrder, permutation[targetDepth]) - currentOrder.begin();
             depth > targetDepth; --depth) {
            const ScheduleNode innerLoop = getEnclosingLoop(schedule, scheduledStatement, depth);
            distributeBefore(schedule, innerLoop.begin, depth - 1);
            distributeBefore(schedule, innerLoop.end, depth - 1);
            for (std::size_t index = innerLoop.begin; index < innerLoop.end; ++index)
                std::swap(schedule.scheduledStatements[index].loopDimensions[depth],
                          schedule.scheduledStatements[index].loopDimensions[depth - 1]);
            std::swap(currentOrder[depth], currentOrder[depth - 1]);
        }
}

void stripMine(Schedule& schedule, ScheduleNode loop, long size) {
    const std::string name = makeUniqueLoopName(
        schedule, loop, stripTileSuffix(getLoopDimension(schedule, loop).name) + "_t", "t");
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        LoopDimension& pointDimension = scheduledStatement.loopDimensions[loop.depth];
        // The strip loop becomes the parallel one, which gives each thread the most work.
        const LoopDimension stripDimension{
            name,
            (*pointDimension.scheduleFunction).scale_down(size).floor(),
            {.isParallel = pointDimension.annotations.isParallel}};
        pointDimension.annotations.isParallel = false;
        scheduledStatement.loopDimensions.insert(scheduledStatement.loopDimensions.begin() +
                                                     static_cast<long>(loop.depth),
                                                 stripDimension);
        scheduledStatement.sharedDepth += index > loop.begin ? 1 : 0;
    }
}

void replaceNode(Schedule& schedule, ScheduleNode node,
                 std::vector<ScheduledStatement> replacement) {
    std::vector<ScheduledStatement>& scheduledStatements = schedule.scheduledStatements;
    replacement.front().sharedDepth = scheduledStatements[node.begin].sharedDepth;
    scheduledStatements.insert(
        scheduledStatements.erase(scheduledStatements.begin() + static_cast<long>(node.begin),
                                  scheduledStatements.begin() + static_cast<long>(node.end)),
        replacement.begin(), replacement.end());
}

void splitLoop(Schedule& schedule, ScheduleNode loop,
               const std::function<Set(const ScheduledStatement&)>& getFirstInstances) {
    std::vector<ScheduledStatement> replacement;
    for (const bool isFirst : {true, false}) {
        std::optional<std::size_t> previousIndex;
        for (std::size_t index = loop.begin; index < loop.end; ++index) {
            ScheduledStatement scheduledStatement = schedule.scheduledStatements[index];
            const isl::set allInstances = *scheduledStatement.instances;
            const isl::set selectedInstances =
                isFirst ? allInstances.intersect(*getFirstInstances(scheduledStatement))
                        : allInstances.subtract(*getFirstInstances(scheduledStatement));
            // A statement with an empty domain must still be scheduled once.
            if (selectedInstances.is_empty() && !(isFirst && allInstances.is_empty()))
                continue;
            if (!allInstances.is_subset(selectedInstances))
                scheduledStatement.instances = selectedInstances.coalesce();
            scheduledStatement.sharedDepth =
                previousIndex ? getCommonDepth(schedule, *previousIndex, index) : loop.depth;
            replacement.push_back(std::move(scheduledStatement));
            previousIndex = index;
        }
        if (!previousIndex)
            throw InputError(std::string("no iteration comes ") + (isFirst ? "before" : "after") +
                             " that point");
    }
    replaceNode(schedule, loop, std::move(replacement));
}

std::vector<std::size_t> makeIdentityPermutation(std::size_t count) {
    std::vector<std::size_t> permutation(count);
    std::ranges::iota(permutation, 0);
    return permutation;
}

} // namespace lw
