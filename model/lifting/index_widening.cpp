#include "model/lifting/index_widening.h"

#include "model/lifting/exact_indices.h"

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

/// An index that needs parameters below 2^16 is better treated as data. A bound has no such option.
constexpr long minIndexParameterBits = 16;
constexpr long minBoundParameterBits = 4;

/// Whether the low bits of the result depend only on the low bits of the operands.
bool isModularOperation(const Expression& expression) {
    return !isFloating(expression.type) &&
           (isRingOperator(expression.opcode) || (expression.opcode == Operator::ShiftLeft &&
                                                  expression.operands[1].kind == Kind::Constant));
}

bool isWideIntegerCast(const Expression& expression) {
    return expression.kind == Kind::Cast && !isFloating(expression.type) &&
           !isFloating(expression.operands[0].type) && getByteSize(expression.type) >= 4;
}

/// The iterations in which `value` is outside the range of `type`.
isl::set findOutOfRange(const isl::pw_aff& value, ScalarType type, const isl::space& space) {
    const isl::val valueCount = makeIslValue(static_cast<long>(8 * getByteSize(type))).pow2();
    const isl::pw_aff minValue = makeConstantAff(space, 0).add_constant(
        isUnsigned(type) ? makeIslValue(0) : valueCount.div(-2));
    return value.lt_set(minValue).unite(value.ge_set(minValue.add_constant(valueCount)));
}

} // namespace

IndexWidener::IndexWidener(const Routine& routine, ParameterTable& parameters)
    : parameters_(parameters), canRestrictContext_(routine.canRestrictContext),
      signedOverflowMayWrap_(routine.signedOverflowMayWrap) {}

void IndexWidener::setInductionVariableType(std::size_t depth, ScalarType type) {
    inductionVariableTypes_.resize(depth + 1);
    inductionVariableTypes_[depth] = type;
}

bool IndexWidener::isDeclaredTypeCast(const Expression& expression) const {
    if (expression.kind != Kind::Cast)
        return false;
    const Expression& operand = expression.operands[0];
    if (operand.kind == Kind::Iterator)
        return inductionVariableTypes_.at(operand.index) == expression.type;
    return operand.kind == Kind::Parameter && parameters_.getType(operand.index) == expression.type;
}

Expression IndexWidener::widen(const Expression& typedExpression) const {
    return rewriteExpression(typedExpression, [&](const Expression& subexpression) {
        // With canRestrictContext, makeExactIndex removes the other casts and adds the constraints
        // that this requires.
        const bool isDropped =
            canRestrictContext_
                ? subexpression.type == ScalarType::Int32 && isDeclaredTypeCast(subexpression)
                : isDeclaredTypeCast(subexpression) ||
                      (isWideIntegerCast(subexpression) && isIndexExpression(subexpression) &&
                       subexpression.operands[0].type == ScalarType::Int64);
        return isDropped ? subexpression.operands[0] : subexpression;
    });
}

/// Whether the operation has a defined, wrapped result that nothing after `widen` accounts for.
bool IndexWidener::mayWrap(const Expression& expression) const {
    if (!canRestrictContext_)
        return isUnsigned(expression.type) &&
               (isModularOperation(expression) ||
                (isWideIntegerCast(expression) && !isDeclaredTypeCast(expression)));
    if (!signedOverflowMayWrap_ || isUnsigned(expression.type) || !isModularOperation(expression))
        return false;
    // The context keeps sums of 64-bit parameters in range.
    return expression.type == ScalarType::Int32 || expression.opcode == Operator::Multiply ||
           expression.opcode == Operator::ShiftLeft;
}

void IndexWidener::collectWrappingSubexpressions(
    const Expression& expression, bool wrapsInParent,
    std::vector<const Expression*>& subexpressions) const {
    const bool canWrap = mayWrap(expression);
    if (canWrap && !wrapsInParent)
        subexpressions.push_back(&expression);
    for (const Expression& operand : expression.operands)
        collectWrappingSubexpressions(operand, canWrap && operand.type == expression.type,
                                      subexpressions);
}

std::optional<isl::pw_aff> IndexWidener::getAffineValue(const Expression& typedExpression,
                                                        const isl::space& space) {
    const Expression widenedExpression = widen(typedExpression);
    return parameters_.toAffineValue(
        canRestrictContext_ ? UnboundedIndex(widenedExpression).getValue() : widenedExpression,
        space);
}

