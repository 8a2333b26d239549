#include "model/lifting/exact_indices.h"

#include "model/expression/polynomial.h"

#include <algorithm>
#include <climits>
#include <ranges>

namespace lw {
namespace {

using Kind = Expression::Kind;

Expression convertSelectToMinMax(Expression selectExpression) {
    const Expression& comparison = selectExpression.operands[0];
    if (!isRelational(comparison.opcode))
        return selectExpression;
    for (const std::size_t operandIndex : {0U, 1U})
        if (getStructuralKey(comparison.operands[operandIndex]) ==
                getStructuralKey(selectExpression.operands[1]) &&
            getStructuralKey(comparison.operands[1 - operandIndex]) ==
                getStructuralKey(selectExpression.operands[2]))
            return makeCall(isLessOrLessEqual(comparison.opcode) == (operandIndex == 0) ? "min"
                                                                                        : "max",
                            comparison.operands);
    return selectExpression;
}

Expression convertToArithmetic(Expression value) {
    if (value.kind == Kind::Select)
        return convertSelectToMinMax(std::move(value));
    if (!isShift(value.opcode))
        return value;
    constexpr long maxShiftBits = 30;
    const long bits = Polynomial(value.operands[1]).getConstant().value_or(-1);
    if (bits < 0 || bits > maxShiftBits)
        return value;
    const Expression powerOfTwo = makeIntegerConstant(1L << bits);
    return value.opcode == Operator::ShiftLeft
               ? makeBinary(value.operands[0], Operator::Multiply, powerOfTwo)
               : makeCall("floord", {value.operands[0], powerOfTwo});
}

bool multipliesInductionVariable(const Expression& value) {
    return (value.opcode == Operator::Multiply && containsKind(value, Kind::Iterator) &&
            containsKind(value, Kind::Parameter)) ||
           std::ranges::any_of(value.operands, multipliesInductionVariable);
}

/// Returns the iterations of `domain` in which `condition` may evaluate to `branchValue`.
isl::set computeBranchDomain(bool branchValue, const Expression& condition, const isl::set& domain,
                             ParameterTable& parameters) {
    if (condition.opcode == Operator::LogicalNot)
        return computeBranchDomain(!branchValue, condition.operands[0], domain, parameters);
    if (isShortCircuit(condition.opcode)) {
        const isl::set left =
            computeBranchDomain(branchValue, condition.operands[0], domain, parameters);
        const isl::set right =
            computeBranchDomain(branchValue, condition.operands[1], domain, parameters);
        return ((condition.opcode == Operator::LogicalAnd) == branchValue ? left.intersect(right)
                                                                          : left.unite(right))
            .coalesce();
    }
    const std::optional<isl::set> conditionSet =
        isIndexExpression(condition) ? parameters.toAffineCondition(condition, domain.space())
                                     : std::nullopt;
    if (!conditionSet)
        return domain;
    return branchValue ? domain.intersect(*conditionSet) : domain.subtract(*conditionSet);
}

} // namespace

bool isIndexExpression(const Expression& expression) {
    return !isFloating(expression.type) && !containsKind(expression, Kind::Variable) &&
           !containsKind(expression, Kind::Element) && !containsKind(expression, Kind::Local);
}

UnboundedIndex::UnboundedIndex(const Expression& index, bool isSubscript)
    : value_(removeCasts(index, isSubscript ? sizeof(long) : SIZE_MAX, isSubscript)) {}

/// Intermediate sums and products may wrap if the result is later truncated to `truncationBytes`,
/// and that is no more than their own width.
Expression UnboundedIndex::removeCasts(const Expression& subexpression, std::size_t truncationBytes,
                                       bool isFlatTerm) {
    if (isFloating(subexpression.type)) {
        isAnalyzable_ = false;
        return subexpression;
    }
    if (subexpression.kind == Kind::Constant) {
        const long value = std::get<long>(subexpression.constant);
        isAnalyzable_ = isAnalyzable_ && (value >= 0 || !isUnsigned(subexpression.type) ||
                                          truncationBytes <= sizeof(long));
        return isUnsigned(subexpression.type) ? makeIntegerConstant(value, ScalarType::Int64)
                                              : subexpression;
    }
    const bool isCast = subexpression.kind == Kind::Cast;
    if (isCast && isFloating(subexpression.operands[0].type)) {
        isAnalyzable_ = false;
        return subexpression;
    }
    const bool isRingOperation = isCast || isRingOperator(subexpression.opcode);
    const bool canWrap = isCast || isUnsigned(subexpression.type);
    std::vector<Expression> operands;
    operands.reserve(subexpression.operands.size());
    for (const Expression& operand : subexpression.operands) {
        const std::size_t rangeCount = rangeConstraints_.size();
        operands.push_back(removeCasts(
            operand, isRingOperation && canWrap ? getByteSize(subexpression.type) : SIZE_MAX,
            isFlatTerm && isRingOperation));
        // In `i > 0 ? i - 1 : 0`, the difference is only evaluated where it does not wrap.
        if (const std::optional<bool> outcome = getGuardOutcome(subexpression, operands.size() - 1))
            for (RangeConstraint& range : rangeConstraints_ | std::views::drop(rangeCount))
                range.guards.push_back(makeOutcomeTest(operands[0], *outcome));
    }
    Expression value = isCast
                           ? operands[0]
                           : convertToArithmetic(withOperands(subexpression, std::move(operands)));
    // The export checks that an array with flat subscripts has fewer than 2^31 elements.
    const bool isCheckedLater =
        isFlatTerm && getByteSize(subexpression.type) >= 4 && multipliesInductionVariable(value);
    if (canWrap && subexpression.type != ScalarType::Int64 &&
        getByteSize(subexpression.type) < truncationBytes && !isCheckedLater)
        rangeConstraints_.emplace_back(value, subexpression.type);
    return value;
}

bool UnboundedIndex::assumeNoWrap(const isl::set& domain, ParameterTable& parameters) const {
    if (!isAnalyzable_)
        return false;
    isl::set wrappingSet = isl::set::empty(domain.space());
    for (const auto& [subexpression, type, guards] : rangeConstraints_) {
        const std::optional<isl::pw_aff> value =
            parameters.toAffineValue(subexpression, domain.space());
        if (!value)
            return false;
        const long bits = static_cast<long>(8 * std::min<std::size_t>(getByteSize(type), 4));
        const long minValue = isUnsigned(type) ? 0 : -(1L << (bits - 1));
        const long maxValue =
            getByteSize(type) < sizeof(long) ? minValue + (1L << bits) - 1 : LONG_MAX;
        isl::set outOfRangeSet =
            value->lt_set(makeConstantAff(domain.space(), minValue))
                .unite(value->gt_set(makeConstantAff(domain.space(), maxValue)));
        for (const Expression& guard : guards)
            if (const std::optional<isl::set> conditionSet =
                    parameters.toAffineCondition(guard, domain.space()))
                outOfRangeSet = outOfRangeSet.intersect(*conditionSet);
        wrappingSet = wrappingSet.unite(outOfRangeSet);
    }
    return rangeConstraints_.empty() || parameters.excludeIterations(wrappingSet, domain);
}

Expression makeExactIndex(const Expression& index, const isl::set& domain,
                          ParameterTable& parameters, bool isSubscript) {
    if (!isIndexExpression(index))
        return index;
    const UnboundedIndex unboundedIndex(index, isSubscript);
    if (unboundedIndex.assumeNoWrap(domain, parameters))
        return unboundedIndex.getValue();
    return index.opcode == Operator::BitOr
               ? index
               : makeBinary(index, Operator::BitOr, makeIntegerConstant(0));
}

void forEachEvaluatedSubexpression(Expression& expression, const isl::set& domain,
                                   FlatRoutine& operations,
                                   const std::function<void(Expression&, const isl::set&)>& visit) {
    visit(expression, domain);
    for (std::size_t index = 0; index < expression.operands.size(); ++index) {
        const std::optional<bool> outcome = getGuardOutcome(expression, index);
        forEachEvaluatedSubexpression(expression.operands[index],
                                      outcome && operations.canRestrictContext
                                          ? computeBranchDomain(*outcome, expression.operands[0],
                                                                domain, operations.parameters)
                                          : domain,
                                      operations, visit);
    }
}

} // namespace lw
