#include "model/formats/daisytuner/symbolic.h"

#include "model/expression/token_cursor.h"
#include "model/formats/daisytuner/format_version.h"
#include "model/formats/daisytuner/operations.h"
#include "model/formats/daisytuner/types.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <array>
#include <cmath>
#include <numeric>

namespace lw::daisytuner {
namespace {

using Kind = Expression::Kind;

/// `/` is exact in this syntax, so an integer keeps its denominator until something rounds it.
struct Fraction {
    Expression numerator;
    long denominator = 1;
};

Expression multiplyByConstant(Expression value, long factor) {
    return buildProduct(makeIntegerConstant(factor), std::move(value));
}

long multiplyDenominators(long lhs, long rhs) {
    if (lhs * rhs > limits::maxStepArgument)
        throw LimitExceeded("has a denominator larger than " +
                            std::to_string(limits::maxStepArgument));
    return lhs * rhs;
}

Expression toExpression(Fraction value) {
    if (value.denominator == 1)
        return std::move(value.numerator);
    return makeBinary(
        std::move(value.numerator), Operator::Divide,
        makeFloatingConstant(static_cast<double>(value.denominator), ScalarType::Double));
}

/// The value of a small integer constant. Halves are saved as `(1.0/2.0)`, so its type may be
/// floating-point.
std::optional<long> findSmallInteger(const Fraction& value) {
    if (value.numerator.kind != Kind::Constant || value.denominator != 1)
        return std::nullopt;
    const double number =
        std::visit([](auto constantValue) { return static_cast<double>(constantValue); },
                   value.numerator.constant);
    if (number != std::trunc(number) || std::abs(number) > limits::maxStepArgument)
        return std::nullopt;
    return static_cast<long>(number);
}

Fraction combineFractions(Fraction left, Operator opcode, Fraction right) {
    if (opcode == Operator::Divide) {
        const long divisor = findSmallInteger(right).value_or(0);
        if (const std::optional<long> dividend = findSmallInteger(left))
            left.numerator = makeIntegerConstant(*dividend);
        if (divisor > 0 && !isFloating(left.numerator.type))
            return {std::move(left.numerator), multiplyDenominators(left.denominator, divisor)};
        return {makeBinary(makeCast(ScalarType::Double, toExpression(std::move(left))),
                           Operator::Divide, toExpression(std::move(right)))};
    }
    if (isFloating(left.numerator.type) || isFloating(right.numerator.type))
        return {makeBinary(toExpression(std::move(left)), opcode, toExpression(std::move(right)))};
    if (opcode == Operator::Multiply)
        return {buildProduct(std::move(left.numerator), std::move(right.numerator)),
                multiplyDenominators(left.denominator, right.denominator)};
    const long commonDenominator = std::lcm(left.denominator, right.denominator);
    return {
        makeBinary(
            multiplyByConstant(std::move(left.numerator), commonDenominator / left.denominator),
            opcode,
            multiplyByConstant(std::move(right.numerator), commonDenominator / right.denominator)),
        isAdditive(opcode) ? multiplyDenominators(commonDenominator, 1) : 1};
}

Expression roundFraction(const std::string& function, Fraction value) {
    if (isFloating(value.numerator.type))
        return makeCall(function, {toExpression(std::move(value))});
    if (value.denominator == 1)
        return std::move(value.numerator);
    const long roundingBias = function == "ceil" ? value.denominator - 1 : 0;
    return makeCall("floord",
                    {buildSum(std::move(value.numerator), makeIntegerConstant(roundingBias)),
                     makeIntegerConstant(value.denominator)});
}

/// Returns `operand`, or throws if it is large. Operations that duplicate an operand grow
/// exponentially when nested.
Expression requireSmallOperand(Expression operand) {
    constexpr std::size_t maxNodeCount = 100;
    if (countExpressionNodes(operand) > maxNodeCount)
        throw UnsupportedConstruct("an expression is too large to expand");
    return operand;
}

/// Recognizes the floor division that Loopwright exports. Lifted literally, it would split every
/// domain at zero.
bool hasFloorCorrection(const Expression& dividend, const Expression& divisor) {
    return dividend.opcode == Operator::Add && !isFloating(dividend.type) &&
           findSmallInteger({divisor}) > 1 && !isFloating(divisor.type) &&
           Polynomial(dividend.operands[1]) ==
               Polynomial(buildFloorCorrection(dividend.operands[0], divisor));
}

Expression buildSymbolicCall(const std::string& function, std::vector<Fraction> arguments) {
    static const std::map<std::string, std::string> variadicOperations{
        {"And", "&&"}, {"Or", "||"}, {"min", "min"}, {"max", "max"}};
    static const std::map<std::string, std::string> operations{
        {"idiv", "/"}, {"imod", "%"}, {"Eq", "=="}, {"Ne", "!="}, {"Not", "!"}};
    const bool hasOneArgument = arguments.size() == 1;
    if (hasOneArgument && (function == "floor" || function == "ceil" || function == "ceiling"))
        return roundFraction(function == "floor" ? "floor" : "ceil", std::move(arguments[0]));
    std::vector<Expression> operands;
    operands.reserve(arguments.size());
    for (Fraction& argument : arguments)
        operands.push_back(toExpression(std::move(argument)));
    if (variadicOperations.contains(function)) {
        Expression result = std::move(operands[0]);
        for (std::size_t index = 1; index < operands.size(); ++index)
            result = buildOperation(variadicOperations.at(function),
                                    {std::move(result), std::move(operands[index])});
        return result;
    }
    if (function == "idiv" && operands.size() == 2 && hasFloorCorrection(operands[0], operands[1]))
        return makeCall("floord", {operands[0].operands[0], operands[1]});
    if (operations.contains(function))
        return buildOperation(operations.at(function), std::move(operands));
    if (hasOneArgument && (function == "iabs" || function == "abs"))
        return buildOperation("abs", {requireSmallOperand(std::move(operands[0]))});
    if (hasOneArgument && function == "trunc_i32")
        return makeCast(ScalarType::Int32, std::move(operands[0]));
    if (hasOneArgument && function == "zext_i64")
        return makeCast(ScalarType::Int64, castToUnsigned(std::move(operands[0])));
    throw UnsupportedConstruct("the function " + quoteExcerpt(function) + " is not understood");
}

constexpr auto symbolicInfixRules = std::to_array<InfixRule>({{"<", 0},
                                                              {"<=", 0},
                                                              {">", 0},
                                                              {">=", 0},
                                                              {"==", 0},
                                                              {"!=", 0},
                                                              {"+", 1},
                                                              {"-", 1},
                                                              {"*", 2},
                                                              {"/", 2}});

class SymbolicParser : private TokenCursor {
public:
    SymbolicParser(const std::string& text, const SymbolLookup& lookUpSymbol)
        : TokenCursor(text), text_(text), lookUpSymbol_(lookUpSymbol) {}

