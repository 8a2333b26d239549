// for t { for i: S0; for i: S1 }   =>
//     for t_t + i_t, for i_t (parallel), t, i + 2t { S0; S1 shifted by one row }
#include "codegen/search/recipes.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <set>

namespace lw {
namespace {

std::vector<long> listNearbyTileSizes(long size) {
    size = std::max(2L, size);
    return {size, std::max(2L, size / 2), size * 2, std::max(2L, size / 4), size * 4};
}

double computeBytesPerPoint(const CandidateBuilder& builder, ScheduleNode timeLoop) {
    std::set<std::size_t> arrays;
    for (std::size_t index = timeLoop.begin; index < timeLoop.end; ++index)
        for (const auto loopInfo = builder.getLoopInfo(index);
             const AccessStrideInfo& access : loopInfo->accesses)
            if (access.variesInLoop(loopInfo->extents.size() - 1))
                arrays.insert(access.array);
    return static_cast<double>(std::max(1L, std::ssize(arrays)) *
                               builder.getLoopInfo(timeLoop.begin)->elementBytes);
}

/// Returns tile sizes for the time loop and `tiledLoopCount` space loops, given that `rowCount`
/// iterations of the latter fit in the cache.
std::vector<long> computeTimeTileSizes(double rowCount, std::size_t tiledLoopCount,
                                       bool tilesInnermost) {
    std::vector<long> sizes(tiledLoopCount,
                            std::lround(std::exp2(std::round(
                                std::log2(rowCount) / static_cast<double>(tiledLoopCount)))));
    // The innermost loop stays long, so that it vectorizes well.
    if (tilesInnermost && tiledLoopCount == 2)
        sizes = {16, std::lround(std::exp2(std::floor(std::log2(rowCount / 16))))};
    sizes.insert(sizes.begin(), std::clamp(sizes.front(), 8L, 32L) /
                                    (tiledLoopCount == 2 && !tilesInnermost ? 2 : 1));
    return sizes;
}

/// Fully unrolls a short loop directly in the time loop, such as that over the two colours of a
/// red-black sweep, into statements of the row loop.
ScheduleNode unrollPhaseLoop(CandidateBuilder& builder, ScheduleNode timeLoop) {
    const std::size_t hottestStatement = builder.findHottestStatement(timeLoop);
    const long phaseCount = builder.getLoopInfo(hottestStatement)->extents[timeLoop.depth + 1];
    const std::size_t initialStatementCount = builder.getSchedule().scheduledStatements.size();
    builder.reorderLoops(hottestStatement,
                         {builder.getLoopName(hottestStatement, timeLoop.depth + 2),
                          builder.getLoopName(hottestStatement, timeLoop.depth + 1)});
    for (long phase = 1; phase < phaseCount; ++phase)
        builder.appendStep({"peel",
                            {builder.formatLoopReference(
                                resizeNode(builder, timeLoop, initialStatementCount).end - 1,
                                timeLoop.depth + 2)}});
    return resizeNode(builder, timeLoop, initialStatementCount);
}

/// Diamond tiling, which lets all tiles of a wavefront start concurrently. Leaves the tile loops of
/// the two diagonal directions outermost.
void applyDiamondTiling(CandidateBuilder& builder, ScheduleNode timeLoop, long size) {
    const std::size_t hottestStatement = builder.findHottestStatement(timeLoop);
    const std::string timeLoopName = builder.getLoopName(hottestStatement, timeLoop.depth);
    const std::string rowLoopName = builder.getLoopName(hottestStatement, timeLoop.depth + 1);
    std::vector<std::string> order;
    for (int direction = 0; direction < 2; ++direction) {
        builder.appendStep(
            {"reverse", {builder.formatLoopReference(hottestStatement, rowLoopName)}});
        alignWithTimeLoop(builder, timeLoop, builder.findLoopDepth(hottestStatement, rowLoopName));
        order.push_back(builder.stripMineLoop(hottestStatement, rowLoopName, size));
    }
    order.push_back(timeLoopName);
    builder.reorderLoops(hottestStatement, order);
}

bool hasPhaseLoop(const StatementLoopInfo& loopInfo, std::size_t timeDepth) {
    constexpr long maxPhaseCount = 4;
    return loopInfo.extents.size() > timeDepth + 2 && loopInfo.extents[timeDepth + 1] > 1 &&
           loopInfo.extents[timeDepth + 1] <= maxPhaseCount;
}

} // namespace

bool canTimeTile(const CandidateBuilder& builder, ScheduleNode loop) {
    // A stencil: each time step sweeps the same elements, and reads neighbours of those that it
    // writes.
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    const auto isTimeInvariant = [&](const AccessStrideInfo& access) {
        return !access.variesInLoop(loop.depth) ||
               !access.variesInLoop(loopInfo->extents.size() - 1);
    };
    const auto innerDepths = std::views::iota(loop.depth + 1, loopInfo->extents.size());
    return loopInfo->isReductionLoop(loop.depth) &&
           std::ranges::all_of(loopInfo->accesses, isTimeInvariant) && !innerDepths.empty() &&
           (!loopInfo->isReductionLoop(loop.depth + 1) || hasPhaseLoop(*loopInfo, loop.depth));
}

void applyTimeTiling(CandidateBuilder& builder, ScheduleNode loop) {
    const bool unrollsPhases =
        hasPhaseLoop(*builder.getLoopInfo(builder.findHottestStatement(loop)), loop.depth) &&
        isPerfectNest(builder.getSchedule(), loop);
    if (unrollsPhases)
        loop = unrollPhaseLoop(builder, loop);
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    const auto chooseOption = [&](const std::string& parameterName, std::vector<long> options) {
        return builder.chooseOption(hottestStatement, loop.depth, parameterName,
                                    std::move(options));
    };
    const std::size_t spaceLoopCount = loopInfo->extents.size() - loop.depth - 1;
    const double pointsInCache = static_cast<double>(builder.getMachine().l2CacheBytes) / 2 /
                                 computeBytesPerPoint(builder, loop);
    constexpr double minRowCount = 8;
    const bool canCacheRows =
        loopInfo->estimateIterationCount(loop.depth + 2) * minRowCount <= pointsInCache;
    const auto tiledLoopCount = static_cast<std::size_t>(
        spaceLoopCount == 1 || unrollsPhases
            ? 1
            : chooseOption("dimensions",
                           canCacheRows ? std::vector<long>{1, 2} : std::vector<long>{2, 1}));
    makePerfectNest(builder, loop, loop.depth + tiledLoopCount);
    if (getCommonDepth(builder.getSchedule(), loop.begin, loop.end - 1) <=
        loop.depth + tiledLoopCount)
        throw RecipeNotApplicable();

    const std::vector<long> sizes = computeTimeTileSizes(
        pointsInCache / loopInfo->estimateIterationCount(loop.depth + tiledLoopCount + 1),
        tiledLoopCount, tiledLoopCount == spaceLoopCount);
    if (tiledLoopCount == 1 && chooseOption("diamonds", {0, 1}) == 1) {
        applyDiamondTiling(builder, loop,
                           chooseOption("diagonal", listNearbyTileSizes(2 * sizes[1])));
    } else {
        Step tileStep{"tile", {}};
        for (std::size_t index = 0; index <= tiledLoopCount; ++index) {
            if (index > 0)
                alignWithTimeLoop(builder, loop, loop.depth + index);
            tileStep.arguments.emplace_back(
                LoopSize{builder.formatLoopReference(hottestStatement, loop.depth + index),
                         chooseOption(fmt::format("size{}of{}", index, tiledLoopCount),
                                      listNearbyTileSizes(sizes[index]))});
        }
        builder.appendStep(tileStep);
    }
    if (!builder.isLegal())
        return;
    if (shouldParallelize(builder, hottestStatement, loop.depth))
        builder.tryApply({"wavefront",
                          {builder.formatLoopReference(hottestStatement, loop.depth),
                           builder.formatLoopReference(hottestStatement, loop.depth + 1)}});
    applyRecipes(builder, {loop.begin, loop.end, loop.depth + tiledLoopCount + 2});
}

void applyWavefrontTiling(CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    if (!shouldParallelize(builder, hottestStatement, loop.depth) ||
        builder.canApplyStep(
            {"parallel", {builder.formatLoopReference(hottestStatement, loop.depth)}}))
        throw RecipeNotApplicable();
    Step tileStep{"tile", {}};
    for (const std::size_t depth : {loop.depth, loop.depth + 1}) {
        const long tileCount = (depth == loop.depth ? 16L : 4L) * builder.getMachine().threadCount;
        const auto size = static_cast<long>(
            std::bit_floor(static_cast<unsigned long>(loopInfo->extents[depth] / tileCount)));
        tileStep.arguments.emplace_back(LoopSize{
            builder.formatLoopReference(hottestStatement, depth),
            builder.chooseOption(hottestStatement, depth, "front", listNearbyTileSizes(size))});
    }
    builder.appendStep(tileStep);
    builder.appendStep({"wavefront",
                        {builder.formatLoopReference(hottestStatement, loop.depth),
                         builder.formatLoopReference(hottestStatement, loop.depth + 1)}});
    if (builder.isLegal())
        applyRecipes(builder, {loop.begin, loop.end, loop.depth + 2});
}

} // namespace lw
