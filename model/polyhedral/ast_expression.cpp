#include "model/polyhedral/ast_expression.h"

#include <stdexcept>

namespace lw {

AstOperation getAstOperation(const isl::ast_expr_op& expression) {
    using enum Expression::Kind;
    switch (isl_ast_expr_op_get_type(expression.get())) {
    case isl_ast_expr_op_min: return {Call, Operator::None, "min"};
    case isl_ast_expr_op_max: return {Call, Operator::None, "max"};
    case isl_ast_expr_op_fdiv_q: return {Call, Operator::None, "floord"};
    case isl_ast_expr_op_cond:
    case isl_ast_expr_op_select: return {Select};
    case isl_ast_expr_op_minus: return {Unary, Operator::Negate};
    case isl_ast_expr_op_and:
    case isl_ast_expr_op_and_then: return {Binary, Operator::LogicalAnd};
    case isl_ast_expr_op_or:
    case isl_ast_expr_op_or_else: return {Binary, Operator::LogicalOr};
    case isl_ast_expr_op_add: return {Binary, Operator::Add};
    case isl_ast_expr_op_sub: return {Binary, Operator::Subtract};
    case isl_ast_expr_op_mul: return {Binary, Operator::Multiply};
    case isl_ast_expr_op_div:
    case isl_ast_expr_op_pdiv_q: return {Binary, Operator::Divide};
    case isl_ast_expr_op_pdiv_r:
    case isl_ast_expr_op_zdiv_r: return {Binary, Operator::Remainder};
    case isl_ast_expr_op_eq: return {Binary, Operator::Equal};
    case isl_ast_expr_op_le: return {Binary, Operator::LessEqual};
    case isl_ast_expr_op_lt: return {Binary, Operator::Less};
    case isl_ast_expr_op_ge: return {Binary, Operator::GreaterEqual};
    case isl_ast_expr_op_gt: return {Binary, Operator::Greater};
    default: throw std::logic_error("not an arithmetic isl expression: " + expression.to_C_str());
    }
}

} // namespace lw
