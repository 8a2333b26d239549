#include "model/lifting/ast_conversion.h"

#include "model/expression/polynomial.h"
#include "model/polyhedral/ast_expression.h"

namespace lw {

Expression convertAstExpression(const isl::ast_expr& astExpression,
                                const IdentifierResolver& resolveIdentifier,
                                DivisionMode divisionMode) {
    const auto convertInteger = [](long value) { return Polynomial(value).toExpression(); };
    const auto applyOperation = [&](const AstOperation& operation,
                                    const std::vector<Expression>& operands) {
        if (divisionMode == DivisionMode::Floor && isDivision(operation.opcode)) {
            const Expression quotient = makeCall("floord", operands);
            return operation.opcode == Operator::Divide
                       ? quotient
                       : makeBinary(operands[0], Operator::Subtract,
                                    makeBinary(operands[1], Operator::Multiply, quotient));
        }
        switch (operation.kind) {
        case Expression::Kind::Unary: return makeUnary(operation.opcode, operands[0]);
        case Expression::Kind::Binary:
            return makeBinary(operands[0], operation.opcode, operands[1]);
        case Expression::Kind::Select: return makeSelect(operands[0], operands[1], operands[2]);
        default: return makeCall(std::string(operation.function), operands);
        }
    };
    return foldAstExpression<Expression>(astExpression, resolveIdentifier, convertInteger,
                                         applyOperation);
}

} // namespace lw
