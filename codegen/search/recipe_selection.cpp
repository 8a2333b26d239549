// Selects the recipes that suit a loop, best first. Also defines the two recipes that only recurse
// into the inner loops.
#include "codegen/search/recipes.h"

#include "model/analysis/precedence.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

void descendIntoLoop(CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    if (isInnermost(builder.getSchedule(), loop)) {
        tryVectorize(builder, hottestStatement, loop.depth);
        tryParallelize(builder, hottestStatement, loop.depth);
        return;
    }
    tryParallelize(builder, hottestStatement, loop.depth);
    applyRecipes(builder, {loop.begin, loop.end, loop.depth + 1});
}

void distributeAndRecurse(CandidateBuilder& builder, ScheduleNode loop) {
    builder.appendStep({"separate", {builder.formatLoopReference(loop.begin, loop.depth)}});
    applyRecipes(builder, loop);
}

using Recipe = void (*)(CandidateBuilder&, ScheduleNode);

/// The value of a recipe tuning parameter is an index into this array.
constexpr std::array allRecipes{descendIntoLoop,    distributeAndRecurse, applyRegisterTiling,
                                orderLoopsByStride, jamOuterLoop,         vectorizeOuterLoop,
                                applyTimeTiling,    blockReductionLoop,   blockResultLoop,
                                hoistReductionLoop, applyWavefrontTiling, applyIslScheduler};

/// Whether all accesses of the statement are contiguous or invariant in its innermost loop, and
/// that loop can be vectorized.
bool hasVectorizableOrder(const CandidateBuilder& builder, std::size_t statementIndex) {
    const auto loopInfo = builder.getLoopInfo(statementIndex);
    const std::size_t innermostDepth = loopInfo->extents.size() - 1;
    const auto isContiguousOrInvariant = [&](const AccessStrideInfo& access) {
        return !access.variesInLoop(innermostDepth) || access.isContiguous(innermostDepth);
    };
    return std::ranges::all_of(loopInfo->accesses, isContiguousOrInvariant) &&
           builder.canApplyStep(
               {"vectorize", {builder.formatLoopReference(statementIndex, innermostDepth), 2}});
}

std::vector<Recipe> selectInnermostRecipes(const CandidateBuilder& builder, ScheduleNode loop,
                                           bool isSeparable) {
    if (!isSeparable)
        return {descendIntoLoop};
    // Statements that overlap only at a boundary would force masks on each other.
    const auto coversMostIterations = [&](std::size_t index) {
        return 2 * builder.getLoopInfo(index)->extents.back() >
               builder.getLoopInfo(builder.findHottestStatement(loop))->extents.back();
    };
    if (std::ranges::all_of(std::views::iota(loop.begin, loop.end), coversMostIterations) &&
        builder.canApplyStep(
            {"vectorize", {builder.formatLoopReference(loop.begin, loop.depth), 2}}))
        return {descendIntoLoop, distributeAndRecurse};
    return {distributeAndRecurse, descendIntoLoop};
}

