#include "model/formats/daisytuner/operations.h"

#include "model/formats/daisytuner/types.h"
#include "model/support/text.h"

#include <map>

namespace lw::daisytuner {
namespace {

/// The operand types to which an operation applies.
enum class OperandClass : std::uint8_t { Any, Floating, Integer, Signed, Unsigned };

struct TaskletOperation {
    std::string name;
    OperandClass operandClass = OperandClass::Any;
};

using OperationTable = std::map<long, TaskletOperation>;

void addConsecutiveCodes(OperationTable& table, long code, OperandClass operandClass,
                         const std::vector<std::string>& names) {
    for (const std::string& name : names)
        table[code++] = {name, operandClass};
}

/// The C code generated for this format does not distinguish ordered from unordered comparisons.
OperationTable buildOperationTable2025() {
    OperationTable table;
    addConsecutiveCodes(
        table, 0, OperandClass::Any,
        {"=",      "neg",    "+",       "-",       "*",     "/",  "fma", "%",  "max", "min",
         "minnum", "maxnum", "minimum", "maximum", "trunc", "&&", "||",  "&",  "|",   "^",
         "~",      "<<",     ">>",      "<",       "<=",    "==", "!=",  ">=", ">",   "ord",
         "<",      "<=",     "==",      "!=",      ">=",    ">",  "uno", "abs"});
    const auto addPrecisionVariants = [&](long code, const std::vector<std::string>& functions) {
        for (const std::string& name : functions) {
            addConsecutiveCodes(table, code, OperandClass::Any, {name, name + 'f', name + 'l'});
            code += 3;
        }
    };
    addPrecisionVariants(38, {"acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cabs",
                              "ceil", "copysign", "cos", "cosh", "cbrt", "exp10", "exp2", "exp",
                              "expm1", "fabs", "floor"});
    addConsecutiveCodes(table, 95, OperandClass::Any, {"fls", "flsl"});
    addPrecisionVariants(97, {"fmax", "fmin", "fmod", "frexp"});
    addConsecutiveCodes(table, 109, OperandClass::Any, {"abs"});
    addPrecisionVariants(110, {"ldexp", "log10", "log2", "log", "logb", "log1p", "modf",
                               "nearbyint", "pow", "rint", "round", "roundeven", "sin", "sinh",
                               "sqrt", "rsqrt", "tan", "tanh"});
    return table;
}

OperationTable buildOperationTable2026() {
    OperationTable table;
    addConsecutiveCodes(table, 0, OperandClass::Any, {"="});
    addConsecutiveCodes(table, 1, OperandClass::Floating,
                        {"neg", "+", "-",   "*",   "/",  "%",   "fma", "==",  "one", ">=", ">",
                         "<=",  "<", "ord", "ueq", "!=", "ugt", "uge", "ult", "ule", "uno"});
    addConsecutiveCodes(table, 22, OperandClass::Integer, {"+", "-", "*"});
    addConsecutiveCodes(table, 25, OperandClass::Signed, {"/", "%"});
    addConsecutiveCodes(table, 27, OperandClass::Unsigned, {"/", "%"});
    addConsecutiveCodes(table, 29, OperandClass::Integer, {"&", "|", "^", "<<"});
    addConsecutiveCodes(table, 33, OperandClass::Signed, {">>"});
    addConsecutiveCodes(table, 34, OperandClass::Unsigned, {">>"});
    addConsecutiveCodes(table, 35, OperandClass::Signed, {"min", "max", "cmp"});
    addConsecutiveCodes(table, 38, OperandClass::Unsigned, {"min", "max", "cmp"});
    addConsecutiveCodes(table, 41, OperandClass::Integer, {"==", "!="});
    addConsecutiveCodes(table, 43, OperandClass::Signed, {">=", ">", "<=", "<"});
    addConsecutiveCodes(table, 47, OperandClass::Unsigned, {">=", ">", "<=", "<"});
    addConsecutiveCodes(table, 51, OperandClass::Signed, {"abs"});
    return table;
}

const OperationTable& getOperationTable(FormatVersion formatVersion) {
    static const OperationTable table2025 = buildOperationTable2025();
    static const OperationTable table2026 = buildOperationTable2026();
    return formatVersion == FormatVersion::June2025 ? table2025 : table2026;
}

bool acceptsType(OperandClass operandClass, ScalarType type) {
    switch (operandClass) {
    case OperandClass::Any: return true;
    case OperandClass::Floating: return isFloating(type);
    case OperandClass::Integer: return !isFloating(type);
    case OperandClass::Signed: return !isFloating(type) && !isUnsigned(type);
    default: return isUnsigned(type);
    }
}

/// `function` in the precision of `type`.
std::string addPrecisionSuffix(const std::string& function, ScalarType type) {
    return type == ScalarType::Float ? function + 'f' : function;
}

std::optional<Expression> buildUnaryOperation(const std::string& operation,
                                              const Expression& operand) {
    if (operation == "=")
        return operand;
    if (operation == "neg" || operation == "~" || operation == "!")
        return makeUnary(operation == "neg" ? Operator::Negate : parseUnaryOperator(operation),
                         operand);
    if (operation == "abs" && isFloating(operand.type))
        return makeCall(addPrecisionSuffix("fabs", operand.type), {operand});
    if (operation == "abs") // C's abs would truncate a long.
        return isUnsigned(operand.type)
                   ? operand
                   : makeCall("max", {operand, makeUnary(Operator::Negate, operand)});
    if (operation == "rsqrt" || operation == "rsqrtf")
        return makeBinary(makeIntegerConstant(1), Operator::Divide,
                          makeCall(operation.substr(1), {operand}));
    return std::nullopt;
}

std::optional<Expression> buildBinaryOperation(const std::string& operation, const Expression& left,
                                               const Expression& right) {
    static const std::map<std::string, std::string> complementaryOperations{
        {"ueq", "one"}, {"ugt", "<="}, {"uge", "<"}, {"ult", ">="}, {"ule", ">"}, {"uno", "ord"}};
    const ScalarType type = std::max(left.type, right.type);
    if (operation == "%" && isFloating(type))
        return makeCall(addPrecisionSuffix("fmod", type), {left, right});
    if (operation == "minnum" || operation == "maxnum")
        return makeCall(addPrecisionSuffix('f' + operation.substr(0, 3), type), {left, right});
    if (const std::optional<Operator> opcode = findBinaryOperator(operation))
        return makeBinary(left, *opcode, right);
    if (complementaryOperations.contains(operation))
        return makeUnary(Operator::LogicalNot,
                         buildOperation(complementaryOperations.at(operation), {left, right}));
    if (operation == "one")
        return makeBinary(makeBinary(left, Operator::Less, right), Operator::LogicalOr,
                          makeBinary(left, Operator::Greater, right));
    if (operation == "ord")
        return makeBinary(makeBinary(left, Operator::Equal, left), Operator::LogicalAnd,
                          makeBinary(right, Operator::Equal, right));
    if (operation == "cmp")
        return makeBinary(makeBinary(left, Operator::Greater, right), Operator::Subtract,
                          makeBinary(left, Operator::Less, right));
    return std::nullopt;
}

} // namespace

Expression buildOperation(const std::string& operation, std::vector<Expression> operands) {
    std::optional<Expression> value;
    if (operands.size() == 1)
        value = buildUnaryOperation(operation, operands[0]);
    else if (operands.size() == 2)
        value = buildBinaryOperation(operation, operands[0], operands[1]);
    else if (operands.size() == 3 && (operation == "fma" || operation == "fmaf"))
        value = makeBinary(makeBinary(operands[0], Operator::Multiply, operands[1]), Operator::Add,
                           operands[2]);
    const std::size_t operandCount = operands.size();
    try {
        return value ? std::move(*value) : makeCall(operation, std::move(operands));
    } catch (const InputError&) {
        throw UnsupportedConstruct(
            "the operation " + quoteExcerpt(operation) + " on " + std::to_string(operandCount) +
            (operandCount == 1 ? " operand" : " operands") + " is not understood");
    }
}

Expression buildTaskletValue(FormatVersion formatVersion, long code,
                             std::vector<Expression> operands) {
    const auto it = getOperationTable(formatVersion).find(code);
    if (it == getOperationTable(formatVersion).end())
        throw UnsupportedConstruct("the tasklet code " + std::to_string(code) + " is not known");
    // Daisytuner's C converts the operands of unsigned operations, but not those of signed ones.
    if (it->second.operandClass == OperandClass::Unsigned)
        for (Expression& operand : operands)
            operand = castToUnsigned(std::move(operand));
    return buildOperation(it->second.name, std::move(operands));
}

std::optional<long> findTaskletCode(FormatVersion formatVersion, const std::string& operation,
                                    ScalarType type) {
    for (const auto& [code, entry] : getOperationTable(formatVersion))
        if (entry.name == operation && acceptsType(entry.operandClass, type))
            return code;
    return std::nullopt;
}

} // namespace lw::daisytuner
