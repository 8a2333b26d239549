#include "model/lifting/stmt_visitors.h"

namespace lw {

void forEachStmt(const std::vector<Stmt>& stmts, const std::function<void(const Stmt&)>& visitor) {
    for (const Stmt& stmt : stmts) {
        visitor(stmt);
        forEachStmt(stmt.body, visitor);
        forEachStmt(stmt.elseBody, visitor);
    }
}

void rewriteStmts(std::vector<Stmt>& stmts,
                  const std::function<Expression(const Expression&)>& rewriter) {
    for (Stmt& stmt : stmts) {
        for (Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
            *expression = rewriteExpression(*expression, rewriter);
        rewriteStmts(stmt.body, rewriter);
        rewriteStmts(stmt.elseBody, rewriter);
    }
}

} // namespace lw
