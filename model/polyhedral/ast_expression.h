// The one traversal of isl's AST expressions, and the one table of their operations in terms of C.
#pragma once

#include "model/expression/expression.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

struct AstOperation {
    Expression::Kind kind = Expression::Kind::Binary; ///< Unary, Binary, Select or Call.
    /// isl's Divide and Remainder do not depend on the rounding direction.
    Operator opcode = Operator::None;
    std::string_view function; ///< min, max or floord.
};

/// `expression` must not be a call, an access, a member or an address.
AstOperation getAstOperation(const isl::ast_expr_op& expression);

/// Converts `expression` bottom-up with `convertIdentifier(name)`, `convertInteger(value)` and
/// `applyOperation(operation, operands)`, whose operands are a vector of earlier results. A min or
/// max of more than two operands becomes left-nested calls of two.
template <class Value, class ConvertIdentifier, class ConvertInteger, class ApplyOperation>
Value foldAstExpression(const isl::ast_expr& expression, const ConvertIdentifier& convertIdentifier,
                        const ConvertInteger& convertInteger,
                        const ApplyOperation& applyOperation) {
    if (expression.isa<isl::ast_expr_id>())
        return convertIdentifier(expression.as<isl::ast_expr_id>().id().name());
    if (expression.isa<isl::ast_expr_int>())
        return convertInteger(toLong(expression.as<isl::ast_expr_int>().val()));
    const auto node = expression.as<isl::ast_expr_op>();
    const AstOperation operation = getAstOperation(node);
    const int operandCount = static_cast<int>(node.n_arg());
    std::vector<Value> operands;
    operands.reserve(operandCount);
    for (int index = 0; index < operandCount; ++index) {
        if (operation.kind == Expression::Kind::Call && operands.size() == 2) {
            operands.front() = applyOperation(operation, operands);
            operands.pop_back();
        }
        operands.push_back(foldAstExpression<Value>(node.arg(index), convertIdentifier,
                                                    convertInteger, applyOperation));
    }
    return applyOperation(operation, operands);
}

} // namespace lw
