#include "model/lifting/constant_folding.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace lw {
namespace {

using Kind = Expression::Kind;

/// Below this magnitude, `float` represents every integer.
constexpr double maxExactInteger = 0x1p24;

std::optional<double> evaluateCall(std::string_view function, double left, double right) {
    const std::map<std::string_view, double> results{
        {"fmin", std::fmin(left, right)}, {"fmax", std::fmax(left, right)},
        {"fabs", std::fabs(left)},        {"floor", std::floor(left)},
        {"ceil", std::ceil(left)},        {"trunc", std::trunc(left)},
        {"round", std::round(left)},      {"sqrt", std::sqrt(left)}};
    const auto it = results.find(function);
    if (it == results.end() || (function == "sqrt" && std::fmod(it->second * 256, 1) != 0) ||
        (function == "sqrt" && it->second * it->second != left))
        return std::nullopt;
    return it->second;
}

std::optional<double> evaluateIntegerOperator(Operator opcode, long left, long right) {
    std::map<Operator, long> results{
        {Operator::Add, left + right},      {Operator::Subtract, left - right},
        {Operator::Multiply, left * right}, {Operator::BitAnd, left & right},
        {Operator::BitOr, left | right},    {Operator::BitXor, left ^ right}};
    if (right != 0)
        results.insert({{Operator::Divide, left / right}, {Operator::Remainder, left % right}});
    const auto it = results.find(opcode);
    return it == results.end() ? std::nullopt : std::optional<double>(it->second);
}

bool isRepresentable(double value, ScalarType type) {
    if (!(std::fabs(value) < maxExactInteger))
        return false;
    if (isFloating(type))
        return type == ScalarType::Double || static_cast<float>(value) == value;
    return (value >= 0 || !isUnsigned(type)) && (getByteSize(type) >= 4 || std::fabs(value) < 128);
}

std::optional<double> evaluateExactly(const Expression& expression) {
    std::vector<double> operands;
    for (const Expression& operand : expression.operands) {
        const std::optional<double> value = evaluateExactly(operand);
        if (!value || (expression.kind != Kind::Cast && !isRepresentable(*value, expression.type)))
            return std::nullopt;
        operands.push_back(*value);
    }
    const std::string_view function = expression.function;
    const bool isInteger = !isFloating(expression.type);
    std::optional<double> result;
    if (expression.kind == Kind::Constant)
        result =
            std::visit([](auto value) { return static_cast<double>(value); }, expression.constant);
    else if (expression.kind == Kind::Cast)
        result = isInteger ? std::trunc(operands[0]) : operands[0];
    else if (expression.kind == Kind::Binary && isInteger)
        result = evaluateIntegerOperator(expression.opcode, static_cast<long>(operands[0]),
                                         static_cast<long>(operands[1]));
    else if (expression.kind == Kind::Call && !isInteger)
        result =
            evaluateCall(function.substr(0, function.size() - (function.ends_with('f') ? 1 : 0)),
                         operands.front(), operands.back());
    return result && isRepresentable(*result, expression.type) ? result : std::nullopt;
}

} // namespace

bool involvesFloatingPoint(const Expression& expression) {
    return isFloating(expression.type) ||
           std::ranges::any_of(expression.operands, involvesFloatingPoint);
}

Expression foldIntegerConversions(const Expression& expression) {
    if (!involvesFloatingPoint(expression))
        return expression;
    if (!isFloating(expression.type))
        if (const std::optional<double> value = evaluateExactly(expression))
            return makeIntegerConstant(static_cast<long>(*value),
                                       std::max(expression.type, ScalarType::Int32));
    Expression result = expression;
    for (Expression& operand : result.operands)
        operand = foldIntegerConversions(operand);
    return result;
}

} // namespace lw
