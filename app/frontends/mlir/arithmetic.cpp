#include "app/frontends/mlir/arithmetic.h"

#include "model/formats/mlir/math_operations.h"
#include "model/support/errors.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

namespace lw {
namespace {

using Operands = std::vector<Expression>;
using OperatorTable = std::map<std::string, Operator>;

ScalarType getUnsignedType(NumberType type) {
    return static_cast<ScalarType>(static_cast<int>(type.scalar) + 1);
}

long getSignedMax(NumberType type) {
    return std::numeric_limits<long>::max() >> (64 - 8 * getByteSize(type.scalar));
}

Expression castToUnsigned(const Expression& value, NumberType type) {
    return type.isBoolean ? value : makeCast(getUnsignedType(type), value);
}

Expression castToSigned(const Expression& value, NumberType type) {
    return type.isBoolean ? makeUnary(Operator::Negate, value) : value;
}

Expression buildMathCall(std::string_view function, ScalarType type, const Operands& operands) {
    return makeCall(std::string(function) + (type == ScalarType::Float ? "f" : ""), operands);
}

Expression buildIntegerComparison(const ArithmeticOp& operation, const Operands& operands) {
    static constexpr std::array opcodes{
        Operator::Equal,   Operator::NotEqual,     Operator::Less, Operator::LessEqual,
        Operator::Greater, Operator::GreaterEqual, Operator::Less, Operator::LessEqual,
        Operator::Greater, Operator::GreaterEqual};
    constexpr long firstSignedPredicate = 2;
    constexpr long firstUnsignedPredicate = 6;
    const auto convertOperand = [&](const Expression& value) {
        if (operation.predicate >= firstUnsignedPredicate)
            return castToUnsigned(value, operation.operandType);
        return operation.predicate >= firstSignedPredicate
                   ? castToSigned(value, operation.operandType)
                   : value;
    };
    return makeBinary(convertOperand(operands[0]), opcodes.at(operation.predicate),
                      convertOperand(operands[1]));
}

/// The predicates are: false, oeq, ogt, oge, olt, ole, one, ord, and then ueq to une, uno and true.
Expression buildFloatComparison(long predicate, const Expression& left, const Expression& right) {
    static constexpr std::array opcodes{Operator::None,    Operator::Equal,
                                        Operator::Greater, Operator::GreaterEqual,
                                        Operator::Less,    Operator::LessEqual};
    static constexpr std::array inversePredicates{6, 5, 4, 3, 2, 1, 7, 0};
    constexpr long notEqualPredicate = 6;
    constexpr long orderedPredicate = 7;
    if (predicate > orderedPredicate)
        return makeUnary(Operator::LogicalNot,
                         buildFloatComparison(
                             inversePredicates.at(predicate - orderedPredicate - 1), left, right));
    if (predicate == orderedPredicate)
        return makeBinary(makeBinary(left, Operator::Equal, left), Operator::LogicalAnd,
                          makeBinary(right, Operator::Equal, right));
    if (predicate == notEqualPredicate)
        return makeBinary(makeBinary(left, Operator::Less, right), Operator::LogicalOr,
                          makeBinary(left, Operator::Greater, right));
    return predicate == 0 ? makeIntegerConstant(0) : makeBinary(left, opcodes.at(predicate), right);
}

/// Unlike fmax and fmin, propagates NaN and orders -0 below +0.
Expression buildIeeeMinMax(bool isMaximum, const Expression& left, const Expression& right) {
    if (const double* bound = std::get_if<double>(&right.constant);
        right.kind == Expression::Kind::Constant && bound != nullptr && !std::isnan(*bound) &&
        (*bound != 0 || std::signbit(*bound) != isMaximum))
        return makeSelect(
            makeBinary(left, isMaximum ? Operator::LessEqual : Operator::GreaterEqual, right),
            right, left);
    const Expression zero = makeFloatingConstant(0, left.type);
    const Expression signedZeroResult =
        isMaximum ? makeBinary(left, Operator::Add, right)
                  : makeUnary(Operator::Negate, makeBinary(makeUnary(Operator::Negate, left),
                                                           Operator::Subtract, right));
    return makeSelect(
        makeBinary(makeBinary(left, isMaximum ? Operator::Greater : Operator::Less, right),
                   Operator::LogicalOr, makeBinary(left, Operator::NotEqual, left)),
        left,
        makeSelect(makeBinary(makeBinary(left, Operator::Equal, zero), Operator::LogicalAnd,
                              makeBinary(right, Operator::Equal, zero)),
                   signedZeroResult, right));
}

std::optional<Expression> buildFloatOperation(const ArithmeticOp& operation,
                                              const Operands& operands) {
    static const OperatorTable opcodes{{"arith.addf", Operator::Add},
                                       {"arith.subf", Operator::Subtract},
                                       {"arith.mulf", Operator::Multiply},
                                       {"arith.divf", Operator::Divide}};
    const std::string& name = operation.name;
    const ScalarType type = operation.operandType.scalar;
    if (const auto entry = opcodes.find(name); entry != opcodes.end())
        return makeBinary(operands[0], entry->second, operands[1]);
    if (const auto* mathOperation =
            std::ranges::find(mathOperations, name, &MathOperation::operation);
        mathOperation != mathOperations.end())
        return buildMathCall(mathOperation->function, type, operands);
    if (name == "arith.negf")
        return makeUnary(Operator::Negate, operands[0]);
    if (name == "arith.cmpf")
        return buildFloatComparison(operation.predicate, operands[0], operands[1]);
    if (name == "arith.maximumf" || name == "arith.minimumf")
        return buildIeeeMinMax(name == "arith.maximumf", operands[0], operands[1]);
    if (name == "vector.fma")
        return makeBinary(operands[2], Operator::Add,
                          makeBinary(operands[0], Operator::Multiply, operands[1]));
    if (name == "math.rsqrt")
        return makeBinary(makeFloatingConstant(1, type), Operator::Divide,
                          buildMathCall("sqrt", type, operands));
    if (name == "math.isnan")
        return makeBinary(operands[0], Operator::NotEqual, operands[0]);
    if (name == "arith.fptoui" && !operation.resultType.isBoolean)
        return makeCast(getUnsignedType(operation.resultType), operands[0]);
    if (name == "arith.extf" || name == "arith.truncf" ||
        (name == "arith.fptosi" && !operation.resultType.isBoolean))
        return operands[0];
    return std::nullopt;
}

std::optional<Expression> buildIntegerConversion(const ArithmeticOp& operation,
                                                 const Expression& value) {
    const std::string& name = operation.name;
    const bool isSigned = name == "arith.extsi" || name == "arith.trunci" ||
                          name == "arith.index_cast" || name == "arith.sitofp";
    if (!isSigned && name != "arith.extui" && name != "arith.index_castui" &&
        name != "arith.uitofp")
        return std::nullopt;
    if (operation.resultType.isBoolean)
        return makeBinary(value, Operator::BitAnd, makeIntegerConstant(1));
    return isSigned ? castToSigned(value, operation.operandType)
                    : castToUnsigned(value, operation.operandType);
}

std::optional<Expression> buildBooleanOperation(const std::string& name, const Operands& operands) {
    static const OperatorTable opcodes{
        {"arith.andi", Operator::LogicalAnd},  {"arith.ori", Operator::LogicalOr},
        {"arith.xori", Operator::NotEqual},    {"arith.addi", Operator::NotEqual},
        {"arith.subi", Operator::NotEqual},    {"arith.muli", Operator::LogicalAnd},
        {"arith.maxui", Operator::LogicalOr},  {"arith.minui", Operator::LogicalAnd},
        {"arith.maxsi", Operator::LogicalAnd}, {"arith.minsi", Operator::LogicalOr}};
    const auto entry = opcodes.find(name);
    return entry == opcodes.end()
               ? std::nullopt
               : std::optional(makeBinary(operands[0], entry->second, operands[1]));
}

Expression buildRoundedDivision(bool roundsUp, const Expression& left, const Expression& right) {
    const Expression zero = makeIntegerConstant(0);
    if (right.kind == Expression::Kind::Constant && std::get<long>(right.constant) > 0)
        return roundsUp
                   ? makeUnary(Operator::Negate,
                               makeCall("floord", {makeUnary(Operator::Negate,
                                                             makeCast(ScalarType::Int64, left)),
                                                   right}))
                   : makeCall("floord", {left, right});
    const Expression needsAdjustment = makeBinary(
        makeBinary(makeBinary(left, Operator::Remainder, right), Operator::NotEqual, zero),
        Operator::LogicalAnd,
        makeBinary(makeBinary(left, Operator::Less, zero),
                   roundsUp ? Operator::Equal : Operator::NotEqual,
                   makeBinary(right, Operator::Less, zero)));
    return makeBinary(makeBinary(left, Operator::Divide, right),
                      roundsUp ? Operator::Add : Operator::Subtract, needsAdjustment);
}

std::optional<Expression> buildIntegerOperation(const ArithmeticOp& operation,
                                                const Operands& operands) {
    static const OperatorTable wrappingOperators{
        {"addi", Operator::Add}, {"subi", Operator::Subtract}, {"muli", Operator::Multiply}};
    static const OperatorTable signedOperators{
        {"divsi", Operator::Divide},     {"remsi", Operator::Remainder},
        {"shrsi", Operator::ShiftRight}, {"andi", Operator::BitAnd},
        {"ori", Operator::BitOr},        {"xori", Operator::BitXor}};
    static const OperatorTable unsignedOperators{{"divui", Operator::Divide},
                                                 {"remui", Operator::Remainder},
                                                 {"shrui", Operator::ShiftRight},
                                                 {"shli", Operator::ShiftLeft}};
    const NumberType type = operation.operandType;
    const auto convertOperand = [&](std::size_t index, bool isSigned) {
        return isSigned ? operands[index] : castToUnsigned(operands[index], type);
    };
    const auto applyOperator = [&](Operator opcode, bool isSigned) {
        return makeBinary(convertOperand(0, isSigned), opcode, convertOperand(1, isSigned));
    };
    if (operation.name == "math.absi")
        return makeSelect(makeBinary(operands[0], Operator::Less, makeIntegerConstant(0)),
                          makeUnary(Operator::Negate, castToUnsigned(operands[0], type)),
                          castToUnsigned(operands[0], type));
    if (!operation.name.starts_with("arith."))
        return std::nullopt;
    const std::string name = operation.name.substr(operation.name.find('.') + 1);
    // Narrower types are promoted to int, which does not overflow.
    if (const auto it = wrappingOperators.find(name); it != wrappingOperators.end())
        return applyOperator(it->second,
                             type.isIndex || !operation.mayWrap || type.scalar < ScalarType::Int32);
    if (const auto it = signedOperators.find(name); it != signedOperators.end())
        return applyOperator(it->second, true);
    if (const auto it = unsignedOperators.find(name); it != unsignedOperators.end())
        return applyOperator(it->second, false);
    if (name == "maxsi" || name == "minsi" || name == "maxui" || name == "minui")
        return makeCall(name.substr(0, 3), {convertOperand(0, name.ends_with("si")),
                                            convertOperand(1, name.ends_with("si"))});
    if (name == "floordivsi" || name == "ceildivsi")
        return buildRoundedDivision(name == "ceildivsi", operands[0], operands[1]);
    if (name == "ceildivui")
        return makeBinary(applyOperator(Operator::Divide, false), Operator::Add,
                          makeBinary(applyOperator(Operator::Remainder, false), Operator::NotEqual,
                                     makeIntegerConstant(0)));
    return std::nullopt;
}

std::optional<Expression> buildUncastExpression(const ArithmeticOp& operation,
                                                const Operands& operands) {
    if (operands.empty())
        return std::nullopt;
    if (operation.name == "arith.select")
        return makeSelect(operands[0], operands[1], operands[2]);
    if (isFloating(operation.operandType.scalar))
        return buildFloatOperation(operation, operands);
    if (operation.name == "arith.cmpi")
        return buildIntegerComparison(operation, operands);
    if (std::optional<Expression> value = buildIntegerConversion(operation, operands[0]))
        return value;
    return operation.operandType.isBoolean ? buildBooleanOperation(operation.name, operands)
                                           : buildIntegerOperation(operation, operands);
}

} // namespace

Expression buildArithmeticExpression(const ArithmeticOp& operation, const Operands& operands) {
    const std::optional<Expression> value = buildUncastExpression(operation, operands);
    if (!value)
        throw InputError("the operation " + operation.name +
                         (operation.operandType.isBoolean ? " on i1" : ""));
    return operation.resultType.isBoolean && isBooleanValued(*value)
               ? *value
               : makeCast(operation.resultType.scalar, *value);
}

Expression getReductionIdentity(const std::string& name, NumberType type) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    static const std::map<std::string, double> floatIdentities{
        {"arith.addf", 0},      {"arith.mulf", 1},      {"arith.maximumf", -infinity},
        {"arith.maxnumf", nan}, {"arith.minnumf", nan}, {"arith.minimumf", infinity}};
    if (const auto it = floatIdentities.find(name); it != floatIdentities.end())
        return makeFloatingConstant(it->second, type.scalar);
    const long maxValue = type.isBoolean ? 0 : getSignedMax(type);
    const std::map<std::string, long> integerIdentities{
        {"arith.addi", 0},  {"arith.muli", 1},   {"arith.andi", -1},
        {"arith.ori", 0},   {"arith.xori", 0},   {"arith.maxsi", -maxValue - 1},
        {"arith.maxui", 0}, {"arith.minui", -1}, {"arith.minsi", maxValue}};
    if (const auto it = integerIdentities.find(name); it != integerIdentities.end())
        return makeIntegerLiteral(it->second, type);
    throw InputError("a reduction by " + name);
}

Expression makeIntegerLiteral(long value, NumberType type) {
    if (type.isBoolean)
        return makeIntegerConstant(value & 1);
    const ScalarType literalType = std::max(type.scalar, ScalarType::Int32);
    if (literalType == type.scalar && value == -getSignedMax(type) - 1) // C has no literal for it.
        return makeBinary(makeIntegerConstant(value + 1, literalType), Operator::Subtract,
                          makeIntegerConstant(1));
    return makeIntegerConstant(value, literalType);
}

Expression makeZeroLiteral(NumberType type) {
    return isFloating(type.scalar) ? makeFloatingConstant(0, type.scalar)
                                   : makeIntegerLiteral(0, type);
}

} // namespace lw
