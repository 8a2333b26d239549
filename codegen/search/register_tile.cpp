// for i, j, k: C[i][j] += ...   =>   for k_t, j_t (pack), i (jammed), j (vectors, jammed), k
#include "codegen/search/recipes.h"

#include <algorithm>

namespace lw {
namespace {

struct RegisterTileLoops {
    std::size_t columnDepth = 0;              ///< Vectorized.
    std::size_t rowDepth = 0;                 ///< Unrolled and jammed.
    std::vector<std::size_t> reductionDepths; ///< Their order is preserved.
    std::vector<std::size_t> outerDepths;
};

std::optional<RegisterTileLoops> selectRegisterTileLoops(const StatementLoopInfo& loopInfo,
                                                         std::size_t outermostDepth) {
    const auto write = std::ranges::find(loopInfo.accesses, true, &AccessStrideInfo::isWrite);
    RegisterTileLoops tileLoops;
    for (std::size_t depth = outermostDepth; depth < loopInfo.extents.size(); ++depth)
        (loopInfo.isReductionLoop(depth) ? tileLoops.reductionDepths : tileLoops.outerDepths)
            .push_back(depth);
    std::vector<std::size_t> parallelDepths = tileLoops.outerDepths;
    std::erase_if(parallelDepths, [&](std::size_t depth) {
        return loopInfo.isTileLoop[depth] || loopInfo.extents[depth] < 2;
    });
    if (write == loopInfo.accesses.end() || tileLoops.reductionDepths.empty() ||
        parallelDepths.size() < 2)
        return std::nullopt;
    tileLoops.columnDepth = std::ranges::max(parallelDepths, {}, [&](std::size_t depth) {
        return std::pair(write->isContiguous(depth) && loopInfo.extents[depth] >= 4,
                         loopInfo.extents[depth]);
    });
    std::erase(parallelDepths, tileLoops.columnDepth);
    tileLoops.rowDepth = std::ranges::max(parallelDepths, {}, [&](std::size_t depth) {
        return std::pair(std::ranges::count_if(loopInfo.accesses,
                                               [&](const AccessStrideInfo& access) {
                                                   return access.variesInLoop(
                                                              tileLoops.columnDepth) &&
                                                          !access.variesInLoop(depth);
                                               }),
                         depth);
    });
    std::erase(tileLoops.outerDepths, tileLoops.columnDepth);
    std::erase(tileLoops.outerDepths, tileLoops.rowDepth);
    return tileLoops;
}

/// Returns candidate tile shapes, each encoded as 100 * rows + vectors per row. They leave
/// registers for the operands.
std::vector<long> listRegisterTileShapes(const CandidateBuilder& builder,
                                         const StatementLoopInfo& loopInfo,
                                         const RegisterTileLoops& tileLoops, long laneCount) {
    const auto operandCount =
        std::ranges::count_if(loopInfo.accesses, [&](const AccessStrideInfo& access) {
            return access.variesInLoop(tileLoops.columnDepth) &&
                   access.variesInLoop(tileLoops.reductionDepths.front());
        });
    std::vector<long> shapes;
    for (const long vectorCount : {4, 3, 2, 5, 1}) {
        const long rowCount =
            std::min({(builder.getMachine().vectorRegisterCount - 3 - operandCount * vectorCount) /
                          vectorCount,
                      12L, loopInfo.extents[tileLoops.rowDepth]});
        if (rowCount >= 2 &&
            (vectorCount - 1) * laneCount < loopInfo.extents[tileLoops.columnDepth])
            shapes.insert(rowCount >= vectorCount
                              ? std::ranges::find_if(
                                    shapes, [](long shape) { return shape / 100 < shape % 100; })
                              : shapes.end(),
                          100 * rowCount + vectorCount);
    }
    if (shapes.empty())
        throw RecipeNotApplicable();
    shapes.insert(shapes.begin() + 1,
                  std::max(2L, shapes.front() / 100 * 2 / 3) * 100 + shapes.front() % 100);
    return shapes;
}

/// Returns a tile size of at most `maxSize` for which the last tile is about as large as the
/// others.
long computeBalancedTileSize(long extent, long maxSize) {
    const long tileCount = (extent + maxSize - 1) / std::max(maxSize, 1L);
    return std::max(2L, tileCount > 1 ? (extent + tileCount - 1) / tileCount : maxSize);
}

} // namespace

bool canRegisterTile(const CandidateBuilder& builder, ScheduleNode loop) {
    return selectRegisterTileLoops(*builder.getLoopInfo(builder.findHottestStatement(loop)),
                                   loop.depth)
        .has_value();
}

void applyRegisterTiling(CandidateBuilder& builder, ScheduleNode loop) {
    const std::size_t hottestStatement = builder.findHottestStatement(loop);
    const auto loopInfo = builder.getLoopInfo(hottestStatement);
    const RegisterTileLoops tileLoops =
        selectRegisterTileLoops(*loopInfo, loop.depth).value_or(RegisterTileLoops());
    const auto chooseOption = [&](const std::string& parameterName, std::vector<long> options) {
        return builder.chooseOption(hottestStatement, loop.depth, parameterName,
                                    std::move(options));
    };
    const std::string columnLoopName = builder.getLoopName(hottestStatement, tileLoops.columnDepth);
    const std::string rowLoopName = builder.getLoopName(hottestStatement, tileLoops.rowDepth);
    const std::size_t firstReductionDepth = tileLoops.reductionDepths.front();
    const long laneCount = computeLaneCount(builder, hottestStatement);
    const long shape =
        chooseOption("shape", listRegisterTileShapes(builder, *loopInfo, tileLoops, laneCount));

    // A broadcast operand that is not contiguous in the reduction loop is packed too, and then
    // serves a wider panel.
    const auto isStridedBroadcast = [&](const AccessStrideInfo& access) {
        return !access.variesInLoop(tileLoops.columnDepth) &&
               access.variesInLoop(tileLoops.rowDepth) &&
               access.variesInLoop(tileLoops.reductionDepths.back()) &&
               !access.isContiguous(tileLoops.reductionDepths.back());
    };
    const bool hasStridedBroadcast = std::ranges::any_of(loopInfo->accesses, isStridedBroadcast);
    const long tilesPerPanel = chooseOption(
        "panel", hasStridedBroadcast ? std::vector<long>{4, 8, 2, 1} : std::vector<long>{1, 2, 4});
    const long panelWidth = tilesPerPanel * laneCount * (shape % 100);
    long innerTermCount = 1;
    for (const std::size_t depth : tileLoops.reductionDepths)
        innerTermCount *= depth == firstReductionDepth ? 1 : loopInfo->extents[depth];
    const long maxTermsInCache =
        std::clamp(builder.getMachine().l2CacheBytes / 4 /
                       (panelWidth * loopInfo->elementBytes * innerTermCount),
                   2L, 512L);
    const long extent = loopInfo->extents[firstReductionDepth];
    const long reductionTileSize =
        chooseOption("terms", {computeBalancedTileSize(extent, maxTermsInCache),
                               computeBalancedTileSize(extent, maxTermsInCache / 2),
                               computeBalancedTileSize(extent, maxTermsInCache * 2)});
    const auto isShared = [&](const AccessStrideInfo& access) {
        return access.variesInLoop(tileLoops.columnDepth) &&
               !access.variesInLoop(tileLoops.rowDepth) && !access.isIndirect;
    };
    const bool packsOperands =
        std::ranges::any_of(loopInfo->accesses, isShared) && chooseOption("pack", {1, 0}) == 1;

    const auto getLoopNames = [&](const std::vector<std::size_t>& depths) {
        std::vector<std::string> names(depths.size());
        std::ranges::transform(depths, names.begin(), [&](std::size_t depth) {
            return builder.getLoopName(hottestStatement, depth);
        });
        return names;
    };
    std::vector<std::string> order = getLoopNames(tileLoops.outerDepths);
    const std::vector<std::string> reductionLoopNames = getLoopNames(tileLoops.reductionDepths);
    const bool isBounded =
        std::ranges::contains(loopInfo->isTileLoop, true) && extent <= reductionTileSize;
    if (!isBounded && (packsOperands || extent > reductionTileSize))
        order.push_back(
            builder.stripMineLoop(hottestStatement, reductionLoopNames.front(), reductionTileSize));
    const bool hasPanels = packsOperands || extent > reductionTileSize;
    const std::string panelLoopName = hasPanels ? order.emplace_back(builder.stripMineLoop(
                                                      hottestStatement, columnLoopName, panelWidth))
                                                : "";
    const std::size_t outerLoopCount = order.size();
    order.insert(order.end(), {rowLoopName, columnLoopName});
    order.append_range(reductionLoopNames);
    builder.reorderLoops(hottestStatement, order);
    builder.appendStep(
        {"vectorize", {builder.formatLoopReference(hottestStatement, columnLoopName), laneCount}});
    if (shape % 100 > 1)
        builder.appendStep(
            {"jam", {builder.formatLoopReference(hottestStatement, columnLoopName), shape % 100}});
    builder.appendStep(
        {"jam", {builder.formatLoopReference(hottestStatement, rowLoopName), shape / 100}});
    if (!builder.isLegal())
        return;

    const auto applyToOriginalAccess = [&](const auto& predicate) {
        return [&](const AccessStrideInfo& currentAccess) {
            return predicate(*std::ranges::find(loopInfo->accesses, currentAccess.accessIndex,
                                                &AccessStrideInfo::accessIndex));
        };
    };
    if (packsOperands)
        packReads(builder, hottestStatement, panelLoopName, columnLoopName,
                  applyToOriginalAccess(isShared), tilesPerPanel > 1 ? laneCount : 0);
    if (packsOperands && tilesPerPanel > 1)
        packReads(builder, hottestStatement, rowLoopName, rowLoopName,
                  applyToOriginalAccess(isStridedBroadcast));
    for (std::size_t depth = loop.depth; depth <= loop.depth + outerLoopCount; ++depth)
        if (builder.getLoopInfo(hottestStatement)->extents[depth] >=
                2L * builder.getMachine().threadCount &&
            tryParallelize(builder, hottestStatement, depth))
            return;
}

} // namespace lw
