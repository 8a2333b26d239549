#include "model/formats/mlir/value_writer.h"

#include "model/formats/mlir/math_operations.h"
#include "model/kernel/body_text.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace lw {
namespace {

using Kind = Expression::Kind;

/// Whether evaluating `value` speculatively could trap.
bool mayFault(const Expression& value) {
    return (value.kind == Kind::Variable && !value.operands.empty()) ||
           (isDivisionOrFloorDivision(value) && !isFloating(value.type) &&
            value.operands[1].kind != Kind::Constant) ||
           std::ranges::any_of(value.operands, mayFault);
}

std::string formatFloatLiteral(double value, ScalarType type) {
    const auto singlePrecisionValue = static_cast<float>(value);
    if (type == ScalarType::Double)
        return std::isfinite(value) ? fmt::format("{:#}", value)
                                    : fmt::format("0x{:X}", std::bit_cast<std::uint64_t>(value));
    if (!std::isfinite(singlePrecisionValue))
        return fmt::format("0x{:X}", std::bit_cast<std::uint32_t>(singlePrecisionValue));
    // MLIR reads a double first, and the shortest digits may not survive being rounded twice.
    const std::string digits = fmt::format("{:#}", singlePrecisionValue);
    double parsedValue = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), parsedValue);
    return static_cast<float>(parsedValue) == singlePrecisionValue
               ? digits
               : formatFloatLiteral(singlePrecisionValue, ScalarType::Double);
}

std::string getConversionName(ScalarType sourceType, ScalarType targetType) {
    const bool isWidening = getByteSize(targetType) > getByteSize(sourceType);
    if (isFloating(sourceType) && isFloating(targetType))
        return isWidening ? "extf" : "truncf";
    if (isFloating(sourceType))
        return isUnsigned(targetType) ? "fptoui" : "fptosi";
    if (isFloating(targetType))
        return isUnsigned(sourceType) ? "uitofp" : "sitofp";
    if (isWidening)
        return isUnsigned(sourceType) ? "extui" : "extsi";
    return getByteSize(targetType) < getByteSize(sourceType) ? "trunci" : "";
}

/// For the operations that differ between signed, unsigned and floating operands.
const char* selectNameByType(ScalarType type, const std::array<const char*, 3>& names) {
    if (isFloating(type))
        return names[2];
    return isUnsigned(type) ? names[1] : names[0];
}

} // namespace

MlirValue ValueWriter::emitValue(const Expression& expression, ScalarType type) {
    if (const long* integer = std::get_if<long>(&expression.constant);
        expression.kind == Kind::Constant && integer != nullptr && type >= expression.type &&
        std::in_range<short>(*integer) && !isUnsigned(expression.type))
        return emitConstant(isFloating(type)
                                ? makeFloatingConstant(static_cast<double>(*integer), type)
                                : makeIntegerConstant(*integer, type));
    return emitConversion(emitExpression(expression), type);
}

MlirValue ValueWriter::emitCondition(const Expression& expression) {
    const MlirValue value = emitExpression(expression);
    return value.isBoolean ? value
                           : emitComparison(value, Operator::NotEqual,
                                            emitValue(makeIntegerConstant(0), value.type));
}

std::string ValueWriter::emitIndex(const Expression& expression) {
    if (expression.kind == Kind::Variable && builder_.indices.contains(expression.index))
        return builder_.indices.at(expression.index).name;
    if (expression.kind == Kind::Constant)
        return builder_.getConstant(fmt::format("{} : index", std::get<long>(expression.constant)));
    if (const std::optional<AffineUse> map = builder_.buildAffineMap({expression}))
        return builder_.defineValue("affine.apply " + map->attribute + map->operands);
    // In a vector loop too it is a scalar: that of the first lane.
    const MlirValue int64Value = ValueWriter(builder_).emitValue(expression, ScalarType::Int64);
    return builder_.defineValue("arith.index_cast " + int64Value.name + " : i64 to index");
}

std::string ValueWriter::emitIndexList(const std::vector<Expression>& subscripts) {
    std::vector<std::string> names;
    names.reserve(subscripts.size());
    for (const Expression& subscript : subscripts)
        names.push_back(emitIndex(subscript));
    return joinStrings(names, ", ");
}

