// for j, i: y[j] += A[i][j] * x[i]   =>   for j_t (parallel), i (jammed), j (vectors)
#include "codegen/search/recipes.h"

#include <algorithm>

namespace lw {
namespace {

/// Returns the loops from `outermostDepth` inwards, with the one to vectorize last. The others,
/// including reduction loops, keep their order.
std::vector<std::string> chooseLoopOrder(CandidateBuilder& builder, std::size_t hottestStatement,
                                         std::size_t outermostDepth) {
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    std::vector<std::string> loopNames;
    std::vector<std::pair<double, std::string>> candidates;
    for (std::size_t depth = outermostDepth; depth < loopInfo->extents.size(); ++depth) {
        loopNames.push_back(builder.getLoopName(hottestStatement, depth));
        const auto isContiguous = [&](const AccessStrideInfo& access) {
            return access.isContiguous(depth);
        };
        constexpr long minLongTripCount = 8;
        if (std::ranges::any_of(loopInfo->accesses, isContiguous) && loopInfo->extents[depth] > 1)
            candidates.emplace_back(loopInfo->estimateStrideCost(depth) +
                                        (loopInfo->extents[depth] < minLongTripCount ? 1 : 0) -
                                        1e-3 * static_cast<double>(depth),
                                    loopNames.back());
    }
    std::ranges::sort(candidates);
    for (const auto& [cost, innerLoopName] : candidates) {
        std::vector<std::string> order = loopNames;
        std::erase(order, innerLoopName);
        order.push_back(innerLoopName);
        const Step vectorizeStep{"vectorize",
                                 {builder.formatLoopReference(hottestStatement, innerLoopName), 2}};
        const bool isTooCostly = cost > candidates.front().first + 1.5;
        if (CandidateBuilder trialBuilder = builder; !isTooCostly && trialBuilder.tryApply([&] {
                trialBuilder.reorderLoops(hottestStatement, order);
                trialBuilder.appendStep(vectorizeStep);
            }))
            return order;
    }
    throw RecipeNotApplicable();
}

/// Tiles both loops if one access is contiguous in the innermost loop and another in an outer loop.
void tileTransposes(CandidateBuilder& builder, std::size_t hottestStatement,
                    std::size_t outermostDepth) {
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    const std::size_t innermostDepth = loopInfo->extents.size() - 1;
    for (std::size_t depth = outermostDepth; depth < innermostDepth; ++depth) {
        const auto isTransposed = [&](const AccessStrideInfo& access) {
            return access.isContiguous(depth) && access.variesInLoop(innermostDepth) &&
                   !access.isContiguous(innermostDepth);
        };
        if (std::ranges::none_of(loopInfo->accesses, isTransposed))
            continue;
        if (const long tileSize =
                builder.chooseOption(hottestStatement, depth, "tile", {32, 64, 16, 1});
            tileSize > 1)
            builder.tryApply(
                {"tile",
                 {LoopSize{builder.formatLoopReference(hottestStatement, depth), tileSize},
                  LoopSize{builder.formatLoopReference(hottestStatement, innermostDepth),
                           tileSize}}});
        return;
    }
}

/// If only the innermost loop is parallel, distributes large chunks of it among the threads.
void parallelizeInnermostChunks(CandidateBuilder& builder, std::size_t hottestStatement,
                                std::size_t outermostDepth) {
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    const std::size_t innermostDepth = loopInfo->extents.size() - 1;
    const long laneCount = computeLaneCount(builder, hottestStatement);
    const auto computeChunkSize = [&](long chunkCount) {
        return (loopInfo->extents[innermostDepth] + chunkCount * laneCount - 1) /
               (chunkCount * laneCount) * laneCount;
    };
    const long threadCount = builder.getMachine().threadCount;
    if (!shouldParallelize(builder, hottestStatement, outermostDepth) ||
        loopInfo->extents[innermostDepth] < 4 * laneCount * threadCount)
        return;
    const long chunkSize =
        builder.chooseOption(hottestStatement, innermostDepth, "share",
                             {computeChunkSize(threadCount), computeChunkSize(2 * threadCount),
                              computeChunkSize(4 * threadCount), 1});
    if (chunkSize > 1)
        builder.tryApply([&] {
            std::vector<std::string> order{builder.stripMineLoop(
                hottestStatement,
                std::string(builder.getLoopName(hottestStatement, innermostDepth)), chunkSize)};
            for (std::size_t depth = outermostDepth; depth < innermostDepth; ++depth)
                order.push_back(builder.getLoopName(hottestStatement, depth));
            builder.reorderLoops(hottestStatement, order);
            builder.appendStep(
                {"parallel", {builder.formatLoopReference(hottestStatement, outermostDepth)}});
        });
}

} // namespace

void orderLoopsByStride(CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    const std::vector<std::string> order = chooseLoopOrder(builder, hottestStatement, loop.depth);
    builder.reorderLoops(hottestStatement, order);
    tileTransposes(builder, hottestStatement, loop.depth);
    bool hasThreads = false;
    for (std::size_t depth = loop.depth;
         !hasThreads && depth < builder.findLoopDepth(hottestStatement, order.back()); ++depth)
        hasThreads = tryParallelize(builder, hottestStatement, depth);
    if (!hasThreads)
        parallelizeInnermostChunks(builder, hottestStatement, loop.depth);

    const std::size_t innermostDepth = builder.findLoopDepth(hottestStatement, order.back());
    tryVectorize(builder, hottestStatement, innermostDepth);
    // Jammed copies share the loads and stores that are invariant in the jammed loop.
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    const bool hasSharedAccess =
        std::ranges::any_of(loopInfo->accesses, [&](const AccessStrideInfo& access) {
            return access.variesInLoop(innermostDepth) && !access.variesInLoop(innermostDepth - 1);
        });
    if (const long jamFactor = builder.chooseOption(hottestStatement, innermostDepth - 1, "jam",
                                                    hasSharedAccess ? std::vector<long>{4, 8, 2, 1}
                                                                    : std::vector<long>{1, 2, 4});
        jamFactor > 1)
        builder.tryApply(
            {"jam",
             {builder.formatLoopReference(hottestStatement, innermostDepth - 1), jamFactor}});
}

} // namespace lw
