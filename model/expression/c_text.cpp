#include "model/expression/c_text.h"

namespace lw {
namespace {

std::string parenthesizeIf(const CText& operand, bool needsParentheses) {
    return needsParentheses ? '(' + operand.text + ')' : operand.text;
}

/// Detects operator combinations that are valid C without parentheses, but that compilers warn
/// about.
bool needsClarifyingParentheses(Precedence outerPrecedence, Precedence innerPrecedence) {
    if (innerPrecedence >= Precedence::Unary)
        return false;
    const bool isOuterBitwise =
        outerPrecedence == Precedence::Shift ||
        (outerPrecedence >= Precedence::BitOr && outerPrecedence <= Precedence::BitAnd);
    const auto isComparison = [](Precedence precedence) {
        return precedence == Precedence::Equality || precedence == Precedence::Comparison;
    };
    return (isOuterBitwise && innerPrecedence != outerPrecedence) ||
           (isComparison(outerPrecedence) && isComparison(innerPrecedence)) ||
           (outerPrecedence == Precedence::Or && innerPrecedence == Precedence::And);
}

} // namespace

CText formatInfix(const CText& left, Operator opcode, const CText& right) {
    const Precedence operatorPrecedence = getPrecedence(opcode);
    return {
        parenthesizeIf(left, left.precedence < operatorPrecedence ||
                                 needsClarifyingParentheses(operatorPrecedence, left.precedence)) +
            ' ' + std::string(getSpelling(opcode)) + ' ' +
            parenthesizeIf(right,
                           right.precedence <= operatorPrecedence ||
                               needsClarifyingParentheses(operatorPrecedence, right.precedence)),
        operatorPrecedence};
}

CText formatPrefix(Operator opcode, const CText& operand) {
    const bool wouldMergeTokens = opcode == Operator::Negate && operand.text.starts_with('-');
    return {std::string(getSpelling(opcode)) +
                parenthesizeIf(operand, operand.precedence < Precedence::Unary || wouldMergeTokens),
            Precedence::Unary};
}

CText formatCastTo(std::string_view typeName, const CText& operand) {
    return {'(' + std::string(typeName) + ')' +
                parenthesizeIf(operand, operand.precedence < Precedence::Unary),
            Precedence::Unary};
}

CText formatSubscripts(std::string array, const std::vector<CText>& subscripts) {
    for (const CText& subscript : subscripts)
        array += '[' + subscript.text + ']';
    return {std::move(array)};
}

CText formatConditional(const CText& condition, const CText& trueValue, const CText& falseValue) {
    const auto formatOperand = [](const CText& operand) {
        return parenthesizeIf(operand, operand.precedence == Precedence::Conditional);
    };
    return {formatOperand(condition) + " ? " + formatOperand(trueValue) + " : " + falseValue.text,
            Precedence::Conditional};
}

} // namespace lw
