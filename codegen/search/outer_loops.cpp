// Recipes that run several iterations of an outer loop at once.
#include "codegen/search/recipes.h"

#include <algorithm>

namespace lw {
namespace {

std::vector<ScheduleNode> collectInnermostLoops(const Schedule& schedule, ScheduleNode outerLoop) {
    std::vector<ScheduleNode> loops = getLoops(schedule);
    std::erase_if(loops, [&](ScheduleNode loop) {
        return loop.depth <= outerLoop.depth || !outerLoop.contains(loop.begin) ||
               !isInnermost(schedule, loop);
    });
    return loops;
}

/// Packs a transposed copy, per vector of iterations, of each array that is not contiguous across
/// lanes.
void packStridedArrays(CandidateBuilder& builder, ScheduleNode loop) {
    std::map<std::size_t, std::size_t> dimensions;
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        for (const auto loopInfo = builder.getLoopInfo(index);
             const AccessStrideInfo& access : loopInfo->accesses)
            if (const std::optional<std::size_t> dimension =
                    access.findUnitStrideDimension(loop.depth);
                dimension && !access.isContiguous(loop.depth))
                dimensions.emplace(access.array, *dimension);
    if (dimensions.empty() || builder.chooseOption(builder.findHottestStatement(loop), loop.depth,
                                                   "transpose", {0, 1}) == 0)
        return;
    for (const auto& [array, dimension] : dimensions)
        builder.tryApply({"pack",
                          {builder.getVariant().kernel->arrays[array].label,
                           builder.formatLoopReference(loop.begin, loop.depth), "transpose",
                           static_cast<long>(dimension)}});
}

} // namespace

void jamOuterLoop(CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    const std::string outerReference = builder.formatLoopReference(hottestStatement, loop.depth);
    const std::vector<ScheduleNode> innerLoops = collectInnermostLoops(builder.getSchedule(), loop);
    const bool isVectorizable = builder.canApplyStep(
        {"vectorize",
         {builder.formatLoopReference(hottestStatement,
                                      builder.getLoopInfo(hottestStatement)->extents.size() - 1),
          2}});
    const long factor = builder.chooseOption(hottestStatement, loop.depth, "copies",
                                             isVectorizable ? std::vector<long>{4, 2, 8}
                                                            : std::vector<long>{8, 12, 6, 4, 16});
    const Step jamStep{"jam", {outerReference, factor}};
    // After skewing, each copy lags behind the previous one.
    if (!builder.canApplyStep(jamStep) &&
        builder.getLoopInfo(hottestStatement)->extents.size() > loop.depth + 1)
        builder.appendStep(
            {"skew",
             {builder.formatLoopReference(hottestStatement, loop.depth + 1), outerReference,
              builder.chooseOption(hottestStatement, loop.depth, "lag", {2, 4, 1})}});
    builder.appendStep(jamStep);
    if (!builder.isLegal())
        return;
    for (const ScheduleNode innerLoop : innerLoops)
        tryVectorize(builder, builder.findHottestStatement(innerLoop), innerLoop.depth);
    tryParallelize(builder, hottestStatement, loop.depth);
}

void vectorizeOuterLoop(CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    const std::string outerReference = builder.formatLoopReference(hottestStatement, loop.depth);
    const long laneCount = computeLaneCount(builder, hottestStatement);
    const long width = builder.chooseOption(hottestStatement, loop.depth, "lanes",
                                            {laneCount, std::max(2L, laneCount / 2)});
    builder.appendStep({"vectorize", {outerReference, width}});
    if (!builder.isLegal())
        return;
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    const bool isContiguous =
        std::ranges::all_of(loopInfo->accesses, [&](const AccessStrideInfo& access) {
            return !access.variesInLoop(loop.depth) || access.isContiguous(loop.depth);
        });
    if (const long vectorCount = builder.chooseOption(hottestStatement, loop.depth, "vectors",
                                                      isContiguous ? std::vector<long>{4, 8, 2, 1}
                                                                   : std::vector<long>{1, 2, 4});
        vectorCount > 1)
        builder.tryApply({"jam", {outerReference, vectorCount}});
    packStridedArrays(builder, loop);
    tryParallelize(builder, hottestStatement, loop.depth);
}

} // namespace lw
