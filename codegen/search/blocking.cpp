// Recipes for a reduction whose terms are earlier results of the same nest. Each splits off the
// terms that are computed long before they are used, which other recipes can then reorder freely.
#include "codegen/search/recipes.h"

#include "model/steps/step.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw {

namespace {

/// The depth of the innermost reduction loop, or else of the innermost loop.
std::size_t findReductionDepth(const StatementLoopInfo& loopInfo, std::size_t outermostDepth) {
    for (std::size_t depth = loopInfo.extents.size(); depth-- > outermostDepth;)
        if (loopInfo.isReductionLoop(depth))
            return depth;
    return loopInfo.extents.size() - 1;
}

} // namespace

bool hasRecurrentReduction(const CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    const std::size_t reductionDepth = findReductionDepth(*loopInfo, loop.depth);
    const auto isWrittenInLoop = [&](const AccessStrideInfo& term) {
        return term.variesInLoop(reductionDepth) &&
               std::ranges::any_of(
                   std::views::iota(loop.begin, loop.end), [&](std::size_t statementIndex) {
                       return std::ranges::any_of(builder.getLoopInfo(statementIndex)->accesses,
                                                  [&](const AccessStrideInfo& access) {
                                                      return access.isWrite &&
                                                             access.array == term.array;
                                                  });
                   });
    };
    return loopInfo->isReductionLoop(reductionDepth) && !canTimeTile(builder, loop) &&
           std::ranges::any_of(loopInfo->accesses, isWrittenInLoop);
}

/// for i, j, k  =>  for k_t { the results within the block; its terms for all later results }
void blockReductionLoop(CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    const std::size_t innermostDepth = builder.getLoopInfo(hottestStatement)->extents.size() - 1;
    const long blockSize =
        builder.chooseOption(hottestStatement, loop.depth, "block", {64, 128, 96, 32});
    makePerfectNest(builder, loop, innermostDepth);
    const std::size_t reductionDepth =
        findReductionDepth(*builder.getLoopInfo(hottestStatement), loop.depth);
    std::vector<std::string> order{builder.getLoopName(hottestStatement, reductionDepth)};
    for (std::size_t depth = loop.depth; depth <= innermostDepth; ++depth)
        if (depth != reductionDepth)
            order.push_back(builder.getLoopName(hottestStatement, depth));
    builder.reorderLoops(hottestStatement, order);
    if (!builder.isLegal())
        return;
    builder.stripMineLoop(hottestStatement, order.front(), blockSize);
    const std::size_t initialStatementCount = builder.getSchedule().scheduledStatements.size();
    for (std::size_t depth = loop.depth + 2; depth <= innermostDepth + 1; ++depth) {
        const std::size_t lastLoopStatement =
            getEnclosingLoop(builder.getSchedule(),
                             resizeNode(builder, loop, initialStatementCount).end - 1, depth)
                .begin;
        builder.appendStep({"split",
                            {builder.formatLoopReference(lastLoopStatement, depth),
                             fmt::format("{0} * {1} + {0}", blockSize,
                                         builder.getLoopName(lastLoopStatement, loop.depth))}});
    }
    builder.appendStep({"separate", {builder.formatLoopReference(loop.begin, loop.depth + 1)}});
    applyRecipes(builder, resizeNode(builder, {loop.begin, loop.end, loop.depth + 1},
                                     initialStatementCount));
}

/// for i, k  =>  for i_t { the terms from before the block, for all its results; the rest }
void blockResultLoop(CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    if (builder.getLoopInfo(hottestStatement)->isReductionLoop(loop.depth))
        throw RecipeNotApplicable();
    const long blockSize =
        builder.chooseOption(hottestStatement, loop.depth, "results", {16, 8, 48, 96});
    const std::string reductionLoopName = builder.getLoopName(
        hottestStatement, builder.getLoopInfo(hottestStatement)->extents.size() - 1);
    const std::size_t initialStatementCount = builder.getSchedule().scheduledStatements.size();
    const std::string blockLoopName = builder.stripMineLoop(
        hottestStatement, std::string(builder.getLoopName(hottestStatement, loop.depth)),
        blockSize);
    builder.appendStep({"split",
                        {builder.formatLoopReference(hottestStatement, reductionLoopName),
                         fmt::format("{} * {}", blockSize, blockLoopName)}});
    builder.appendStep({"separate", {builder.formatLoopReference(loop.begin, loop.depth + 1)}});
    applyRecipes(builder, resizeNode(builder, {loop.begin, loop.end, loop.depth + 1},
                                     initialStatementCount));
}

/// for j { for k: S0; S1 }   =>   for k { S1 for j = k; for j: S0 }
void hoistReductionLoop(CandidateBuilder& builder, ScheduleNode loop) {
    std::size_t hottestStatement = builder.findHottestStatement(loop);
    const std::size_t innermostDepth = builder.getLoopInfo(hottestStatement)->extents.size() - 1;
    if (!builder.getLoopInfo(hottestStatement)->isReductionLoop(innermostDepth))
        throw RecipeNotApplicable();
    // Statements before the reduction can move after it if they only add to the same accumulator.
    const ScheduleNode resultLoop =
        getEnclosingLoop(builder.getSchedule(), hottestStatement, innermostDepth - 1);
    if (const ScheduleNode reductionLoop =
            getEnclosingLoop(builder.getSchedule(), hottestStatement, innermostDepth);
        reductionLoop.begin > resultLoop.begin &&
        builder.tryApply(
            {"move",
             {builder.formatLoopReference(hottestStatement, innermostDepth), "before",
              formatNodeReference(
                  builder.getVariant(),
                  getEnclosingLoop(builder.getSchedule(), resultLoop.begin, innermostDepth))}}))
        hottestStatement -= reductionLoop.begin - resultLoop.begin;
    makePerfectNest(builder, resultLoop, innermostDepth);
    builder.reorderLoops(hottestStatement,
                         {builder.getLoopName(hottestStatement, innermostDepth),
                          builder.getLoopName(hottestStatement, innermostDepth - 1)});
    if (builder.isLegal())
        applyRecipes(builder, {resultLoop.begin, resultLoop.end, innermostDepth});
}

} // namespace lw
