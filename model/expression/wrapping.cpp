#include "model/expression/wrapping.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

using Kind = Expression::Kind;

double getMaxMagnitude(ScalarType type) {
    return std::ldexp(1, static_cast<int>(8 * getByteSize(type)) - (isUnsigned(type) ? 0 : 1));
}

/// An upper bound on the magnitude of the unwrapped result, given bounds on the operands.
double computeMagnitudeBound(const Expression& expression, const std::vector<double>& operands) {
    const Operator opcode = expression.opcode;
    if (isFloating(expression.type))
        return HUGE_VAL;
    if (isBooleanValued(expression))
        return 1;
    if (expression.kind == Kind::Constant && std::get<long>(expression.constant) >= 0)
        return static_cast<double>(std::get<long>(expression.constant));
    if (isUnsigned(expression.type))
        return getMaxMagnitude(expression.type);
    if (expression.kind == Kind::Constant)
        return -static_cast<double>(std::get<long>(expression.constant));
    if (expression.kind == Kind::Iterator || expression.kind == Kind::Parameter)
        return 0x1p60;
    if (isPlusOrMinus(opcode))
        return operands[0] + (operands.size() > 1 ? operands[1] : 0);
    if (opcode == Operator::Multiply)
        return operands[0] * operands[1];
    if (expression.kind == Kind::Cast || opcode == Operator::Divide ||
        opcode == Operator::ShiftRight || expression.function == "abs")
        return operands[0];
    if (opcode == Operator::Remainder ||
        (opcode == Operator::BitAnd && expression.operands[1].kind == Kind::Constant &&
         std::get<long>(expression.operands[1].constant) >= 0))
        return operands[1];
    if (expression.kind == Kind::Select || isMinOrMax(expression))
        return std::max(operands.end()[-2], operands.back());
    return getMaxMagnitude(expression.type);
}

/// Omits an intermediate cast that keeps all the bits of the result.
Expression castToUnsigned(ScalarType type, const Expression& value) {
    const bool isRedundant = value.kind == Kind::Cast && !isFloating(value.operands[0].type) &&
                             getByteSize(value.type) >= getByteSize(type);
    return makeCast(type, isRedundant ? value.operands[0] : value);
}

Expression computeUnsigned(const Expression& expression) {
    const ScalarType type =
        expression.type == ScalarType::Int32 ? ScalarType::UInt32 : ScalarType::UInt64;
    const Expression first = castToUnsigned(type, expression.operands[0]);
    if (expression.function == "abs")
        return makeCall("max", {makeCast(expression.type, first),
                                makeCast(expression.type, makeUnary(Operator::Negate, first))});
    if (expression.kind == Kind::Unary)
        return makeCast(expression.type, makeUnary(Operator::Negate, first));
    const Expression& second = expression.operands[1];
    const bool needsCast =
        expression.opcode != Operator::ShiftLeft && second.kind != Kind::Constant;
    return makeCast(expression.type, makeBinary(first, expression.opcode,
                                                needsCast ? castToUnsigned(type, second) : second));
}

/// Returns a bound on the magnitude of the result. The 64-bit sums and products that form an
/// address (`isAddress`) stay signed, which lets compilers derive strides.
double wrapInPlace(Expression& expression, bool isAddress) {
    const bool isArithmetic = isRingOperator(expression.opcode) || expression.function == "abs";
    const bool passesAddress = expression.kind == Kind::Element ||
                               expression.function == indexCheckName || (isAddress && isArithmetic);
    std::vector<double> operandBounds;
    operandBounds.reserve(expression.operands.size());
    for (Expression& operand : expression.operands)
        operandBounds.push_back(wrapInPlace(operand, passesAddress));
    const double bound = computeMagnitudeBound(expression, operandBounds);
    if (isFloating(expression.type))
        return bound;
    const double limit = getMaxMagnitude(expression.type);
    const bool mayOverflow =
        expression.opcode == Operator::ShiftLeft ||
        (isArithmetic && bound >= limit && (!isAddress || expression.type != ScalarType::Int64));
    if (mayOverflow && !isUnsigned(expression.type))
        expression = computeUnsigned(expression);
    return std::min(bound, limit);
}

} // namespace

Body makeArithmeticWrap(Body body) {
    for (Assignment& assignment : body) {
        wrapInPlace(assignment.target, false);
        wrapInPlace(assignment.value, false);
        if (assignment.condition)
            wrapInPlace(*assignment.condition, false);
    }
    return body;
}

} // namespace lw
