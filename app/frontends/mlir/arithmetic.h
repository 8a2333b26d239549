// The operations of `arith` and `math` on one element, as C expressions with the same results.
#pragma once

#include "model/expression/expression.h"

namespace lw {

/// Integers are represented as signed, and `i1` as 0 or 1.
struct NumberType {
    ScalarType scalar = ScalarType::Int64;
    bool isBoolean = false;
    bool isIndex = false; ///< Assumed never to overflow.
};

struct ArithmeticOp {
    std::string name; ///< Such as "arith.addf".
    NumberType resultType;
    NumberType operandType; ///< The type of the first operand.
    long predicate = 0;
    bool mayWrap = true;
};

/// Returns `operation` applied to `operands`, which the result may repeat. Throws InputError for an
/// unknown operation.
Expression buildArithmeticExpression(const ArithmeticOp& operation,
                                     const std::vector<Expression>& operands);

/// Returns the identity element of the operation `name`. Throws InputError if `name` is not a
/// reduction.
Expression getReductionIdentity(const std::string& name, NumberType type);

Expression makeIntegerLiteral(long value, NumberType type);
Expression makeZeroLiteral(NumberType type);

} // namespace lw