MlirValue ValueWriter::emitLoad(const Expression& element) {
    if (const auto index = builder_.indices.find(element.index); index != builder_.indices.end())
        return {builder_.defineValue("arith.index_cast " + index->second.name + " : index to i64"),
                ScalarType::Int64};
    if (const auto value = builder_.values.find(element.index); value != builder_.values.end()) {
        if (element.operands.empty())
            return value->second;
        return {builder_.defineValue(
                    fmt::format("vector.extract {}[{}] : {} from {}", value->second.name,
                                emitIndexList(element.operands), formatMlirType(element.type),
                                value->second.formatType())),
                element.type};
    }
    const Memref& memref = builder_.memrefs.at(element.index);
    const std::optional<std::string> affineSubscripts = builder_.formatAffineList(element.operands);
    return castFromElementType(
        memref,
        {builder_.defineValue(fmt::format(
             "{}.load {}[{}] : {}", affineSubscripts ? "affine" : "memref", memref.name,
             affineSubscripts ? *affineSubscripts : emitIndexList(element.operands), memref.type)),
         element.type});
}

void ValueWriter::emitStore(const Expression& element, const MlirValue& value) {
    const auto it = builder_.memrefs.find(element.index);
    if (it == builder_.memrefs.end()) {
        MlirValue& current = builder_.values[element.index];
        if (element.operands.empty())
            current = value;
        else
            current.name = builder_.defineValue(fmt::format(
                "vector.insert {}, {}[{}] : {} into {}", value.name, current.name,
                emitIndexList(element.operands), value.formatType(), current.formatType()));
        return;
    }
    const Memref& memref = it->second;
    const std::string storedName = castToElementType(memref, value);
    const std::optional<std::string> affineSubscripts = builder_.formatAffineList(element.operands);
    builder_.addLine(fmt::format(
        "{}.store {}, {}[{}] : {}", affineSubscripts ? "affine" : "memref", storedName, memref.name,
        affineSubscripts ? *affineSubscripts : emitIndexList(element.operands), memref.type));
}

std::string ValueWriter::formatElementType(const Memref& memref, const MlirValue& prototype) {
    if (!memref.holdsIndices)
        return prototype.formatType();
    return prototype.width == 0 ? "index" : fmt::format("vector<{}xindex>", prototype.width);
}

MlirValue ValueWriter::castFromElementType(const Memref& memref, MlirValue value) {
    if (memref.holdsIndices)
        value.name =
            builder_.defineValue(fmt::format("arith.index_cast {} : {} to {}", value.name,
                                             formatElementType(memref, value), value.formatType()));
    return value;
}

std::string ValueWriter::castToElementType(const Memref& memref, const MlirValue& value) {
    return memref.holdsIndices ? builder_.defineValue(fmt::format("arith.index_cast {} : {} to {}",
                                                                  value.name, value.formatType(),
                                                                  formatElementType(memref, value)))
                               : value.name;
}

MlirValue ValueWriter::emitExpression(const Expression& expression) {
    const std::vector<Expression>& operands = expression.operands;
    if (expression.kind != Kind::Variable && !operands.empty() &&
        expression.type == ScalarType::Int64 && !isVarying(expression) &&
        builder_.buildAffineMap({expression}))
        return {
            builder_.defineValue("arith.index_cast " + emitIndex(expression) + " : index to i64"),
            ScalarType::Int64};
    switch (expression.kind) {
    case Kind::Constant: return emitConstant(expression);
    case Kind::Cast: return emitValue(operands[0], expression.type);
    case Kind::Unary: return emitUnary(expression);
    case Kind::Binary: return emitBinary(expression);
    case Kind::Call: return emitCall(expression);
    case Kind::Select:
        return emitConditional(
            emitCondition(operands[0]), expression,
            [&] { return emitValue(operands[1], expression.type); },
            [&] { return emitValue(operands[2], expression.type); });
    default: return emitLoad(expression);
    }
}

MlirValue ValueWriter::emitConversion(const MlirValue& value, ScalarType type) {
    MlirValue result{value.name, type, false, value.width};
    const char* booleanConversion = isFloating(type) ? "uitofp" : "extui";
    const std::string name =
        value.isBoolean ? booleanConversion : getConversionName(value.type, type);
    if (value.isBoolean || (value.type != type && !name.empty()))
        result.name = builder_.defineValue(fmt::format("arith.{} {} : {} to {}", name, value.name,
                                                       value.formatType(), result.formatType()));
    return result;
}

