#include "model/formats/dace/python_functions.h"

#include "model/expression/polynomial.h"
#include "model/formats/dace/python.h"
#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace lw::dace {
namespace {

using Kind = Expression::Kind;

/// C++ picks the float overload only if all arguments are floats.
Expression buildMathCall(const std::string& name, std::vector<Expression> arguments) {
    const bool isSinglePrecision = std::ranges::all_of(
        arguments, [](const Expression& argument) { return argument.type == ScalarType::Float; });
    return makeCall(name + (isSinglePrecision ? "f" : ""), std::move(arguments));
}

/// Recognizes `max(a, 0) / d - max(d - 1 - a, 0) / d`, which formatPython emits, as `floord(a, d)`.
/// The unrecognized form has four affine pieces, and a few of them in one bound exhaust the budget
/// for lifting.
std::optional<Expression> matchFloorDivision(const Expression& left, const Expression& right) {
    const auto isClampedQuotient = [](const Expression& value) {
        return value.opcode == Operator::Divide && !isFloating(value.type) &&
               !isUnsigned(value.type) && value.operands[0].function == "max" &&
               Polynomial(value.operands[0].operands[1]).getConstant() == 0;
    };
    if (!isClampedQuotient(left) || !isClampedQuotient(right))
        return std::nullopt;
    const Expression& dividend = left.operands[0].operands[0];
    const long divisor = Polynomial(left.operands[1]).getConstant().value_or(0);
    if (divisor <= 0 || Polynomial(right.operands[1]).getConstant() != divisor ||
        (Polynomial(dividend) + Polynomial(right.operands[0].operands[0])).getConstant() !=
            divisor - 1)
        return std::nullopt;
    return makeCall("floord", {dividend, left.operands[1]});
}

ScalarType getCommonType(const Expression& left, const Expression& right) {
    return std::max({left.type, right.type, ScalarType::Int32});
}

/// The value of a literal, which may be negated and cast.
std::optional<double> evaluateLiteral(const Expression& value) {
    if (value.kind == Kind::Constant)
        return std::visit([](auto number) { return static_cast<double>(number); }, value.constant);
    if (value.opcode == Operator::Negate)
        return evaluateLiteral(value.operands[0]).transform(std::negate<>());
    if (value.kind == Kind::Cast && isFloating(value.type))
        return evaluateLiteral(value.operands[0]);
    if (value.kind == Kind::Cast)
        return evaluateLiteral(value.operands[0]).transform([](double number) {
            return std::trunc(number);
        });
    if (value.kind != Kind::Binary)
        return std::nullopt;
    const std::optional<double> left = evaluateLiteral(value.operands[0]);
    const std::optional<double> right = evaluateLiteral(value.operands[1]);
    if (!left || !right)
        return std::nullopt;
    switch (value.opcode) {
    case Operator::Add: return *left + *right;
    case Operator::Subtract: return *left - *right;
    case Operator::Multiply: return *left * *right;
    case Operator::Divide: return *left / *right;
    default: return std::nullopt;
    }
}

/// `dace::math::ipow`, then `reciprocal` for a negative exponent. Both keep the base's type.
Expression multiplyRepeatedly(const Expression& base, long exponent) {
    constexpr long maxFactors = 64;
    const long count = std::abs(exponent);
    Expression product = count == 0 ? makeIntegerConstant(1) : base;
    if (count <= maxFactors && count * countExpressionNodes(base) <= limits::maxBodyTokens) {
        for (long factor = 1; factor < count; ++factor)
            product = makeCast(base.type, makeBinary(std::move(product), Operator::Multiply, base));
    } else if (isFloating(base.type)) {
        product = makeCast(base.type, makeCall("pow", {base, makeIntegerConstant(count)}));
    } else {
        throw InputError("an integer power is too large to expand into multiplications");
    }
    return exponent < 0 ? makeCast(base.type, makeBinary(makeIntegerConstant(1), Operator::Divide,
                                                         std::move(product)))
                        : product;
}

/// `dace::math::pow`.
Expression callPow(const Expression& base, const Expression& exponent, const Dialect& dialect) {
    using enum ScalarType;
    const bool usesMultiplication =
        dialect.multipliesPowers
            ? !isFloating(exponent.type)
            : base.type == exponent.type && (base.type == Int32 || base.type == UInt32);
    if (!usesMultiplication)
        return buildMathCall("pow", {base, exponent});
    const bool widensToDouble =
        dialect.multipliesPowers && !isFloating(base.type) && !isUnsigned(exponent.type);
    const Expression factor = widensToDouble ? makeCast(Double, base) : base;
    const bool isInteger = !isFloating(factor.type);
    if (const std::optional<long> count = Polynomial(exponent).getConstant())
        return isInteger && *count < 0 ? makeIntegerConstant(0)
                                       : multiplyRepeatedly(factor, *count);
    // A double holds every power that fits in 32 bits, but not one that wraps.
    if (isInteger && factor.type != Int32)
        throw InputError("an integer power has a variable exponent, and may wrap");
    const Expression result = makeCast(factor.type, makeCall("pow", {factor, exponent}));
    return isInteger && !isUnsigned(exponent.type)
               ? makeSelect(makeBinary(exponent, Operator::Less, makeIntegerConstant(0)),
                            makeIntegerConstant(0), result)
               : result;
}

/// `base ** exponent`, for which DaCe looks at the value of a constant exponent, not at its type.
Expression raiseToPower(const Expression& base, const Expression& exponent,
                        const Dialect& dialect) {
    const double value =
        evaluateLiteral(exponent).value_or(std::numeric_limits<double>::infinity());
    if (std::abs(value) <= limits::maxStepArgument && value == std::trunc(value))
        return multiplyRepeatedly(base, static_cast<long>(value));
    if (std::abs(value) != 0.5)
        return callPow(base, exponent, dialect);
    const Expression root = makeCast(base.type, buildMathCall("sqrt", {base}));
    return value < 0
               ? makeCast(base.type, makeBinary(makeIntegerConstant(1), Operator::Divide, root))
               : root;
}

/// C's `%`, or `fmod`.
Expression computeTruncatedRemainder(const Expression& left, const Expression& right) {
    const ScalarType type = getCommonType(left, right);
    return isFloating(type) ? buildMathCall("fmod", {makeCast(type, left), makeCast(type, right)})
                            : makeBinary(left, Operator::Remainder, right);
}

/// `py_floor`: the quotient rounded down.
Expression divideRoundingDown(const Expression& left, const Expression& right) {
    const ScalarType type = getCommonType(left, right);
    const Expression zero = makeIntegerConstant(0);
    Expression quotient = makeBinary(left, Operator::Divide, right);
    if (isFloating(type))
        return buildMathCall("floor", {std::move(quotient)});
    const bool isPositiveDivisor = Polynomial(right).getConstant() > 0;
    const bool isClamped =
        left.function == "max" && Polynomial(left.operands[1]).getConstant() == 0;
    if (isUnsigned(type) || (isPositiveDivisor && isClamped))
        return quotient;
    if (isPositiveDivisor)
        return makeCast(type, makeCall("floord", {left, right}));
    const Expression remainder = makeBinary(left, Operator::Remainder, right);
    const Expression signsDiffer =
        makeBinary(makeBinary(remainder, Operator::Less, zero), Operator::NotEqual,
                   makeBinary(right, Operator::Less, zero));
    return makeBinary(std::move(quotient), Operator::Subtract,
                      makeBinary(makeBinary(remainder, Operator::NotEqual, zero),
                                 Operator::LogicalAnd, signsDiffer));
}

/// `py_mod`: the remainder with the sign of the divisor.
Expression computeFlooredRemainder(const Expression& left, const Expression& right) {
    if (const ScalarType type = getCommonType(left, right); isUnsigned(type) && !isFloating(type))
        return makeBinary(left, Operator::Remainder, right);
    return makeBinary(left, Operator::Subtract,
                      makeBinary(divideRoundingDown(left, right), Operator::Multiply, right));
}

/// Returns nullopt unless `name` is one of DaCe's division or remainder functions.
std::optional<Expression> callDivision(const std::string& name, const Expression& left,
                                       const Expression& right, const Dialect& dialect) {
    static const std::set<std::string> truncatedRemainderNames{"Mod",   "CMod",    "FtnMod",
                                                               "c_mod", "cpp_mod", "ftn_mod"};
    static const std::set<std::string> flooredRemainderNames{"PyMod", "FtnModulo", "py_mod",
                                                             "ftn_modulo"};
    if (flooredRemainderNames.contains(name) || (name == "Mod" && dialect.roundsDown))
        return computeFlooredRemainder(left, right);
    if (truncatedRemainderNames.contains(name))
        return computeTruncatedRemainder(left, right);
    if (name == "py_floor")
        return divideRoundingDown(left, right);
    // A symbolic operand is floating-point if it has a rational coefficient.
    if (name == "int_floor" || name == "__int_floor")
        return isFloating(getCommonType(left, right)) ? divideRoundingDown(left, right)
                                                      : makeBinary(left, Operator::Divide, right);
    if (name == "int_ceil")
        return makeBinary(makeBinary(makeBinary(left, Operator::Add, right), Operator::Subtract,
                                     makeIntegerConstant(1)),
                          Operator::Divide, right);
    return std::nullopt;
}

/// A bare name is C's function on doubles, `std` has overloads, and `math` keeps the argument's
/// type.
Expression callMathFunction(const std::string& module, const std::string& name,
                            std::vector<Expression> arguments) {
    // These round a float to the same value in either precision.
    static const std::set<std::string> exactFunctions{"ceil", "copysign", "fabs",  "floor", "fmax",
                                                      "fmin", "fmod",     "round", "trunc"};
    const ScalarType firstType = arguments.front().type;
    if (module.empty())
        return exactFunctions.contains(name)
                   ? makeCast(ScalarType::Double, buildMathCall(name, std::move(arguments)))
                   : makeCall(name, std::move(arguments));
    const bool keepsType = module == "math" && arguments.size() == 1;
    Expression result = buildMathCall(name, std::move(arguments));
    return keepsType ? makeCast(firstType, std::move(result)) : result;
}

struct Fraction {
    Expression numerator;
    long denominator = 1;
};

Expression multiplyByConstant(const Expression& value, long factor) {
    return factor == 1 ? value : makeBinary(makeIntegerConstant(factor), Operator::Multiply, value);
}

Fraction toFraction(const Expression& value) {
    if (!isFloating(value.type))
        return {value};
    if (value.operands.empty() || value.operands.size() > 2)
        throw InputError("expected an integer expression");
    Fraction left = toFraction(value.operands[0]);
    const Expression divisor = makeIntegerConstant(left.denominator);
    if (value.kind == Kind::Cast)
        return left;
    if (value.kind == Kind::Unary)
        return {makeUnary(Operator::Negate, left.numerator), left.denominator};
    if (value.function == "floor")
        return {makeCall("floord", {left.numerator, divisor})};
    if (value.function == "ceil")
        return {
            makeUnary(Operator::Negate,
                      makeCall("floord", {makeUnary(Operator::Negate, left.numerator), divisor}))};
    const Fraction right = toFraction(value.operands.back());
    const std::optional<long> constant = Polynomial(right.numerator).getConstant();
    if (std::max({left.denominator, right.denominator, std::abs(constant.value_or(0))}) >
        limits::maxStepArgument)
        throw InputError("a constant or denominator is too large; the limit is " +
                         std::to_string(limits::maxStepArgument));
    const Expression leftNumerator = multiplyByConstant(left.numerator, right.denominator);
    const Expression rightNumerator = multiplyByConstant(right.numerator, left.denominator);
    const long commonDenominator = left.denominator * right.denominator;
    if (isAdditive(value.opcode))
        return {makeBinary(leftNumerator, value.opcode, rightNumerator), commonDenominator};
    if (isMinOrMax(value))
        return {makeCall(value.function, {leftNumerator, rightNumerator}), commonDenominator};
    if (value.opcode == Operator::Multiply)
        return {makeBinary(left.numerator, Operator::Multiply, right.numerator), commonDenominator};
    if (value.opcode == Operator::Divide && constant > 0)
        return {leftNumerator, left.denominator * constant.value_or(1)};
    throw InputError("a divisor is not a positive constant");
}

Expression buildNestedCalls(const std::string& function, std::vector<Expression> arguments) {
    for (std::size_t index = 1; index < arguments.size(); ++index)
        arguments[0] = makeCall(function, {arguments[0], arguments[index]});
    return arguments[0];
}

} // namespace

