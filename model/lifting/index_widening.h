// The model's induction variables and parameters are 64 bits wide, and isl's integers are
// unbounded. Arithmetic on data keeps the types of the source, so that it wraps where the source
// does. A subscript, a condition or a loop bound is widened where that provably gives the same
// value:
//
//     y[i + 1] = i * seed   =>   y[i + 1] = (int)i * (int)seed
#pragma once

#include "model/lifting/operations.h"

namespace lw {

/// In each `typedExpression`, every Iterator and Parameter is cast to its declared type.
class IndexWidener {
public:
    IndexWidener(const Routine& routine, ParameterTable& parameters);

    void setInductionVariableType(std::size_t depth, ScalarType type);

    /// Evaluates `typedExpression` in 64 bits, whether or not that changes its value.
    Expression widen(const Expression& typedExpression) const;

    /// The result is affine only if it equals `typedExpression` throughout `domain`. May restrict
    /// the context.
    Expression widenCondition(const Expression& typedExpression, const isl::set& domain);
    Expression widenSubscript(const Expression& typedExpression, const isl::set& domain);

    /// Whether a loop bound needs assumeBoundFits.
    bool mayOverflow(const Expression& typedExpression) const;

    /// Restricts the context so that widening the loop bound `typedExpression` preserves its value
    /// throughout `domain`. Returns false if the bound overflows even for small parameter values.
    bool assumeBoundFits(const Expression& typedExpression, const isl::set& domain);

    /// Removes the casts of induction variables and parameters that cannot affect the value.
    Expression dropRedundantCasts(Expression typedExpression) const;

private:
    struct SubscriptState {
        bool hasNarrowTerm = false;
        bool subtractsNarrowTerm = false;
    };

    bool isDeclaredTypeCast(const Expression& expression) const;
    bool mayWrap(const Expression& expression) const;
    void collectWrappingSubexpressions(const Expression& expression, bool wrapsInParent,
                                       std::vector<const Expression*>& subexpressions) const;
    std::optional<isl::pw_aff> getAffineValue(const Expression& typedExpression,
                                              const isl::space& space);
    bool ruleOutWrapping(const Expression& typedExpression, const isl::set& domain, long minBits);
    bool canWiden(const Expression& typedExpression, const isl::set& domain);
    Expression makeNonAffine(const Expression& typedExpression, const isl::space& space);
    Expression widenTerms(const Expression& typedExpression, const isl::set& domain,
                          bool isSubtracted, SubscriptState& state);

    ParameterTable& parameters_;
    bool canRestrictContext_;
    bool signedOverflowMayWrap_;
    std::vector<ScalarType> inductionVariableTypes_;
};

} // namespace lw
