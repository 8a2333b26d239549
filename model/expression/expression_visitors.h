#pragma once

#include "model/expression/expression.h"

namespace lw {

/// Visits each subexpression of `expression` in post-order.
template <class Visitor>
void forEachNode(const Expression& expression, const Visitor& visitor) {
    for (const Expression& operand : expression.operands)
        forEachNode(operand, visitor);
    visitor(expression);
}

/// Visits each subexpression that `assignment` evaluates before its store.
template <class Visitor>
void forEachEvaluatedNode(const Assignment& assignment, const Visitor& visitor) {
    if (assignment.condition)
        forEachNode(*assignment.condition, visitor);
    forEachNode(assignment.value, visitor);
    for (const Expression& subscript : assignment.target.operands)
        forEachNode(subscript, visitor);
}

} // namespace lw