std::optional<ScalarType> findScalarType(const std::string& dtype) {
    using enum ScalarType;
    static const std::map<std::string, ScalarType> types{
        {"bool", Int8},   {"bool_", Int8},    {"int8", Int8},     {"int16", Int16},
        {"int32", Int32}, {"int64", Int64},   {"uint32", UInt32}, {"uint64", UInt64},
        {"uint8", UInt8}, {"uint16", UInt16}, {"float32", Float}, {"float64", Double}};
    const auto it = types.find(dtype);
    return it == types.end() ? std::nullopt : std::optional(it->second);
}

Expression convertTo(ScalarType type, Expression value) {
    const long* integer = std::get_if<long>(&value.constant);
    const bool isInRange =
        value.kind == Kind::Constant && integer != nullptr && *integer >= 0 &&
        (getByteSize(type) == sizeof(long) || *integer <= std::numeric_limits<int>::max());
    return isInRange && !isFloating(type) && type >= ScalarType::Int32
               ? makeIntegerConstant(*integer, type)
               : makeCast(type, std::move(value));
}

bool isBooleanType(const std::string& dtype) {
    return dtype == "bool" || dtype == "bool_";
}

Expression convertToBoolean(Expression value) {
    const long* integer = std::get_if<long>(&value.constant);
    if (value.kind == Kind::Constant && integer != nullptr)
        return makeIntegerConstant(*integer != 0 ? 1 : 0);
    return isBooleanValued(value)
               ? value
               : makeBinary(std::move(value), Operator::NotEqual, makeIntegerConstant(0));
}

