// Integer arithmetic that C++ lacks: floor division and overflow checks.
#pragma once

#include "model/support/errors.h"

#include <string>

namespace lw {

/// Rounds down. `divisor` must be positive.
constexpr long floorDivide(long value, long divisor) {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}

constexpr long floorModulo(long value, long divisor) {
    return value - floorDivide(value, divisor) * divisor;
}

/// Returns `factor * value + addend`. Throws LimitExceeded if the product or the sum overflows.
inline long checkedMultiplyAdd(long factor, long value, long addend) {
    long result = 0;
    if (__builtin_mul_overflow(factor, value, &result) ||
        __builtin_add_overflow(result, addend, &result))
        throw LimitExceeded("a subscript needs more than 64 bits: " + std::to_string(factor) +
                            " * " + std::to_string(value) + " + " + std::to_string(addend));
    return result;
}

} // namespace lw
