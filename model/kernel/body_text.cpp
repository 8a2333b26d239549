#include "model/kernel/body_text.h"

#include "model/kernel/access_functions.h"
#include "model/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>

namespace lw {
namespace {

using Kind = Expression::Kind;

std::string formatInteger(long value, ScalarType type) {
    const bool isLong = getByteSize(type) == 8;
    const char* suffix = isLong ? "L" : "";
    if (isUnsigned(type))
        return fmt::format("{}U{}", static_cast<unsigned long>(value) & (isLong ? ~0UL : UINT_MAX),
                           suffix);
    // The magnitude of the minimum does not fit the type, so its C literal would have a wider type.
    if (value == (isLong ? LONG_MIN : INT_MIN))
        return fmt::format("({}{} - 1)", value + 1, suffix);
    return fmt::format("{}{}", value, suffix);
}

std::string formatNonFinite(double value, bool isFloat) {
    const char* sign = std::signbit(value) ? "-" : "";
    const char* suffix = isFloat ? "f" : "";
    if (std::isinf(value))
        return fmt::format("{}__builtin_inf{}()", sign, suffix);
    constexpr int payloadBits = 51;
    constexpr int bitsLostInFloat = 29;
    const unsigned long payload = (std::bit_cast<unsigned long>(value) % (1UL << payloadBits)) >>
                                  (isFloat ? bitsLostInFloat : 0);
    return fmt::format(R"({}__builtin_nan{}("{}"))", sign, suffix,
                       payload == 0 ? "" : std::to_string(payload));
}

std::string formatBodyConstant(const Expression& constant) {
    if (const long* integer = std::get_if<long>(&constant.constant))
        return formatInteger(*integer, constant.type);
    const double value = std::get<double>(constant.constant);
    const bool isFloat = constant.type == ScalarType::Float;
    if (!std::isfinite(value))
        return formatNonFinite(value, isFloat);
    std::string text = isFloat ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
    if (text.find_first_of(".e") == std::string::npos)
        text += ".0";
    return isFloat ? text + 'f' : text;
}

std::string getCompiledFunctionName(const Expression& call) {
    return isMinOrMax(call) || call.function == "floord" || call.function == indexCheckName ||
                   call.function == bitCastName
               ? getHelperFunctionName(call.function, call.type)
               : "__builtin_" + call.function;
}

} // namespace

std::array<Expression, 3> getFmaOperands(const Expression& sum) {
    const auto convertOperand = [&](const Expression& operand, bool shouldNegate) {
        // An unsigned value must be converted before it is negated, not after.
        return shouldNegate ? makeUnary(Operator::Negate, makeCast(sum.type, operand))
                            : makeCast(sum.type, operand);
    };
    const std::size_t fusedIndex = sum.fusedOperand.value_or(0);
    const Expression& operand = sum.operands[fusedIndex];
    const bool isNegated = operand.kind == Kind::Unary;
    const Expression& product = isNegated ? operand.operands[0] : operand;
    const bool isSubtraction = sum.opcode == Operator::Subtract;
    return {convertOperand(product.operands[0], isNegated != (isSubtraction && fusedIndex == 1)),
            convertOperand(product.operands[1], false),
            convertOperand(sum.operands[1 - fusedIndex], isSubtraction && fusedIndex == 0)};
}

CText formatFma(ScalarType type, const CText& left, const CText& right, const CText& addend) {
    return {fmt::format("{}({}, {}, {})", type == ScalarType::Float ? "FMAF" : "FMA", left.text,
                        right.text, addend.text)};
}

CText formatExpression(const Expression& expression, const BodyStyle& style) {
    if (style.isForCompiler && expression.fusedOperand) {
        const auto [left, right, addend] = getFmaOperands(expression);
        return formatFma(expression.type, formatExpression(left, style),
                         formatExpression(right, style), formatExpression(addend, style));
    }
    std::vector<CText> operands;
    operands.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands)
        operands.push_back(formatExpression(operand, style));
    switch (expression.kind) {
    case Kind::Constant: {
        std::string text = formatBodyConstant(expression);
        return {text, text.starts_with('-') ? Precedence::Unary : Precedence::Atom};
    }
    case Kind::Unary: return formatPrefix(expression.opcode, operands[0]);
    case Kind::Binary: return formatInfix(operands[0], expression.opcode, operands[1]);
    case Kind::Select: return formatConditional(operands[0], operands[1], operands[2]);
    case Kind::Cast: return formatCastTo(getCTypeName(expression.type), operands[0]);
    case Kind::Call: {
        if (expression.function == indexCheckName && !style.isForCompiler)
            return operands[0];
        std::vector<std::string> arguments;
        std::ranges::transform(operands, std::back_inserter(arguments), &CText::text);
        const CText text{fmt::format("{}({})",
                                     style.isForCompiler ? getCompiledFunctionName(expression)
                                                         : expression.function,
                                     joinStrings(arguments, ", "))};
        return style.wrapLibraryCall && maySetErrno(expression)
                   ? style.wrapLibraryCall(text, expression.type)
                   : text;
    }
    default: return style.formatVariable(expression, operands);
    }
}

std::string formatAssignment(const Assignment& assignment, const BodyStyle& style) {
    std::string prefixText;
    if (assignment.condition)
        prefixText = "if (" + formatExpression(*assignment.condition, style).text + ") ";
    if (assignment.target.kind == Kind::Local)
        prefixText += std::string(getCTypeName(assignment.target.type)) + ' ';
    const std::string target = formatExpression(assignment.target, style).text;
    const Expression& value = assignment.value;
    const bool isCompound = value.kind == Kind::Binary &&
                            getPrecedence(value.opcode) >= Precedence::Sum &&
                            !(style.isForCompiler && value.fusedOperand) &&
                            formatExpression(value.operands[0], style).text == target;
    return fmt::format("{}{} {}= {};", prefixText, target,
                       isCompound ? getSpelling(value.opcode) : "",
                       formatExpression(isCompound ? value.operands[1] : value, style).text);
}

std::vector<std::string> formatBodyLines(const Kernel& kernel, const Statement& statement,
                                         const Body& body) {
    const std::vector<std::string> elementTexts = formatAccesses(kernel, statement);
    std::set<std::string> usedNames(kernel.parameters.begin(), kernel.parameters.end());
    usedNames.insert(statement.iterators.begin(), statement.iterators.end());
    for (const Array& array : kernel.arrays)
        usedNames.insert(array.label);
    const BodyStyle style{
        [&](const Expression& variable, const std::vector<CText>& subscripts) -> CText {
            switch (variable.kind) {
            case Kind::Element:
                return subscripts.empty()
                           ? CText{elementTexts[variable.index]}
                           : formatSubscripts(
                                 kernel.arrays[statement.accesses[variable.index].array].label,
                                 subscripts);
            case Kind::Iterator: return {statement.iterators[variable.index]};
            case Kind::Parameter: return {kernel.parameters[variable.index]};
            default: return {makeLocalName(variable.index, usedNames)};
            }
        }};
    std::vector<std::string> lines;
    lines.reserve(body.size());
    for (const Assignment& assignment : body)
        lines.push_back(formatAssignment(assignment, style));
    return lines;
}

std::string getHelperFunctionName(const std::string& function, ScalarType type) {
    return type == ScalarType::Int64 ? function : function + '_' + toIdentifier(getCTypeName(type));
}

std::string makeLocalName(std::size_t index, const std::set<std::string>& usedNames) {
    return makeUniqueName('t' + std::to_string(index), usedNames);
}

} // namespace lw
