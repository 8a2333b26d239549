#include "model/formats/mlir/affine_text.h"

#include "model/expression/polynomial.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <limits>

namespace lw {
namespace {

using Kind = Expression::Kind;

struct AffineOperandText {
    enum class AffinePrecedence : std::uint8_t { Sum, Product, Atom };

    std::string text;
    AffinePrecedence precedence = AffinePrecedence::Atom;
    bool hasDimension = false;

    std::string formatAsOperand(AffinePrecedence minPrecedence) const {
        return precedence < minPrecedence ? '(' + text + ')' : text;
    }
};

AffineOperandText formatAffineBinary(const AffineOperandText& left, std::string_view spelling,
                                     const AffineOperandText& right) {
    using enum AffineOperandText::AffinePrecedence;
    const bool isSum = spelling == "+" || spelling == "-";
    return {fmt::format("{} {} {}", left.formatAsOperand(isSum ? Sum : Product), spelling,
                        right.formatAsOperand(isSum ? Product : Atom)),
            isSum ? Sum : Product, left.hasDimension || right.hasDimension};
}

/// The `floord(a, b)` in `a - b * floord(a, b)`.
const Expression* findQuotientInRemainder(const Expression& value) {
    if (value.opcode != Operator::Subtract || value.operands[1].opcode != Operator::Multiply)
        return nullptr;
    const Expression& quotient = value.operands[1].operands[1];
    return quotient.function == "floord" &&
                   getStructuralKey(quotient.operands[0]) == getStructuralKey(value.operands[0]) &&
                   getStructuralKey(quotient.operands[1]) ==
                       getStructuralKey(value.operands[1].operands[0])
               ? &quotient
               : nullptr;
}

std::optional<AffineOperandText> formatAffineOperand(const Expression& value,
                                                     const AffineNamer& getName) {
    if (value.type != ScalarType::Int32 && value.type != ScalarType::Int64)
        return std::nullopt;
    if (value.kind == Kind::Constant) {
        const long number = std::get<long>(value.constant);
        return number == std::numeric_limits<long>::min()
                   ? std::nullopt
                   : std::optional(AffineOperandText{std::to_string(number)});
    }
    if (value.kind == Kind::Variable || value.operands.empty()) {
        const std::optional<AffineName> affineName = getName(value);
        return affineName
                   ? std::optional(AffineOperandText{affineName->text,
                                                     AffineOperandText::AffinePrecedence::Atom,
                                                     affineName->isDimension})
                   : std::nullopt;
    }
    const Expression* quotient = findQuotientInRemainder(value);
    const Expression& operation = quotient != nullptr ? *quotient : value;
    std::vector<AffineOperandText> operandTexts;
    for (const Expression& operand : operation.operands) {
        std::optional<AffineOperandText> operandText = formatAffineOperand(operand, getName);
        if (!operandText)
            return std::nullopt;
        operandTexts.push_back(*std::move(operandText));
    }
    const Operator opcode = operation.opcode;
    if (value.kind == Kind::Cast && value.type == ScalarType::Int64)
        return operandTexts[0];
    if (opcode == Operator::Negate)
        return AffineOperandText{
            '-' + operandTexts[0].formatAsOperand(AffineOperandText::AffinePrecedence::Atom),
            AffineOperandText::AffinePrecedence::Product, operandTexts[0].hasDimension};
    if (operation.function == "floord" && Polynomial(operation.operands[1]).getConstant() > 0)
        return formatAffineBinary(operandTexts[0], quotient != nullptr ? "mod" : "floordiv",
                                  operandTexts[1]);
    if (isAdditive(opcode) || (opcode == Operator::Multiply &&
                               !(operandTexts[0].hasDimension && operandTexts[1].hasDimension)))
        return formatAffineBinary(operandTexts[0], getSpelling(opcode), operandTexts[1]);
    return std::nullopt;
}

} // namespace

std::optional<std::string> formatAffineExpression(const Expression& index,
                                                  const AffineNamer& getName) {
    const std::optional<AffineOperandText> operandText = formatAffineOperand(index, getName);
    return operandText ? std::optional(operandText->text) : std::nullopt;
}

std::optional<std::string> formatAffineConstraints(const Expression& condition,
                                                   const AffineNamer& getName) {
    std::vector<std::string> constraints;
    for (const Expression& comparison : flattenOperands(condition, Operator::LogicalAnd)) {
        const Operator opcode = comparison.opcode;
        const bool isStrict = isStrictInequality(opcode);
        if (!isRelational(opcode) && opcode != Operator::Equal)
            return std::nullopt;
        const std::optional<std::string> left =
            formatAffineExpression(comparison.operands[0], getName);
        const std::optional<std::string> right =
            formatAffineExpression(comparison.operands[1], getName);
        if (!left || !right)
            return std::nullopt;
        const char* adjustment = opcode == Operator::Less ? " - 1" : " + 1";
        constraints.push_back(fmt::format("{} {}{} {}{}", *left, getSpelling(opcode),
                                          isStrict ? "=" : "", *right, isStrict ? adjustment : ""));
    }
    return joinStrings(constraints, ", ");
}

} // namespace lw
