// For routines with canRestrictContext: C's integers wrap, and isl's do not. An index expression is
// treated as an unbounded integer wherever a constraint on the parameters makes the two equal.
#pragma once

#include "model/lifting/operations.h"

namespace lw {

/// Whether `expression` is an integer expression over induction variables and parameters only.
bool isIndexExpression(const Expression& expression);

/// An index without casts and unsigned types, and with `a < b ? a : b` as `min(a, b)`.
class UnboundedIndex {
public:
    /// A subscript may wrap at 64 bits, as addresses do.
    explicit UnboundedIndex(const Expression& index, bool isSubscript = false);

    const Expression& getValue() const { return value_; }
    bool mayWrap() const { return !rangeConstraints_.empty() || !isAnalyzable_; }

    /// Restricts the context so that getValue() equals the original index throughout `domain`.
    /// Returns false if only very small parameter values would remain.
    bool assumeNoWrap(const isl::set& domain, ParameterTable& parameters) const;

private:
    Expression removeCasts(const Expression& subexpression, std::size_t truncationBytes,
                           bool isFlatTerm);

    /// `value` must fit `type` wherever all `guards` hold.
    struct RangeConstraint {
        Expression value;
        ScalarType type;
        std::vector<Expression> guards;
    };

    std::vector<RangeConstraint> rangeConstraints_;
    bool isAnalyzable_ = true;
    Expression value_;
};

/// Returns the UnboundedIndex value of `index` if the context can be restricted so that the two are
/// equal; otherwise `index` in a non-affine form.
Expression makeExactIndex(const Expression& index, const isl::set& domain,
                          ParameterTable& parameters, bool isSubscript = false);

/// Calls `visit` on each subexpression in preorder, with the iterations in which C may evaluate it.
/// Without canRestrictContext, those are all of `domain`.
void forEachEvaluatedSubexpression(Expression& expression, const isl::set& domain,
                                   FlatRoutine& operations,
                                   const std::function<void(Expression&, const isl::set&)>& visit);

} // namespace lw