bool IndexWidener::ruleOutWrapping(const Expression& typedExpression, const isl::set& domain,
                                   long minBits) {
    std::vector<const Expression*> subexpressions;
    collectWrappingSubexpressions(typedExpression, false, subexpressions);
    if (subexpressions.empty())
        return true;
    isl::set wrappingSet = isl::set::empty(domain.space());
    for (const Expression* subexpression : subexpressions) {
        const std::optional<isl::pw_aff> value = getAffineValue(*subexpression, domain.space());
        if (!value)
            return false;
        wrappingSet =
            wrappingSet.unite(findOutOfRange(*value, subexpression->type, domain.space()));
    }
    return canRestrictContext_ ? parameters_.excludeIterationsByBounds(wrappingSet, domain, minBits)
                               : wrappingSet.intersect(domain)
                                     .intersect_params(parameters_.getContext())
                                     .is_empty();
}

bool IndexWidener::canWiden(const Expression& typedExpression, const isl::set& domain) {
    return isIndexExpression(typedExpression) && parameters_.runTransaction([&] {
        return getAffineValue(typedExpression, domain.space()) &&
               ruleOutWrapping(typedExpression, domain, minIndexParameterBits);
    });
}

/// toAffineValue ignores wrapping, so a value that may wrap must not look affine.
Expression IndexWidener::makeNonAffine(const Expression& typedExpression, const isl::space& space) {
    ParameterTable trialParameters = parameters_;
    return isIndexExpression(typedExpression) &&
                   trialParameters.toAffineValue(typedExpression, space)
               ? makeBinary(typedExpression, Operator::BitOr, makeIntegerConstant(0))
               : typedExpression;
}

Expression IndexWidener::widenCondition(const Expression& typedExpression, const isl::set& domain) {
    if (!canWiden(typedExpression, domain))
        return makeNonAffine(typedExpression, domain.space());
    return canRestrictContext_ ? makeExactIndex(widen(typedExpression), domain, parameters_)
                               : widen(typedExpression);
}

Expression IndexWidener::widenTerms(const Expression& typedExpression, const isl::set& domain,
                                    bool isSubtracted, SubscriptState& state) {
    if (typedExpression.operands.empty() || typedExpression.kind == Kind::Variable)
        return typedExpression;
    if (isDeclaredTypeCast(typedExpression))
        return widen(typedExpression);
    if (isModularOperation(typedExpression) || isWideIntegerCast(typedExpression)) {
        std::vector<Expression> operands;
        operands.reserve(typedExpression.operands.size());
        for (const Expression& operand : typedExpression.operands)
            operands.push_back(
                widenTerms(operand, domain,
                           isSubtracted || (isMinus(typedExpression.opcode) &&
                                            &operand == &typedExpression.operands.back()),
                           state));
        if (!canRestrictContext_ && typedExpression.kind == Kind::Cast &&
            isIndexExpression(operands[0]) && operands[0].type == ScalarType::Int64)
            return operands[0];
        return withOperands(typedExpression, std::move(operands));
    }
    if (canWiden(typedExpression, domain))
        return widen(typedExpression);
    state.hasNarrowTerm = true;
    state.subtractsNarrowTerm |= isSubtracted;
    return makeNonAffine(typedExpression, domain.space());
}

Expression IndexWidener::widenSubscript(const Expression& typedExpression, const isl::set& domain) {
    // The outermost sums and products need no proof, since their result addresses an element.
    SubscriptState state;
    const Expression widenedExpression = widenTerms(typedExpression, domain, false, state);
    if (state.subtractsNarrowTerm) // In `h - h / 8 * 8`, both uses of h must wrap alike.
        return makeNonAffine(typedExpression, domain.space());
    return canRestrictContext_ && !state.hasNarrowTerm
               ? makeExactIndex(widenedExpression, domain, parameters_, true)
               : widenedExpression;
}

bool IndexWidener::mayOverflow(const Expression& typedExpression) const {
    std::vector<const Expression*> subexpressions;
    collectWrappingSubexpressions(typedExpression, false, subexpressions);
    return canRestrictContext_ && !subexpressions.empty();
}

bool IndexWidener::assumeBoundFits(const Expression& typedExpression, const isl::set& domain) {
    return ruleOutWrapping(typedExpression, domain, minBoundParameterBits);
}

Expression IndexWidener::dropRedundantCasts(Expression typedExpression) const {
    const bool convertsOperands =
        typedExpression.kind == Kind::Cast ||
        (typedExpression.kind == Kind::Binary && isFloating(typedExpression.type)) ||
        (isBooleanValued(typedExpression) &&
         std::ranges::none_of(typedExpression.operands, isUnsigned, &Expression::type));
    for (Expression& operand : typedExpression.operands)
        operand =
            convertsOperands && operand.type == ScalarType::Int32 && isDeclaredTypeCast(operand)
                ? Expression(operand.operands[0])
                : dropRedundantCasts(std::move(operand));
    return typedExpression.kind == Kind::Cast
               ? makeCast(typedExpression.type, std::move(typedExpression.operands[0]))
               : typedExpression;
}

} // namespace lw
