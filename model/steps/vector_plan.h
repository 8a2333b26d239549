// What `vectorize LOOP` would do, and whether that is legal. Other annotations are kept, and only
// violations inside the loop count, so the results hold for the whole variant if that is currently
// legal. Call these within a budget.
#pragma once

#include "model/analysis/memory_dependences.h"

namespace lw {

inline constexpr long maxVectorWidth = 64;

struct VectorPlan {
    bool isSafe = false;
    long width = 0;
    std::vector<std::size_t> privatizedScalars; ///< The scalars that need a copy in each lane.
};

/// Without `width`, uses the largest safe width up to the natural width, or the natural width if
/// none is safe.
VectorPlan planVectorization(const Variant& variant, ScheduleNode loop,
                             std::optional<long> width = {});

/// Returns the lane count of a 64-byte vector of the loop's narrowest floating-point type, or else
/// of the narrowest type that it stores.
long computeNaturalWidth(const Variant& variant, ScheduleNode loop);

/// Visits the violations that `loop` would have at `width`, with nothing privatized.
void forEachVectorViolation(const Variant& variant, ScheduleNode loop, long width,
                            const ViolationVisitor& visitor);

/// Whether one execution of `loop` accesses only one element of `array`.
bool actsAsScalar(const Variant& variant, std::size_t array, ScheduleNode loop);

/// Whether `array` acts as a scalar, and `vectorize` can give each lane a copy.
bool isPrivatizable(const Variant& variant, std::size_t array, ScheduleNode loop);

/// Returns the vectorized loops around or inside `loop`.
std::vector<ScheduleNode> findNestedVectorLoops(const Schedule& schedule, ScheduleNode loop);

} // namespace lw
