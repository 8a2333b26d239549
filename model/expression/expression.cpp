#include "model/expression/expression.h"

#include "model/support/errors.h"
#include "model/support/text.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace lw {
namespace {

using Kind = Expression::Kind;

ScalarType getCommonType(ScalarType lhs, ScalarType rhs) {
    return std::max({lhs, rhs, ScalarType::Int32});
}

void requireInteger(std::string_view operationName, ScalarType type) {
    if (isFloating(type))
        throw InputError(std::string(operationName) + " needs integers, not " +
                         std::string(getCTypeName(type)));
}

/// Matches Clang's notion of a constant during FMA contraction, which precedes the folding of
/// calls.
bool isConstant(const Expression& expression) {
    if (expression.kind == Kind::Call || expression.kind == Kind::Variable ||
        expression.kind == Kind::Element)
        return false;
    return expression.operands.empty() ? expression.kind == Kind::Constant
                                       : std::ranges::all_of(expression.operands, isConstant);
}

bool isProductOfType(ScalarType type, const Expression& expression) {
    return expression.opcode == Operator::Multiply && expression.type == type &&
           !isConstant(expression);
}

const Expression& skipNegation(Expression&& temporary) = delete;

const Expression& skipNegation(const Expression& expression) {
    return expression.opcode == Operator::Negate ? expression.operands[0] : expression;
}

/// Clang's default: a product, negated or not, that is a direct operand of `sum`; the left one if
/// both are.
std::optional<std::size_t> findFusableOperand(const Expression& sum) {
    for (std::size_t index = 0; index < 2; ++index)
        if (isProductOfType(sum.type, skipNegation(sum.operands[index])))
            return index;
    return std::nullopt;
}

template <class... Operands>
Expression makeExpressionNode(Kind kind, ScalarType type, Operator opcode, Operands... operands) {
    Expression expression{kind, type, opcode};
    (expression.operands.push_back(std::move(operands)), ...);
    return expression;
}

Expression makeCallNode(ScalarType type, std::string_view function,
                        std::vector<Expression> arguments) {
    return {.kind = Kind::Call,
            .type = type,
            .function = std::string(function),
            .operands = std::move(arguments)};
}

void requireArgumentCount(const std::string& function, std::size_t actualCount,
                          std::size_t expectedCount) {
    if (actualCount != expectedCount)
        throw InputError(
            function + " takes " +
            std::array{"one argument", "two arguments", "three arguments"}[expectedCount - 1]);
}

} // namespace

Operator parseUnaryOperator(std::string_view spelling) {
    if (const std::optional<Operator> opcode = findUnaryOperator(spelling))
        return *opcode;
    throw InputError(quoteExcerpt(spelling) + " is not a unary operator");
}

Operator parseBinaryOperator(std::string_view spelling) {
    if (const std::optional<Operator> opcode = findBinaryOperator(spelling))
        return *opcode;
    throw InputError(quoteExcerpt(spelling) + " is not an operator");
}

Expression makeIntegerConstant(long value, ScalarType type) {
    return {.kind = Kind::Constant, .type = type, .constant = value};
}

Expression makeFloatingConstant(double value, ScalarType type) {
    return {.kind = Kind::Constant, .type = type, .constant = value};
}

Expression makeVariable(Kind kind, std::size_t index, ScalarType type) {
    return {.kind = kind, .type = type, .index = index};
}

Expression makeUnary(Operator opcode, Expression operand) {
    if (isBitwise(opcode))
        requireInteger(getSpelling(opcode), operand.type);
    const ScalarType type =
        isLogical(opcode) ? ScalarType::Int32 : getCommonType(operand.type, operand.type);
    return makeExpressionNode(Kind::Unary, type, opcode, std::move(operand));
}

Expression makeBinary(Expression left, Operator opcode, Expression right) {
    ScalarType type = getCommonType(left.type, right.type);
    if (opcode == Operator::Remainder || isShift(opcode) || isBitwise(opcode))
        requireInteger(getSpelling(opcode), type);
    if (isShift(opcode))
        type = getCommonType(left.type, left.type);
    else if (isLogical(opcode) || isComparison(opcode))
        type = ScalarType::Int32;
    Expression result =
        makeExpressionNode(Kind::Binary, type, opcode, std::move(left), std::move(right));
    if (isAdditive(opcode) && isFloating(type))
        result.fusedOperand = findFusableOperand(result);
    return result;
}

Expression makeSelect(Expression condition, Expression trueValue, Expression falseValue) {
    const ScalarType type = getCommonType(trueValue.type, falseValue.type);
    return makeExpressionNode(Kind::Select, type, Operator::None, std::move(condition),
                              std::move(trueValue), std::move(falseValue));
}

Expression makeCast(ScalarType type, Expression operand) {
    return operand.type == type
               ? operand
               : makeExpressionNode(Kind::Cast, type, Operator::None, std::move(operand));
}

