#include "model/lifting/routine.h"

#include "model/expression/polynomial.h"

namespace lw {

Expression makeVariableReference(const Routine& routine, std::size_t index,
                                 std::vector<Expression> subscripts) {
    Expression element =
        makeVariable(Expression::Kind::Variable, index, routine.variables[index].type);
    element.operands = std::move(subscripts);
    return element;
}

Stmt makeAssignStmt(Expression target, Expression value, std::string sourceLocation) {
    return {.sourceLocation = std::move(sourceLocation),
            .target = std::move(target),
            .value = std::move(value)};
}

Stmt makeLoopStmt(Expression inductionVariable, Expression start, Expression condition, long step,
                  std::vector<Stmt> body, std::string sourceLocation) {
    return {Stmt::Kind::Loop, std::move(sourceLocation), std::move(inductionVariable),
            std::move(start), std::move(condition),      step,
            std::move(body)};
}

Stmt makeBranchStmt(Expression condition, std::vector<Stmt> body, std::vector<Stmt> elseBody,
                    std::string sourceLocation) {
    return {.kind = Stmt::Kind::Branch,
            .sourceLocation = std::move(sourceLocation),
            .condition = std::move(condition),
            .body = std::move(body),
            .elseBody = std::move(elseBody)};
}

Stmt makeUnsupportedStmt(std::string reason, std::vector<std::size_t> accessedVariables,
                         std::vector<Stmt> nestedStmts, std::string sourceLocation) {
    Stmt stmt = makeBranchStmt(makeIntegerConstant(1), std::move(nestedStmts), {},
                               std::move(sourceLocation));
    stmt.unsupportedReason = std::move(reason);
    stmt.accessedVariables = std::move(accessedVariables);
    return stmt;
}

std::optional<long> computeLoopStep(const Expression& nextValue,
                                    const Expression& inductionVariable) {
    const std::optional<long> step =
        (Polynomial(nextValue) - Polynomial(inductionVariable)).getConstant();
    return step == 0 ? std::nullopt : step;
}

} // namespace lw
