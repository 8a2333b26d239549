// The cost model of the recipes: the extent of each loop around a statement, and the stride of each
// access in that loop.
#pragma once

#include "model/kernel/parameters.h"

namespace lw {

struct AccessStrideInfo {
    std::size_t accessIndex = 0;
    std::size_t array = 0;
    bool isWrite = false;
    bool isIndirect = false;
    /// For each loop and each subscript: the increment per iteration. Zero for a tile loop.
    std::vector<std::vector<long>> strides;

    bool variesInLoop(std::size_t depth) const;
    bool isContiguous(std::size_t depth) const;
    /// The subscript that varies in the loop at `depth`, if exactly one does and its stride is 1 or
    /// -1.
    std::optional<std::size_t> findUnitStrideDimension(std::size_t depth) const;
};

struct StatementLoopInfo {
    std::vector<long> extents; ///< Of each loop, at the midpoint of the enclosing loops.
    std::vector<bool> isTileLoop;
    std::vector<AccessStrideInfo> accesses; ///< The accesses that execute in every iteration.
    long elementBytes = 8;                  ///< Of the widest non-scalar array that is accessed.
    /// The statement writes the temporary of a fused nest, which stays a scalar only while its
    /// reader stays in the same loop. Such a temporary is not in `accesses`.
    bool feedsNextStatement = false;

    /// Iterations of the loops from `depth` inwards.
    double estimateIterationCount(std::size_t depth = 0) const;

    /// Like estimateIterationCount, but counts only reduction loops.
    double estimateTermCount(std::size_t depth) const;

    /// Approximately, the cache lines that one more iteration of the loop at `depth` accesses.
    double estimateStrideCost(std::size_t depth) const;

    /// Whether all iterations of the loop at `depth` write the same elements.
    bool isReductionLoop(std::size_t depth) const;
};

/// Must be called inside withBudget.
std::shared_ptr<const StatementLoopInfo>
getStatementLoopInfo(const Kernel& kernel, const ScheduledStatement& scheduledStatement,
                     const ParameterValues& parameters);

} // namespace lw
