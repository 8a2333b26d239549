#include "codegen/c/linear_index.h"

#include "codegen/c/c_prelude.h"
#include "model/polyhedral/index_text.h"

#include <algorithm>
#include <climits>

namespace lw {
namespace {

std::optional<bool> foldComparison(Operator opcode, const LinearIndex& left,
                                   const LinearIndex& right) {
    // Compilers warn about `i == i`, which isl emits when it substitutes one induction variable for
    // another.
    const std::optional<long> difference = left.addScaled(right, -1).getConstant();
    if (!difference)
        return std::nullopt;
    switch (opcode) {
    case Operator::Equal: return *difference == 0;
    case Operator::LessEqual: return *difference <= 0;
    case Operator::Less: return *difference < 0;
    case Operator::GreaterEqual: return *difference >= 0;
    case Operator::Greater: return *difference > 0;
    default: return std::nullopt;
    }
}

} // namespace

LinearIndex LinearIndex::fromAstExpression(const isl::ast_expr& expression,
                                           const NameResolver& resolveName) {
    const auto applyOperation = [](const AstOperation& operation,
                                   const std::vector<LinearIndex>& operands) {
        if (std::optional<LinearIndex> foldedValue = foldOperation(operation.opcode, operands))
            return std::move(*foldedValue);
        std::vector<CText> operandTexts;
        std::ranges::transform(operands, std::back_inserter(operandTexts), &LinearIndex::toCText);
        return LinearIndex(formatAstOperation(operation, operandTexts));
    };
    return foldAstExpression<LinearIndex>(
        expression, resolveName, [](long value) { return LinearIndex(value); }, applyOperation);
}

std::optional<LinearIndex> LinearIndex::foldOperation(Operator opcode,
                                                      const std::vector<LinearIndex>& operands) {
    const LinearIndex& left = operands.front();
    const LinearIndex& right = operands.back();
    if (isShortCircuit(opcode)) {
        const bool isAnd = opcode == Operator::LogicalAnd;
        if (const std::optional<long> value = left.getConstant())
            return (*value != 0) == isAnd ? right : left;
        if (const std::optional<long> value = right.getConstant())
            return (*value != 0) == isAnd ? left : right;
    }
    switch (opcode) {
    case Operator::Add: return left.addScaled(right);
    case Operator::Subtract: return left.addScaled(right, -1);
    case Operator::Negate: return LinearIndex().addScaled(left, -1);
    case Operator::Multiply:
        if (const std::optional<long> factor = left.getConstant())
            return LinearIndex().addScaled(right, *factor);
        return std::nullopt;
    default:
        const std::optional<bool> comparisonResult =
            isComparison(opcode) ? foldComparison(opcode, left, right) : std::nullopt;
        return comparisonResult ? std::optional(LinearIndex(static_cast<long>(*comparisonResult)))
                                : std::nullopt;
    }
}

LinearIndex LinearIndex::addScaled(const LinearIndex& addend, long factor) const {
    LinearIndex sum = *this;
    sum.constant_ = checkedMultiplyAdd(factor, addend.constant_, constant_);
    for (const auto& [term, coefficient] : addend.terms_)
        sum.terms_.addTerm(term, coefficient, factor);
    return sum;
}

CText LinearIndex::toCText() const {
    std::vector<std::pair<CText, long>> terms;
    for (const bool isPositive : {true, false})
        for (const auto& [term, coefficient] : terms_)
            if ((coefficient > 0) == isPositive)
                terms.emplace_back(term.code, coefficient);
    if (constant_ != 0 || terms.empty())
        terms.emplace_back(CText(), constant_);
    CText sum;
    for (const auto& [term, coefficient] : terms) {
        const bool isSubtracted = !sum.text.empty() && coefficient < 0 && coefficient != LONG_MIN;
        const long factor = isSubtracted ? -coefficient : coefficient;
        CText termText = term.text.empty()
                             ? formatIntegerLiteral(factor)
                             : formatInfix(formatIntegerLiteral(factor), Operator::Multiply, term);
        if (!term.text.empty() && (factor == 1 || factor == -1))
            termText = factor == 1 ? term : formatPrefix(Operator::Negate, term);
        sum = sum.text.empty()
                  ? termText
                  : formatInfix(sum, isSubtracted ? Operator::Subtract : Operator::Add, termText);
    }
    return sum;
}

std::optional<long> LinearIndex::getConstant() const {
    return terms_.empty() ? std::optional(constant_) : std::nullopt;
}

std::optional<long> LinearIndex::getLaneStride() const {
    long stride = 0;
    for (const auto& [term, coefficient] : terms_) {
        if (term.code.text == laneName)
            stride = coefficient;
        else if (collectIdentifiers(term.code.text).contains(laneName))
            return std::nullopt;
    }
    return stride;
}

LinearIndex LinearIndex::evaluateAtLane(long lane) const {
    return addScaled(LinearIndex(lane).addScaled(LinearIndex(CText{laneName}), -1),
                     getLaneStride().value_or(0));
}

} // namespace lw
