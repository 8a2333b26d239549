// for y: S0         for y_t (parallel), y { S0; S1 shifted, except for the tile's first rows }
// for y: S1    =>   for y_t (parallel), y: those first rows of S1
#include "codegen/search/recipes.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace lw {
namespace {

/// The large arrays whose subscripts vary in every long loop around the hottest statement of
/// `nest`.
std::set<std::size_t> findStreamedArrays(const CandidateBuilder& builder, ScheduleNode nest) {
    constexpr long maxShortTripCount = 32;
    const auto loopInfo = builder.getLoopInfo(builder.findHottestStatement(nest));
    std::set<std::size_t> arrays;
    if (loopInfo->estimateIterationCount() * static_cast<double>(loopInfo->elementBytes) <
        static_cast<double>(builder.getMachine().l2CacheBytes))
        return arrays;
    for (const AccessStrideInfo& access : loopInfo->accesses)
        if (std::ranges::all_of(std::views::iota(0UL, loopInfo->extents.size()),
                                [&](std::size_t depth) {
                                    return access.variesInLoop(depth) ||
                                           loopInfo->extents[depth] <= maxShortTripCount;
                                }))
            arrays.insert(access.array);
    return arrays;
}

void fuseAtDepth(CandidateBuilder& builder, ScheduleNode firstNest, std::size_t depth) {
    builder.appendStep({"fuse",
                        {builder.formatLoopReference(firstNest.begin, depth),
                         builder.formatLoopReference(firstNest.end, depth)}});
}

/// The rows of `secondNest` that depend on another tile's rows of `firstNest` run after all tiles.
void fuseInTiles(CandidateBuilder& builder, ScheduleNode firstNest, ScheduleNode secondNest,
                 long shift) {
    const long tileSize = builder.chooseOption(secondNest.begin, 0, "rows", {128, 32, 512});
    builder.stripMineLoop(firstNest.begin, std::string(builder.getLoopName(firstNest.begin, 0)),
                          tileSize);
    const std::string tileLoopName = builder.stripMineLoop(
        secondNest.begin, std::string(builder.getLoopName(secondNest.begin, 0)), tileSize);
    builder.appendStep({"split",
                        {builder.formatLoopReference(secondNest.begin, 1),
                         fmt::format("{} * {} + {}", tileSize, tileLoopName, 2 * shift)}});
    const std::size_t laterStatement =
        getEnclosingLoop(builder.getSchedule(), secondNest.begin, 1).end;
    if (laterStatement == getEnclosingLoop(builder.getSchedule(), secondNest.begin, 0).end)
        throw RecipeNotApplicable();
    builder.appendStep({"move",
                        {builder.formatLoopReference(secondNest.begin, 1), "after",
                         builder.formatLoopReference(laterStatement, 1)}});
    builder.appendStep({"distribute", {builder.formatLoopReference(secondNest.begin, 0)}});
    fuseAtDepth(builder, firstNest, 1);
}

void fuseRows(CandidateBuilder& builder, ScheduleNode firstNest, ScheduleNode secondNest) {
    const ScheduleNode nestPair{firstNest.begin, secondNest.end, 0};
    const std::size_t initialStatementCount = builder.getSchedule().scheduledStatements.size();
    CandidateBuilder trialBuilder = builder;
    fuseAtDepth(trialBuilder, firstNest, 0);
    const std::optional<std::vector<long>> shifts =
        computeLegalShifts(trialBuilder, nestPair, 0, 0);
    if (!shifts)
        throw RecipeNotApplicable();
    const long shift = std::ranges::max(*shifts);
    for (std::size_t index = secondNest.begin; shift > 0 && index < secondNest.end; ++index)
        builder.appendStep({"shift", {builder.formatLoopReference(index, 0), shift}});
    if (shift > 0 && shouldParallelize(builder, secondNest.begin, 0))
        fuseInTiles(builder, firstNest, secondNest, shift);
    else
        fuseAtDepth(builder, firstNest, 0);
    if (builder.isLegal())
        applyRecipes(builder, resizeNode(builder, nestPair, initialStatementCount));
}

} // namespace

bool sharesStreamedArray(const CandidateBuilder& builder, ScheduleNode firstNest,
                         ScheduleNode secondNest) {
    const auto isSingleLoop = [&](ScheduleNode node) {
        return isLoop(builder.getSchedule(), node) &&
               getEnclosingLoop(builder.getSchedule(), node.begin, 0) == node;
    };
    return firstNest.end == secondNest.begin && isSingleLoop(firstNest) &&
           isSingleLoop(secondNest) &&
           std::ranges::any_of(findStreamedArrays(builder, firstNest),
                               [secondArrays = findStreamedArrays(builder, secondNest)](
                                   std::size_t array) { return secondArrays.contains(array); });
}

void fuseNests(CandidateBuilder& builder, ScheduleNode nestPair) {
    const ScheduleNode firstNest = getEnclosingLoop(builder.getSchedule(), nestPair.begin, 0);
    const ScheduleNode secondNest{firstNest.end, nestPair.end, 0};
    if (firstNest.end == nestPair.end ||
        getEnclosingLoop(builder.getSchedule(), secondNest.begin, 0) != secondNest)
        throw RecipeNotApplicable();
    if (builder.chooseOption(secondNest.begin, 0, "by rows", {1, 0}) == 1 &&
        builder.tryApply([&] { fuseRows(builder, firstNest, secondNest); }))
        return;
    fuseAtDepth(builder, firstNest, 0);
    applyIslScheduler(builder, nestPair);
}

} // namespace lw
