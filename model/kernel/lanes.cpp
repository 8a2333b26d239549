#include "model/kernel/lanes.h"

#include "model/kernel/schedule_export.h"

#include <algorithm>

namespace lw {
namespace {

enum class LaneKind : std::uint8_t { Vector, Jammed, Unrolled };

void splitIntoLanes(Schedule& schedule, ScheduleNode loop, long width, LaneKind kind) {
    const bool isVector = kind == LaneKind::Vector;
    const std::string name = makeUniqueLoopName(
        schedule, loop, getLoopDimension(schedule, loop).name + (isVector ? "_v" : "_u"), "_");
    // Lanes are consecutive iterations, even if the induction variable has a stride.
    const isl::val stride =
        computeInductionVariableValues(schedule, loop).stride(static_cast<int>(loop.depth));
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        std::vector<LoopDimension>& loopDimensions = scheduledStatement.loopDimensions;
        LoopDimension originalDimension = loopDimensions[loop.depth];
        if (stride.gt(1))
            originalDimension.scheduleFunction =
                (*originalDimension.scheduleFunction).scale_down(stride).floor();
        const LoopDimension laneDimension{.name = originalDimension.name,
                                          .scheduleFunction = originalDimension.scheduleFunction,
                                          .annotations = {.vectorWidth = isVector ? width : 0},
                                          .isUnrolled = !isVector,
                                          .laneCount = width};
        const LoopAnnotations stripAnnotations =
            isVector ? LoopAnnotations{originalDimension.annotations.isParallel, 0,
                                       originalDimension.annotations.unrollFactor,
                                       originalDimension.annotations.isJammed}
                     : LoopAnnotations{originalDimension.annotations.isParallel};
        loopDimensions[loop.depth] = {
            name, (*originalDimension.scheduleFunction).scale_down(width).floor(), stripAnnotations,
            width, originalDimension.scheduleFunction};
        loopDimensions[loop.depth].packs = std::move(originalDimension.packs);
        if (kind == LaneKind::Unrolled) {
            loopDimensions.insert(loopDimensions.begin() + static_cast<long>(loop.depth) + 1,
                                  laneDimension);
            scheduledStatement.sharedDepth += index > loop.begin ? 1 : 0;
        } else { // Vector lanes stay innermost.
            loopDimensions.insert(loopDimensions.end() -
                                      (loopDimensions.back().annotations.vectorWidth > 0 ? 1 : 0),
                                  laneDimension);
        }
    }
}

/// A plain innermost loop can be analysed without strip-mining, wherever its strips will start.
bool needsVectorStrips(const Schedule& schedule, ScheduleNode loop) {
    const LoopAnnotations annotations = getLoopDimension(schedule, loop).annotations;
    const auto isJammed = [](const LoopDimension& loopDimension) {
        return loopDimension.annotations.isJammed;
    };
    return annotations.vectorWidth > 0 &&
           (!isInnermost(schedule, loop) || annotations.unrollFactor > 0 ||
            std::ranges::any_of(schedule.scheduledStatements[loop.begin].loopDimensions, isJammed));
}

Schedule expandLaneLoops(Schedule schedule, bool shouldStripMineAll) {
    // Appending loop dimensions keeps every node valid; inserting them keeps only earlier nodes
    // valid.
    std::vector<ScheduleNode> loops = getLoops(schedule);
    for (const ScheduleNode loop : loops)
        if (shouldStripMineAll ? getLoopDimension(schedule, loop).annotations.vectorWidth > 0
                               : needsVectorStrips(schedule, loop))
            splitIntoLanes(schedule, loop, getLoopDimension(schedule, loop).annotations.vectorWidth,
                           LaneKind::Vector);
    for (const ScheduleNode loop : loops)
        if (const LoopAnnotations annotations = getLoopDimension(schedule, loop).annotations;
            annotations.isJammed)
            splitIntoLanes(schedule, loop, annotations.unrollFactor, LaneKind::Jammed);
    std::ranges::reverse(loops);
    for (const ScheduleNode loop : loops)
        if (const long factor = getLoopDimension(schedule, loop).annotations.unrollFactor;
            factor > 0)
            splitIntoLanes(schedule, loop, factor, LaneKind::Unrolled);
    return schedule;
}

} // namespace

Schedule expandLanes(Schedule schedule) {
    return expandLaneLoops(std::move(schedule), false);
}

Schedule expandAllLanes(Schedule schedule) {
    return expandLaneLoops(std::move(schedule), true);
}

} // namespace lw