MlirValue ValueWriter::emitUnary(const Expression& expression) {
    if (expression.opcode == Operator::LogicalNot)
        return emitOperation("arith.xori",
                             {emitCondition(expression.operands[0]), emitBoolean(true)});
    const MlirValue operand = emitValue(expression.operands[0], expression.type);
    if (isFloating(expression.type))
        return emitOperation("arith.negf", {operand});
    return emitOperation("arith.subi",
                         {emitConstant(makeIntegerConstant(
                              expression.opcode == Operator::BitNot ? -1 : 0, expression.type)),
                          operand});
}

MlirValue ValueWriter::emitBinary(const Expression& expression) {
    static const std::map<Operator, std::array<const char*, 3>> names{
        {Operator::Add, {"addi", "addi", "addf"}},
        {Operator::Subtract, {"subi", "subi", "subf"}},
        {Operator::Multiply, {"muli", "muli", "mulf"}},
        {Operator::Divide, {"divsi", "divui", "divf"}},
        {Operator::Remainder, {"remsi", "remui", "remf"}},
        {Operator::ShiftLeft, {"shli", "shli"}},
        {Operator::ShiftRight, {"shrsi", "shrui"}},
        {Operator::BitAnd, {"andi", "andi"}},
        {Operator::BitOr, {"ori", "ori"}},
        {Operator::BitXor, {"xori", "xori"}}};
    const Operator opcode = expression.opcode;
    const std::vector<Expression>& operands = expression.operands;
    if (isShortCircuit(opcode)) {
        const LazyValue right = [&] { return emitCondition(operands[1]); };
        const LazyValue shortCircuitValue = [&] {
            return emitBoolean(opcode == Operator::LogicalOr);
        };
        return emitConditional(emitCondition(operands[0]), expression,
                               opcode == Operator::LogicalAnd ? right : shortCircuitValue,
                               opcode == Operator::LogicalAnd ? shortCircuitValue : right);
    }
    if (expression.fusedOperand) {
        const auto [left, right, addend] = getFmaOperands(expression);
        return emitOperation("math.fma",
                             {emitExpression(left), emitExpression(right), emitExpression(addend)});
    }
    const auto name = names.find(opcode);
    const ScalarType type = name != names.end()
                                ? expression.type
                                : std::max({operands[0].type, operands[1].type, ScalarType::Int32});
    const MlirValue left = emitValue(operands[0], type);
    const MlirValue right = emitValue(operands[1], type);
    if (name == names.end())
        return emitComparison(left, opcode, right);
    const bool mayTrap =
        !isFloating(type) && isDivision(opcode) && operands[1].kind != Kind::Constant;
    // Inactive lanes may overflow, and their values must not be poison.
    const bool cannotWrap =
        !isFloating(type) && !isUnsigned(type) && !isVarying(expression) && isRingOperator(opcode);
    return emitOperation(std::string("arith.") + selectNameByType(type, name->second),
                         {left, mayTrap ? guardDivisor(right) : right},
                         cannotWrap ? " overflow<nsw>" : "");
}

MlirValue ValueWriter::emitCall(const Expression& expression) {
    const std::string& name = expression.function;
    const ScalarType type = expression.type;
    if (name == bitCastName) {
        const MlirValue value = emitExpression(expression.operands[0]);
        MlirValue bits{"", type, false, value.width};
        bits.name = builder_.defineValue(fmt::format("arith.bitcast {} : {} to {}", value.name,
                                                     value.formatType(), bits.formatType()));
        return bits;
    }
    std::vector<MlirValue> operands;
    operands.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands)
        operands.push_back(emitValue(operand, type));
    if (name == "floord")
        return emitOperation("arith.floordivsi", {operands[0], guardDivisor(operands[1])});
    if (name == "abs")
        return emitOperation("math.absi", operands);
    if ((name == "min" || name == "max") && isFloating(type))
        return emitSelect(emitComparison(operands[0],
                                         name == "min" ? Operator::Less : Operator::Greater,
                                         operands[1]),
                          operands[0], operands[1]);
    if (name == "min" || name == "max")
        return emitOperation("arith." + name + (isUnsigned(type) ? "ui" : "si"), operands);
    const std::string doubleFunctionName =
        type == ScalarType::Float ? name.substr(0, name.size() - 1) : name;
    if (const auto* mathOperation =
            std::ranges::find(mathOperations, doubleFunctionName, &MathOperation::function);
        mathOperation != mathOperations.end())
        return emitOperation(std::string(mathOperation->operation), operands);
    onExternalCall(name);
    std::vector<std::string> names;
    std::ranges::transform(operands, std::back_inserter(names), &MlirValue::name);
    const std::string& signature = builder_.callees[name] = fmt::format(
        "({}) -> {}", joinStrings(std::vector(names.size(), formatMlirType(type)), ", "),
        formatMlirType(type));
    return {builder_.defineValue(
                fmt::format("func.call @{}({}) : {}", name, joinStrings(names, ", "), signature)),
            type};
}

