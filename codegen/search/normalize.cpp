// Normalizes a nest, so that the search depends neither on how the kernel was written nor on
// earlier steps.
#include "codegen/search/recipes.h"

#include "codegen/search/independent_nests.h"
#include "model/analysis/ordering.h"
#include "model/steps/perfect_nest.h"
#include "model/steps/step.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

std::vector<ScheduleNode> collectLoopsInNode(const Schedule& schedule, ScheduleNode node) {
    std::vector<ScheduleNode> loops = getLoops(schedule);
    std::erase_if(loops, [&](ScheduleNode loop) {
        return loop.depth < node.depth || !node.contains(loop.begin);
    });
    return loops;
}

/// The arrays that every iteration of the loop overwrites, and that it also reads.
std::set<std::size_t> findTemporaryArrays(const CandidateBuilder& builder, ScheduleNode loop) {
    std::set<std::size_t> writtenArrays;
    std::set<std::size_t> readArrays;
    std::set<std::size_t> varyingArrays;
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        for (const auto loopInfo = builder.getLoopInfo(index);
             const AccessStrideInfo& access : loopInfo->accesses) {
            (access.isWrite ? writtenArrays : readArrays).insert(access.array);
            if (access.variesInLoop(loop.depth) || loopInfo->isTileLoop[loop.depth])
                varyingArrays.insert(access.array);
        }
    std::erase_if(writtenArrays, [&](std::size_t array) {
        return varyingArrays.contains(array) || !readArrays.contains(array);
    });
    return writtenArrays;
}

void privatizeTemporaries(CandidateBuilder& builder, ScheduleNode node) {
    for (const std::vector<ScheduleNode> loops = collectLoopsInNode(builder.getSchedule(), node);
         const ScheduleNode loop : loops | std::views::reverse) {
        if (loop.end - loop.begin == 1)
            continue;
        // Privatization is worth its memory only if it makes the loop parallel or distributable.
        const std::string loopReference = builder.formatLoopReference(loop.begin, loop.depth);
        const std::vector<Array> arrays = builder.getVariant().kernel->arrays;
        for (const bool includesArrays : {true, false})
            if (builder.tryApply([&] {
                    for (const std::size_t array : findTemporaryArrays(builder, loop))
                        if (includesArrays || arrays[array].sizes.empty())
                            builder.tryApply({"privatize", {arrays[array].label, loopReference}});
                    if (!builder.canApplyStep({"parallel", {loopReference}}) &&
                        (includesArrays || !builder.canApplyStep({"separate", {loopReference}})))
                        throw RecipeNotApplicable();
                }))
                break;
    }
}

/// Array expressions are lifted as one nest per operation. After fusion, their temporaries become
/// scalars.
void fuseOperations(CandidateBuilder& builder, ScheduleNode node) {
    for (std::size_t nextIndex = node.end - 1; nextIndex > node.begin; --nextIndex)
        if (const std::optional<std::size_t> array =
                findProducedTemporary(builder.getVariant(), nextIndex - 1)) {
            const std::size_t innermostDepth =
                builder.getSchedule().scheduledStatements[nextIndex].loopDimensions.size() - 1;
            const std::string loopReference =
                builder.formatLoopReference(nextIndex - 1, innermostDepth);
            const std::string label = builder.getVariant().kernel->arrays[*array].label;
            builder.tryApply([&] {
                builder.appendStep(
                    {"fuse",
                     {loopReference, builder.formatLoopReference(nextIndex, innermostDepth)}});
                builder.appendStep({"privatize", {label, loopReference}});
            });
        }
}

/// Finds an outer loop that indexes a read in the dimension that the loop at `depth` indexes in the
/// write, like k in `d[i][j] = ... d[i][k]`.
std::optional<std::size_t> findPivotLoop(const StatementLoopInfo& loopInfo, std::size_t depth) {
    for (const AccessStrideInfo& write : loopInfo.accesses)
        for (const AccessStrideInfo& read : loopInfo.accesses)
            for (std::size_t outerDepth = 0;
                 outerDepth < depth && write.isWrite && read.array == write.array; ++outerDepth)
                if (!write.variesInLoop(outerDepth) && !read.variesInLoop(depth) &&
                    write.findUnitStrideDimension(depth) &&
                    read.strides[outerDepth][write.findUnitStrideDimension(depth).value_or(0)] == 1)
                    return outerDepth;
    return std::nullopt;
}

/// Splits off the iteration at the pivot, which is the only one that the others depend on.
void splitAtPivot(CandidateBuilder& builder, ScheduleNode loop) {
    const std::optional<std::size_t> pivotDepth =
        findPivotLoop(*builder.getLoopInfo(loop.begin), loop.depth);
    if (!pivotDepth ||
        builder.canApplyStep({"parallel", {builder.formatLoopReference(loop.begin, loop.depth)}}))
        return;
    const std::string pivotName = builder.getLoopName(loop.begin, *pivotDepth);
    builder.tryApply([&] {
        builder.appendStep({"split",
                            {builder.formatLoopReference(loop.begin, loop.depth),
                             fmt::format("{} + 1", pivotName)}});
        builder.appendStep(
            {"split", {builder.formatLoopReference(loop.begin, loop.depth), pivotName}});
        if (!builder.canApplyStep(
                {"parallel", {builder.formatLoopReference(loop.begin, loop.depth)}}))
            throw RecipeNotApplicable();
    });
}

} // namespace

ScheduleNode normalizeNest(CandidateBuilder& builder, ScheduleNode node) {
    for (const ScheduleNode loop : collectLoopsInNode(builder.getSchedule(), node))
        builder.tryApply({"serial", {builder.formatLoopReference(loop.begin, loop.depth)}});
    fuseOperations(builder, node);
    privatizeTemporaries(builder, node);
    const std::size_t initialStatementCount = builder.getSchedule().scheduledStatements.size();
    for (const std::vector<ScheduleNode> loops = collectLoopsInNode(builder.getSchedule(), node);
         const ScheduleNode loop : loops | std::views::reverse)
        splitAtPivot(builder, getEnclosingLoop(builder.getSchedule(), loop.begin, loop.depth));
    return resizeNode(builder, node, initialStatementCount);
}

void makePerfectNest(CandidateBuilder& builder, ScheduleNode loop, std::size_t lastDepth) {
    mergeIntoPerfectNest(
        {.variant = builder.getVariant(),
         .appendStep = [&](const Step& step) { builder.appendStep(step); },
         .selectMainStatement =
             [&](ScheduleNode node) { return builder.findHottestStatement(node); }},
        loop, lastDepth);
}

} // namespace lw
