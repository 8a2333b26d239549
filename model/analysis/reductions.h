// Assignments that accumulate values in one element, such as `s += x` or `if (x > m) m = x`.
//
// A statement with a reduction can run unchanged on a partial accumulator instead of the element.
// The partial accumulator starts at the operation's identity, and is combined with the element
// afterwards. Call all of these within a budget.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

struct Reduction {
    enum class Operation : std::uint8_t { Add, Multiply, Min, Max, And, Or, Xor };
    Operation operation = Operation::Add;
    std::size_t assignment = 0; ///< Index in the body.
    std::size_t read = 0;       ///< Index in the accesses, like `write`.
    std::size_t write = 0;
    bool isFused = false; ///< It adds a product that is not rounded first.
};

/// Such as "add", "max" or "fma".
std::string_view toString(const Reduction& reduction);

/// Returns all reductions of getEffectiveBody. The branches of `if (c) s += a; else s -= b` are
/// two, which share their accesses and their operation. No other access of the statement uses the
/// accumulator.
std::vector<Reduction> findAllReductions(const Kernel& kernel, const Statement& statement);

/// Whether the terms of `reduction` may be combined in any order. That is exact for integers. It
/// requires FastMathFlags::allowReassociation for floating point, and for a synthetic body, since
/// the real body may not be a reduction.
bool isReorderable(const Kernel& kernel, const Statement& statement, const Reduction& reduction);

std::vector<Reduction> findReorderableReductions(const Kernel& kernel, const Statement& statement);

/// For each access: the operation of the reorderable reduction that it is part of.
std::vector<std::optional<Reduction::Operation>> getReductionOperations(const Kernel& kernel,
                                                                        const Statement& statement);

struct CarriedReduction {
    std::size_t scheduledStatement = 0;
    Reduction reduction;
};

/// Returns the reorderable reductions that need partial results if the iterations of `loop` run
/// concurrently: those that update the same element in different iterations of one execution of it.
/// If `loop` is parallel, that includes two reductions that update each other's elements; vector
/// lanes run those sequentially. The lanes of `variant` may be expanded.
std::vector<CarriedReduction> findCarriedReductions(const Variant& variant, ScheduleNode loop);

} // namespace lw