Expression buildPythonOperation(Expression left, const std::string& symbol, Expression right,
                                const Dialect& dialect) {
    if (symbol == "**")
        return raiseToPower(left, right, dialect);
    if (symbol == "%")
        return computeTruncatedRemainder(left, right);
    if (symbol == "//" && dialect.roundsDown)
        return divideRoundingDown(left, right);
    if (symbol == "//" && isFloating(getCommonType(left, right))) // dace::math::ifloor
        return makeCast(ScalarType::Int32, divideRoundingDown(left, right));
    if (auto quotient = symbol == "-" ? matchFloorDivision(left, right) : std::nullopt)
        return std::move(*quotient);
    static const std::map<std::string, Operator> pythonOperators{
        {"//", Operator::Divide}, {"and", Operator::LogicalAnd}, {"or", Operator::LogicalOr}};
    const auto entry = pythonOperators.find(symbol);
    return makeBinary(std::move(left),
                      entry == pythonOperators.end() ? parseBinaryOperator(symbol) : entry->second,
                      std::move(right));
}

Expression buildPythonCall(const std::string& module, const std::string& name,
                           std::vector<Expression> arguments, const Dialect& dialect) {
    if (arguments.empty())
        throw InputError(quoteExcerpt(name) + " is called without arguments");
    const Expression& first = arguments.front();
    const Expression& last = arguments.back();
    if (isBooleanType(name))
        return convertToBoolean(first);
    if (const std::optional<ScalarType> type = findScalarType(name))
        return convertTo(*type, first);
    if (name == "SymExpr")
        return first;
    if (name == "min" || name == "max")
        return buildNestedCalls(name, std::move(arguments));
    if (name == "Min" || name == "Max") { // These return the type of their first argument.
        const ScalarType type = first.type;
        const Expression extremum =
            buildNestedCalls(name == "Min" ? "min" : "max", std::move(arguments));
        return module == symbolicModule ? extremum : makeCast(type, extremum);
    }
    if ((name == "abs" || name == "Abs") && isFloating(first.type))
        return buildMathCall("fabs", {first});
    if (name == "abs" || name == "Abs")
        return isUnsigned(first.type)
                   ? first
                   : makeCall("max", {first, makeUnary(Operator::Negate, first)});
    if (name == "IfExpr" && arguments.size() == 3)
        return makeSelect(first, arguments[1], last);
    if (name == "pow" && module == "math" && arguments.size() == 2)
        return callPow(first, last, dialect);
    if (auto result =
            arguments.size() == 2 ? callDivision(name, first, last, dialect) : std::nullopt)
        return std::move(*result);
    return callMathFunction(module, name == "ceiling" ? "ceil" : name, std::move(arguments));
}

Expression getPythonConstant(const std::string& name) {
    static const std::map<std::string, double> constants{
        {"pi", std::numbers::pi},
        {"e", std::numbers::e},
        {"inf", std::numeric_limits<double>::infinity()}};
    if (!constants.contains(name))
        throw InputError(quoteExcerpt(name) + " is not a known constant");
    return makeFloatingConstant(constants.at(name), ScalarType::Double);
}

Expression convertToIntegerArithmetic(const Expression& value) {
    const auto [numerator, denominator] = toFraction(value);
    return denominator == 1
               ? numerator
               : makeBinary(numerator, Operator::Divide, makeIntegerConstant(denominator));
}

} // namespace lw::dace
