#include "model/formats/daisytuner/symbolic_text.h"

#include "model/expression/polynomial.h"
#include "model/formats/daisytuner/symbolic.h"

#include <fmt/core.h>

#include <map>

namespace lw::daisytuner {
namespace {

using Kind = Expression::Kind;

/// An upper or lower bound of the affine `value` that contains no select and, unless `mayDivide`,
/// no division.
Expression computeBound(const Expression& value, bool isUpper, bool mayDivide) {
    const auto computeOperandBound = [&](std::size_t operandIndex, bool isReversed = false) {
        return computeBound(value.operands[operandIndex], isUpper != isReversed, mayDivide);
    };
    const Operator opcode = value.opcode;
    const char* extremumFunction = isUpper ? "max" : "min";
    if (value.kind == Kind::Select)
        return makeCall(extremumFunction, {computeOperandBound(1), computeOperandBound(2)});
    if (!mayDivide && (opcode == Operator::Divide || value.function == "floord"))
        return makeCall(extremumFunction, {computeOperandBound(0), makeIntegerConstant(0)});
    if (!mayDivide && opcode == Operator::Remainder)
        return isUpper ? value.operands[1] : makeUnary(Operator::Negate, value.operands[1]);
    const auto isNegative = [](const Expression& factor) {
        return Polynomial(factor).getConstant().value_or(0) < 0;
    };
    Expression result = value;
    for (std::size_t index = 0; index < result.operands.size(); ++index)
        result.operands[index] = computeOperandBound(
            index, opcode == Operator::Multiply
                       ? isNegative(value.operands[1 - index])
                       : isMinus(opcode) && index + 1 == result.operands.size());
    return result;
}

} // namespace

Expression expandFloorDivision(const Expression& expression) {
    Expression result = expression;
    for (Expression& operand : result.operands)
        operand = expandFloorDivision(operand);
    if (result.function != "floord")
        return result;
    const Expression& dividend = result.operands[0];
    const Expression& divisor = result.operands[1];
    return makeBinary(buildSum(dividend, buildFloorCorrection(dividend, divisor)), Operator::Divide,
                      divisor);
}

Expression computeDeclarableSize(const Expression& size, FormatVersion formatVersion) {
    return expandFloorDivision(computeBound(size, true, formatVersion != FormatVersion::June2025));
}

std::string formatSymbolic(const Expression& expression,
                           const std::vector<std::string>& variableNames) {
    static const std::map<Operator, std::string_view> functions{
        {Operator::Divide, "idiv"}, {Operator::LogicalAnd, "And"}, {Operator::LogicalOr, "Or"}};
    if (expression.kind == Kind::Constant && !isFloating(expression.type)) {
        const long value = std::get<long>(expression.constant);
        return value < 0 ? fmt::format("({})", value) : std::to_string(value);
    }
    if (expression.kind == Kind::Variable && expression.operands.empty())
        return variableNames[expression.index];
    const Operator opcode = expression.opcode;
    const auto formatOperand = [&](std::size_t operandIndex) {
        return formatSymbolic(expression.operands[operandIndex], variableNames);
    };
    if (expression.kind == Kind::Unary)
        return fmt::format("{}({}{})", opcode == Operator::LogicalNot ? "Not" : "",
                           opcode == Operator::Negate ? "-" : "", formatOperand(0));
    if (isMinOrMax(expression))
        return fmt::format("{}({}, {})", expression.function, formatOperand(0), formatOperand(1));
    if (functions.contains(opcode))
        return fmt::format("{}({}, {})", functions.at(opcode), formatOperand(0), formatOperand(1));
    if (opcode == Operator::Remainder)
        return fmt::format("({0} - {1}*idiv({0}, {1}))", formatOperand(0), formatOperand(1));
    if (isRingOperator(opcode) || isComparison(opcode))
        return fmt::format("({} {} {})", formatOperand(0), getSpelling(opcode), formatOperand(1));
    throw LimitExceeded("the size of a temporary array is too complex for Daisytuner's syntax");
}

} // namespace lw::daisytuner