std::vector<Recipe> selectRecipes(const CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    const auto feedsNextStatement = [&](std::size_t index) {
        return builder.getLoopInfo(index)->feedsNextStatement;
    };
    const bool isSeparable =
        std::ranges::none_of(std::views::iota(loop.begin, loop.end), feedsNextStatement) &&
        findDependenceSccs(builder.getVariant(), loop).size() > 1;
    if (isInnermost(builder.getSchedule(), loop))
        return selectInnermostRecipes(builder, loop, isSeparable);
    if (loopInfo->isTileLoop[loop.depth] || loopInfo->extents[loop.depth] == 1)
        return isSeparable ? std::vector<Recipe>{descendIntoLoop, distributeAndRecurse}
                           : std::vector<Recipe>{descendIntoLoop};

    std::vector<Recipe> recipes;
    const auto addRecipesIf = [&](bool isApplicable, std::initializer_list<Recipe> newRecipes) {
        if (isApplicable)
            recipes.insert(recipes.end(), newRecipes);
    };
    const bool isPerfectLoop = isPerfectNest(builder.getSchedule(), loop);
    const bool isDeep = loopInfo->extents.size() >= loop.depth + 3;
    constexpr double maxShortReductionLength = 32;
    const double termCount = loopInfo->estimateTermCount(loop.depth);
    const bool hasLongReduction = termCount > maxShortReductionLength;
    // The loop directly around a short reduction can be treated as innermost.
    const bool containsOnlyReduction =
        !loopInfo->isReductionLoop(loop.depth) &&
        termCount == loopInfo->estimateIterationCount(loop.depth + 1);
    const auto isContiguousOrInvariant = [&](const AccessStrideInfo& access) {
        return !access.variesInLoop(loop.depth) || access.isContiguous(loop.depth);
    };
    const bool isTiled = std::ranges::contains(loopInfo->isTileLoop, true);
    const bool isTimeLoop = canTimeTile(builder, loop);
    const bool isOrderVectorizable = loopInfo->extents.size() > loop.depth + 1 &&
                                     hasVectorizableOrder(builder, hottestStatement);
    addRecipesIf(isTimeLoop && !isTiled && isDeep, {applyTimeTiling});
    addRecipesIf(isTimeLoop, {descendIntoLoop});
    addRecipesIf(termCount > 1 && !hasLongReduction && containsOnlyReduction &&
                     std::ranges::all_of(loopInfo->accesses, isContiguousOrInvariant),
                 {vectorizeOuterLoop});
    addRecipesIf(termCount > 1 && !hasLongReduction && !containsOnlyReduction, {descendIntoLoop});
    addRecipesIf(isPerfectLoop && canRegisterTile(builder, loop), {applyRegisterTiling});
    addRecipesIf(!isSeparable && !isTiled && hasRecurrentReduction(builder, loop) && isDeep,
                 {blockReductionLoop, hoistReductionLoop});
    addRecipesIf(!isSeparable && !isTiled && hasRecurrentReduction(builder, loop),
                 {blockResultLoop});
    addRecipesIf(isSeparable && (!isOrderVectorizable || (isDeep && hasLongReduction)),
                 {distributeAndRecurse});

    addRecipesIf(isPerfectLoop, {orderLoopsByStride});
    addRecipesIf(isPerfectLoop && !isTiled && !isTimeLoop && termCount == 1,
                 {applyWavefrontTiling});
    addRecipesIf(isOrderVectorizable || loopInfo->isReductionLoop(loop.depth), {descendIntoLoop});
    addRecipesIf(!isTimeLoop, {jamOuterLoop, vectorizeOuterLoop});
    addRecipesIf(isSeparable, {distributeAndRecurse});
    addRecipesIf(isTimeLoop && !isTiled, {applyTimeTiling});
    recipes.push_back(descendIntoLoop);
    addRecipesIf(loop.depth == 0 && !isTiled &&
                     !std::ranges::contains(builder.getSteps(), "autoschedule", &Step::verb),
                 {applyIslScheduler});
    return recipes;
}

void applyBestRecipe(CandidateBuilder& builder, ScheduleNode loop) {
    std::vector<long> options;
    for (const Recipe recipe : selectRecipes(builder, loop))
        options.push_back(std::ranges::find(allRecipes, recipe) - allRecipes.begin());
    options.insert(options.begin(),
                   builder.chooseOption(builder.findHottestStatement(loop), loop.depth,
                                        CandidateBuilder::recipeParameterName, options));
    for (const long option : options)
        if (builder.tryApply([&] { allRecipes[option](builder, loop); }))
            return;
}

} // namespace

void applyRecipes(CandidateBuilder& builder, ScheduleNode node) {
    for (std::size_t end = node.end; end > node.begin;) {
        const ScheduleNode lastNode = getEnclosingLoop(builder.getSchedule(), end - 1, node.depth);
        if (isLoop(builder.getSchedule(), lastNode))
            applyBestRecipe(builder, lastNode);
        end = lastNode.begin;
    }
}

void applyIslScheduler(CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t initialStatementCount = builder.getSchedule().scheduledStatements.size();
    constexpr long maxFusion = 0;
    constexpr long defaultFusion = 1;
    constexpr long minFusion = 2;
    const long fusion = loop.end - loop.begin > 1
                            ? builder.chooseOption(loop.begin, loop.depth, "fusion",
                                                   {maxFusion, defaultFusion, minFusion})
                            : defaultFusion;
    Step step{"autoschedule", {builder.formatLoopReference(loop.begin, loop.depth)}};
    if (fusion != defaultFusion)
        step.arguments.emplace_back(fusion == maxFusion ? "fusion=max" : "fusion=min");
    builder.appendStep(step);
    applyRecipes(builder, resizeNode(builder, loop, initialStatementCount));
}

bool isPerfectNest(const Schedule& schedule, ScheduleNode loop) {
    const std::size_t depth = schedule.scheduledStatements[loop.begin].loopDimensions.size();
    return std::ranges::all_of(std::views::iota(loop.begin + 1, loop.end), [&](std::size_t index) {
        return schedule.scheduledStatements[index].sharedDepth == depth &&
               schedule.scheduledStatements[index].loopDimensions.size() == depth;
    });
}

ScheduleNode resizeNode(const CandidateBuilder& builder, ScheduleNode node,
                        std::size_t initialStatementCount) {
    return {node.begin,
            node.end + builder.getSchedule().scheduledStatements.size() - initialStatementCount,
            node.depth};
}

} // namespace lw
