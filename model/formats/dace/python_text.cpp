#include "model/formats/dace/python_text.h"

#include "model/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

namespace lw::dace {
namespace {

using Kind = Expression::Kind;

std::string formatCast(ScalarType type, const std::string& operand) {
    return fmt::format("dace.{}({})", getDtypeName(type), operand);
}

std::string formatConstant(const Expression& constant, CodeContext context) {
    if (const long* integer = std::get_if<long>(&constant.constant)) {
        // DaCe types a literal by its width: `int`, `unsigned` at exactly 32 bits, then `long`.
        const auto magnitude = static_cast<unsigned long>(*integer);
        const int bitCount = std::bit_width(*integer < 0 ? -magnitude : magnitude);
        const bool needsCast =
            isUnsigned(constant.type) || (context == CodeContext::Tasklet &&
                                          constant.type == ScalarType::Int64 && bitCount <= 32);
        const std::string text = fmt::format("{}", *integer);
        return needsCast ? formatCast(constant.type, text) : text;
    }
    const double value = std::get<double>(constant.constant);
    std::string text = std::isinf(value) ? fmt::format("({}1.0 / 0.0)", value < 0 ? "-" : "")
                                         : fmt::format("{}", value);
    if (text.find_first_of(".e") == std::string::npos)
        text += ".0";
    return constant.type == ScalarType::Float ? formatCast(constant.type, text) : text;
}

std::string formatCall(const Expression& expression, CodeContext context,
                       const std::vector<std::string>& operands) {
    std::string functionName = expression.function;
    if (functionName == "floord" && context == CodeContext::Tasklet)
        return formatCast(expression.type,
                          fmt::format("{0} / {1} - ({0} % {1} < 0)", operands[0], operands[1]));
    // SymPy rounds down and the generated C++ towards zero, so no dividend may be negative.
    if (functionName == "floord")
        return fmt::format("(max({0}, 0) // {1} - max({1} - 1 - {0}, 0) // {1})", operands[0],
                           operands[1]);
    const std::string arguments = '(' + joinStrings(operands, ", ") + ')';
    if (functionName == "fabs" || functionName == "fabsf")
        return "abs" + arguments;
    if (expression.type != ScalarType::Float || !functionName.ends_with('f'))
        return functionName + arguments;
    // A bare name is the function on doubles. DaCe 1.0 has these for floats too.
    static const std::set<std::string> singlePrecisionFunctions{
        "cos", "cosh", "exp", "log", "log10", "pow", "sin", "sinh", "sqrt", "tan", "tanh"};
    functionName.pop_back();
    return context == CodeContext::Tasklet && singlePrecisionFunctions.contains(functionName)
               ? "math." + functionName + arguments
               : formatCast(ScalarType::Float, functionName + arguments);
}

} // namespace

std::string getDtypeName(ScalarType type) {
    const char* integerPrefix = isUnsigned(type) ? "uint" : "int";
    return (isFloating(type) ? "float" : integerPrefix) + std::to_string(8 * getByteSize(type));
}

bool needsTasklet(const Expression& expression) {
    return formatPython(expression, CodeContext::Symbolic,
                        [](const Expression& variable) {
                            return std::ranges::any_of(variable.operands, needsTasklet) ? "dace."
                                                                                        : "";
                        })
        .contains("dace.");
}

std::string formatPython(const Expression& expression, CodeContext context,
                         const std::function<std::string(const Expression&)>& formatVariable) {
    if (expression.kind == Kind::Variable)
        return formatVariable(expression);
    std::vector<std::string> operands;
    operands.reserve(expression.operands.size());
    const bool isMathCall = expression.kind == Kind::Call && isFloating(expression.type);
    for (const Expression& operand : expression.operands)
        operands.push_back(formatPython(isMathCall ? makeCast(expression.type, operand) : operand,
                                        context, formatVariable));
    static const std::map<Operator, std::string_view> keywords{
        {Operator::LogicalNot, "not"}, {Operator::LogicalAnd, "and"}, {Operator::LogicalOr, "or"}};
    const Operator opcode = expression.opcode;
    const std::string_view spelling = isLogical(opcode) ? keywords.at(opcode) : getSpelling(opcode);
    switch (expression.kind) {
    case Kind::Unary: return fmt::format("({} {})", spelling, operands[0]);
    case Kind::Binary:
        // SymPy's `/` is exact, and `//` rounds down from DaCe 2.0.0b1 on.
        if (opcode == Operator::Divide && !isFloating(expression.type) &&
            context == CodeContext::Symbolic)
            return fmt::format("int_floor({}, {})", operands[0], operands[1]);
        return fmt::format("({} {} {})", operands[0], spelling, operands[1]);
    case Kind::Select:
        return fmt::format("({} if {} else {})", operands[1], operands[0], operands[2]);
    case Kind::Cast: return formatCast(expression.type, operands[0]);
    case Kind::Call: return formatCall(expression, context, operands);
    default: return formatConstant(expression, context);
    }
}

} // namespace lw::dace