MlirValue ValueWriter::emitComparison(const MlirValue& left, Operator opcode,
                                      const MlirValue& right) {
    static const std::map<Operator, std::array<const char*, 3>> predicates{
        {Operator::Equal, {"eq", "eq", "oeq"}},
        {Operator::NotEqual, {"ne", "ne", "une"}},
        {Operator::Less, {"slt", "ult", "olt"}},
        {Operator::LessEqual, {"sle", "ule", "ole"}},
        {Operator::Greater, {"sgt", "ugt", "ogt"}},
        {Operator::GreaterEqual, {"sge", "uge", "oge"}}};
    const MlirValue result =
        emitOperation(fmt::format("arith.cmp{} {},", isFloating(left.type) ? 'f' : 'i',
                                  selectNameByType(left.type, predicates.at(opcode))),
                      {left, right});
    return {result.name, ScalarType::Int32, true, result.width};
}

MlirValue ValueWriter::emitConditional(const MlirValue& condition, const Expression& expression,
                                       const LazyValue& thenValue, const LazyValue& elseValue) {
    if (std::any_of(expression.operands.begin() + 1, expression.operands.end(), mayFault))
        return emitLazySelect(condition, thenValue, elseValue);
    const MlirValue first = thenValue();
    return emitSelect(condition, first, elseValue());
}

MlirValue ValueWriter::emitLazySelect(const MlirValue& condition, const LazyValue& thenValue,
                                      const LazyValue& elseValue) {
    const std::size_t headerLineIndex = builder_.getLineCount();
    builder_.addLine("");
    MlirValue result;
    for (const LazyValue* branchValue : {&thenValue, &elseValue}) {
        result = (*branchValue)();
        builder_.addLine("scf.yield " + result.name + " : " + result.formatType());
        builder_.addLine(branchValue == &thenValue ? "} else {" : "}");
    }
    result.name = builder_.makeUniqueName();
    builder_.replaceLine(headerLineIndex, fmt::format("{} = scf.if {} -> ({}) {{", result.name,
                                                      condition.name, result.formatType()));
    return result;
}

MlirValue ValueWriter::emitOperation(const std::string& operation,
                                     const std::vector<MlirValue>& operands,
                                     const std::string& flags) {
    const long width = std::ranges::max(operands, {}, &MlirValue::width).width;
    MlirValue result;
    std::vector<std::string> names;
    for (const MlirValue& operand : operands) {
        result = emitBroadcast(operand, width);
        names.push_back(result.name);
    }
    result.name = builder_.defineValue(fmt::format(
        "{} {}{} : {}", operation, joinStrings(names, ", "), flags, result.formatType()));
    return result;
}

MlirValue ValueWriter::emitSelect(const MlirValue& condition, const MlirValue& thenValue,
                                  const MlirValue& elseValue) {
    const long width = std::max({condition.width, thenValue.width, elseValue.width});
    MlirValue result = emitBroadcast(thenValue, width);
    result.name = builder_.defineValue(
        fmt::format("arith.select {}, {}, {} : {}{}", condition.name, result.name,
                    emitBroadcast(elseValue, width).name,
                    condition.width > 0 ? condition.formatType() + ", " : "", result.formatType()));
    return result;
}

MlirValue ValueWriter::emitBroadcast(MlirValue value, long width) {
    if (value.width == width)
        return value;
    const std::string scalarType = value.formatType();
    value.width = width;
    value.name = builder_.defineValue(
        fmt::format("vector.broadcast {} : {} to {}", value.name, scalarType, value.formatType()));
    return value;
}

MlirValue ValueWriter::emitConstant(const Expression& constant) {
    const ScalarType type = constant.type;
    return {builder_.getConstant(
                (isFloating(type) ? formatFloatLiteral(std::get<double>(constant.constant), type)
                                  : std::to_string(std::get<long>(constant.constant))) +
                " : " + formatMlirType(type)),
            type};
}

MlirValue ValueWriter::emitBoolean(bool value) {
    return {builder_.getConstant(value ? "1 : i1" : "0 : i1"), ScalarType::Int32, true};
}

} // namespace lw
