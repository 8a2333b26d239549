#pragma once

#include "model/lifting/routine.h"

namespace lw {

/// Visits each statement before those that it contains.
void forEachStmt(const std::vector<Stmt>& stmts, const std::function<void(const Stmt&)>& visitor);

/// Applies `rewriter` to each subexpression in `stmts`, in post-order.
void rewriteStmts(std::vector<Stmt>& stmts,
                  const std::function<Expression(const Expression&)>& rewriter);

} // namespace lw