Expression makeCall(const std::string& function, std::vector<Expression> arguments) {
    if (function == "floord") {
        requireArgumentCount(function, arguments.size(), 2);
        requireInteger(function, getCommonType(arguments[0].type, arguments[1].type));
        return makeCallNode(ScalarType::Int64, function, std::move(arguments));
    }
    if (function == "min" || function == "max") {
        requireArgumentCount(function, arguments.size(), 2);
        const ScalarType type = getCommonType(arguments[0].type, arguments[1].type);
        return makeCallNode(type, function, std::move(arguments));
    }
    static const std::map<std::string, std::size_t> arities{
        {"abs", 1},  {"acos", 1},     {"asin", 1}, {"atan", 1},  {"atan2", 2}, {"cbrt", 1},
        {"ceil", 1}, {"copysign", 2}, {"cos", 1},  {"cosh", 1},  {"erf", 1},   {"exp", 1},
        {"exp2", 1}, {"expm1", 1},    {"fabs", 1}, {"floor", 1}, {"fmax", 2},  {"fmin", 2},
        {"fmod", 2}, {"hypot", 2},    {"log", 1},  {"log10", 1}, {"log1p", 1}, {"log2", 1},
        {"pow", 2},  {"round", 1},    {"sin", 1},  {"sinh", 1},  {"sqrt", 1},  {"tan", 1},
        {"tanh", 1}, {"trunc", 1},    {"fma", 3}};
    const bool isFloat =
        !arities.contains(function) && function.ends_with('f') && function != "absf";
    const auto it = arities.find(isFloat ? function.substr(0, function.size() - 1) : function);
    if (it == arities.end())
        throw InputError(quoteExcerpt(function) + " is not a pure math function");
    requireArgumentCount(function, arguments.size(), it->second);
    ScalarType type = isFloat ? ScalarType::Float : ScalarType::Double;
    if (function == "abs") {
        requireInteger(function, arguments[0].type);
        type = ScalarType::Int32;
    }
    return makeCallNode(type, function, std::move(arguments));
}

bool maySetErrno(const Expression& expression) {
    static const std::set<std::string_view> errnoFreeFunctions{
        "cbrt", "ceil", "copysign", "fabs", "floor", "fma",
        "fmax", "fmin", "max",      "min",  "round", "trunc"};
    const std::string_view name = expression.function;
    return expression.kind == Kind::Call && isFloating(expression.type) &&
           !errnoFreeFunctions.contains(name) &&
           !errnoFreeFunctions.contains(name.substr(0, name.size() - 1));
}

Expression bitCastToInteger(Expression value) {
    if (!isFloating(value.type))
        return value;
    const ScalarType type = value.type == ScalarType::Float ? ScalarType::Int32 : ScalarType::Int64;
    return makeCallNode(type, bitCastName, {std::move(value)});
}

Expression makeCheckedIndex(Expression index, Expression size) {
    return makeCallNode(ScalarType::Int64, indexCheckName, {std::move(index), std::move(size)});
}

Expression removeIndexChecks(const Expression& expression) {
    return rewriteExpression(expression, [](const Expression& subexpression) {
        return subexpression.function == indexCheckName ? subexpression.operands[0] : subexpression;
    });
}

Expression withOperands(const Expression& expression, std::vector<Expression> operands) {
    switch (expression.kind) {
    case Kind::Unary: return makeUnary(expression.opcode, std::move(operands[0]));
    case Kind::Binary: {
        Expression result =
            makeBinary(std::move(operands[0]), expression.opcode, std::move(operands[1]));
        // A product stays fused when its factors turn out to be constants.
        if (const std::optional<std::size_t> fusedIndex = expression.fusedOperand;
            fusedIndex && result.type == expression.type &&
            result.operands[*fusedIndex].type == result.type &&
            skipNegation(result.operands[*fusedIndex]).opcode == Operator::Multiply &&
            isConstant(result.operands[*fusedIndex]))
            result.fusedOperand = fusedIndex;
        return result;
    }
    case Kind::Select:
        return makeSelect(std::move(operands[0]), std::move(operands[1]), std::move(operands[2]));
    case Kind::Cast: return makeCast(expression.type, std::move(operands[0]));
    default:
        if (isMinOrMax(expression))
            return makeCall(expression.function, std::move(operands));
        return {expression.kind,  expression.type,     expression.opcode,  expression.function,
                expression.index, expression.constant, std::move(operands)};
    }
}

Expression rewriteExpression(const Expression& expression,
                             const std::function<Expression(const Expression&)>& rewriter) {
    std::vector<Expression> operands;
    operands.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands)
        operands.push_back(rewriteExpression(operand, rewriter));
    return rewriter(withOperands(expression, std::move(operands)));
}

bool containsKind(const Expression& expression, Kind kind) {
    return expression.kind == kind ||
           std::ranges::any_of(expression.operands, [&](const Expression& operand) {
               return containsKind(operand, kind);
           });
}

bool isBooleanValued(const Expression& expression) {
    return isLogical(expression.opcode) || isComparison(expression.opcode);
}

std::string_view getOperationName(const Expression& expression) {
    return expression.kind == Kind::Call ? std::string_view(expression.function)
                                         : getSpelling(expression.opcode);
}

bool isMinOrMax(const Expression& expression) {
    return expression.function == "min" || expression.function == "max";
}

bool isDivisionOrFloorDivision(const Expression& expression) {
    return isDivision(expression.opcode) || expression.function == "floord";
}

bool hasGuardedOperands(const Expression& expression) {
    return expression.kind == Kind::Select || isShortCircuit(expression.opcode);
}

std::optional<bool> getGuardOutcome(const Expression& expression, std::size_t operandIndex) {
    if (operandIndex == 0 || !hasGuardedOperands(expression))
        return std::nullopt;
    return operandIndex == 1 && expression.opcode != Operator::LogicalOr;
}

Expression makeOutcomeTest(const Expression& condition, bool outcome) {
    return outcome ? condition : makeUnary(Operator::LogicalNot, condition);
}

} // namespace lw
