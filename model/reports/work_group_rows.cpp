#include "model/reports/work_group_rows.h"

#include "model/kernel/work_groups.h"
#include "model/polyhedral/isl_tools.h"

#include <algorithm>

namespace lw {
namespace {

/// Returns the iterators that the loop's schedule function depends on.
std::vector<std::size_t> findInvolvedIterators(const LoopDimension& loopDimension,
                                               const Statement& statement) {
    std::vector<std::size_t> involvedIterators;
    for (std::size_t index = 0; index < statement.iterators.size(); ++index)
        if (involvesCoordinate(*loopDimension.scheduleFunction, index))
            involvedIterators.push_back(index);
    return involvedIterators;
}

std::string getWorkGroupRole(const LoopDimension& loopDimension, const Statement& statement) {
    const std::vector<std::size_t> involvedIterators =
        findInvolvedIterators(loopDimension, statement);
    for (const std::string_view sourceLocation : {workGroupSourceLocation, workItemSourceLocation})
        if (!involvedIterators.empty() &&
            std::ranges::all_of(involvedIterators, [&](std::size_t index) {
                return statement.iteratorSourceLocations[index] == sourceLocation;
            }))
            return std::string(sourceLocation);
    return "";
}

void addBarrier(std::vector<OutlineRow>& rows, const Variant& variant, const Barrier& barrier) {
    const std::vector<ScheduledStatement>& scheduledStatements =
        variant.schedule.scheduledStatements;
    std::optional<std::size_t> adjacentIndex;
    for (std::size_t index = 0; index < scheduledStatements.size(); ++index)
        if (scheduledStatements[index].statement == barrier.adjacentStatement &&
            !(adjacentIndex && barrier.isBefore))
            adjacentIndex = index;
    if (!adjacentIndex)
        return;
    const Statement& statement = variant.kernel->statements[barrier.adjacentStatement];
    const std::vector<LoopDimension>& loopDimensions =
        scheduledStatements[*adjacentIndex].loopDimensions;
    const auto enclosesBarrier = [&](const LoopDimension& loopDimension) {
        return std::ranges::all_of(findInvolvedIterators(loopDimension, statement),
                                   [&](std::size_t index) { return index < barrier.depth; });
    };
    const std::size_t depth =
        std::ranges::find_if_not(loopDimensions, enclosesBarrier) - loopDimensions.begin();
    const std::size_t nextIndex = barrier.isBefore ? *adjacentIndex : *adjacentIndex + 1;
    if (std::any_of(loopDimensions.begin() + static_cast<long>(depth), loopDimensions.end(),
                    enclosesBarrier) ||
        (nextIndex < scheduledStatements.size() &&
         scheduledStatements[nextIndex].sharedDepth > depth))
        return;
    const auto row = std::ranges::find_if(rows, [&](const OutlineRow& candidate) {
        return candidate.node.begin == *adjacentIndex &&
               (barrier.isBefore ? candidate.node.depth == depth : !candidate.isLoop);
    });
    if (row != rows.end())
        row->barriers.push_back({depth, barrier.text, barrier.isBefore});
}

} // namespace

void annotateWorkGroupRows(std::vector<OutlineRow>& rows, const Variant& variant) {
    for (OutlineRow& row : rows)
        if (row.isLoop)
            row.workGroupRole = getWorkGroupRole(getLoopDimension(variant.schedule, row.node),
                                                 variant.kernel->statements[row.statement]);
    for (const Barrier& barrier : variant.kernel->workGroups->barriers)
        addBarrier(rows, variant, barrier);
}

} // namespace lw