    Expression parseFullExpression() {
        Fraction value = parseBinaryExpression();
        expectEnd();
        return toExpression(std::move(value));
    }

private:
    Fraction parseBinaryExpression() {
        return parseInfixOperations(
            *this, symbolicInfixRules, 0, [&](int) { return parseUnaryExpression(); },
            [](Fraction left, const Token& token, Fraction right, bool) {
                return combineFractions(std::move(left), parseBinaryOperator(token.text),
                                        std::move(right));
            });
    }

    Fraction parseUnaryExpression() {
        return parseNested([&] {
            return acceptToken("-") ? negateFraction(parseUnaryExpression()) : parsePower();
        });
    }

    static Fraction negateFraction(Fraction value) {
        if (value.numerator.kind == Kind::Constant)
            std::visit([](auto& constantValue) { constantValue = -constantValue; },
                       value.numerator.constant);
        else
            value.numerator = makeUnary(Operator::Negate, std::move(value.numerator));
        return value;
    }

    Fraction parsePower() {
        Fraction base = parsePrimaryExpression();
        if (!acceptToken("**") && !acceptToken("^"))
            return base;
        constexpr long maxExponent = 8;
        const long exponent = findSmallInteger(parseUnaryExpression()).value_or(-1);
        if (exponent < 0 || exponent > maxExponent)
            throw UnsupportedConstruct("the exponent in " + quoteExcerpt(text_) +
                                       " is not an integer from 0 to " +
                                       std::to_string(maxExponent));
        Fraction result{makeIntegerConstant(1)};
        for (long count = 0; count < exponent; ++count)
            result = combineFractions(std::move(result), Operator::Multiply,
                                      {requireSmallOperand(base.numerator), base.denominator});
        return result;
    }

    Fraction parsePrimaryExpression() {
        const Token& token = peekToken();
        if (acceptToken("("))
            return expectClosingParenthesis(parseBinaryExpression());
        if (token.kind != Token::Kind::Number && token.kind != Token::Kind::Name)
            throwUnexpectedToken("a value");
        consumeToken();
        if (token.kind == Token::Kind::Number)
            return {parseNumberLiteral(token.text)};
        if (!acceptToken("("))
            return {resolveName(token.text)};
        if (token.text.ends_with("sizeof"))
            throw UnsupportedConstruct("the size of a type is not understood");
        std::vector<Fraction> arguments{parseBinaryExpression()};
        while (acceptToken(","))
            arguments.push_back(parseBinaryExpression());
        return expectClosingParenthesis({buildSymbolicCall(token.text, std::move(arguments))});
    }

    Fraction expectClosingParenthesis(Fraction value) {
        expectToken(")");
        return value;
    }

    Expression resolveName(const std::string& name) const {
        if (std::optional<Expression> value = lookUpSymbol_(name))
            return std::move(*value);
        if (name == "True" || name == "true" || name == "False" || name == "false")
            return makeIntegerConstant(name.size() == 4 ? 1 : 0);
        if (name == "__daisy_nullptr")
            throw UnsupportedConstruct("an expression tests or assigns a null pointer");
        throw InputError(quoteExcerpt(name) + " is not a container");
    }

    const std::string& text_;
    const SymbolLookup& lookUpSymbol_;
};

bool hasOrderedFloatComparison(const Expression& condition) {
    return (isLessOrLessEqual(condition.opcode) &&
            std::ranges::any_of(condition.operands, isFloating, &Expression::type)) ||
           std::ranges::any_of(condition.operands, hasOrderedFloatComparison);
}

std::string computeConditionKey(const Expression& condition, bool isNegated);

void addClauses(const Expression& condition, Operator opcode, bool isNegated,
                std::set<std::string>& keys) {
    if (condition.opcode != opcode) {
        keys.insert(computeConditionKey(condition, isNegated));
        return;
    }
    for (const Expression& operand : condition.operands)
        addClauses(operand, opcode, isNegated, keys);
}

/// Conditions that differ only in the order of their operands have equal keys.
std::string computeConditionKey(const Expression& condition, bool isNegated) {
    const Operator opcode = condition.opcode;
    const auto getOperandKey = [&](bool isSecond) {
        return getStructuralKey(condition.operands[isSecond ? 1 : 0]);
    };
    if (opcode == Operator::LogicalNot)
        return computeConditionKey(condition.operands[0], !isNegated);
    if (isShortCircuit(opcode)) {
        std::set<std::string> keys;
        addClauses(condition, opcode, isNegated, keys);
        return ((opcode == Operator::LogicalAnd) != isNegated ? "And(" : "Or(") +
               joinStrings(std::vector(keys.begin(), keys.end()), ",") + ')';
    }
    if (isEquality(opcode)) {
        const bool isSwapped = getOperandKey(true) < getOperandKey(false);
        return getOperandKey(isSwapped) + ((opcode == Operator::Equal) != isNegated ? "==" : "!=") +
               getOperandKey(!isSwapped);
    }
    if (isLessOrLessEqual(opcode))
        return getOperandKey(isNegated) + ((opcode == Operator::Less) != isNegated ? "<" : "<=") +
               getOperandKey(!isNegated);
    return (isNegated ? "!" : "") + getStructuralKey(condition);
}

} // namespace

Expression parseSymbolic(const std::string& text, const SymbolLookup& lookUpSymbol) {
    try {
        return SymbolicParser(text, lookUpSymbol).parseFullExpression();
    } catch (SyntaxError& error) {
        error.addContext(quoteExcerpt(text));
        throw;
    }
}

bool isNegation(const Expression& lhs, const Expression& rhs) {
    if (!hasOrderedFloatComparison(lhs))
        return isNegationIgnoringNan(lhs, rhs);
    const auto isExplicitNegation = [](const Expression& first, const Expression& second) {
        return first.opcode == Operator::LogicalNot &&
               getStructuralKey(first.operands[0]) == getStructuralKey(second);
    };
    return isExplicitNegation(lhs, rhs) || isExplicitNegation(rhs, lhs);
}

bool isNegationIgnoringNan(const Expression& lhs, const Expression& rhs) {
    return computeConditionKey(lhs, true) == computeConditionKey(rhs, false);
}

Expression buildFloorCorrection(const Expression& dividend, const Expression& divisor) {
    return buildProduct((Polynomial(divisor) - Polynomial(1)).toExpression(),
                        makeCall("max", {makeIntegerConstant(-1),
                                         makeCall("min", {dividend, makeIntegerConstant(0)})}));
}

} // namespace lw::daisytuner
