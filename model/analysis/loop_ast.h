// Uses isl to generate an AST of loops, guards and calls of scheduled statements.
#pragma once

#include "model/kernel/kernel.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// `variant` must have its lanes expanded. The code of each loop lies under a mark node.
isl::ast_node buildLoopAst(const Variant& variant);

/// Returns { [outer induction variables, strip] } for the strips in which every lane is active.
isl::set computeFullStrips(Schedule schedule, ScheduleNode stripLoop);

struct AstOptions {
    /// { [outer induction variables, induction variable] }: the iterations that get isolated code.
    std::function<std::optional<isl::set>(ScheduleNode)> getIsolatedIterations;
    /// Receives each call node and the instances that it executes, and returns the node.
    std::function<isl::ast_node(const isl::ast_node&, const isl::set&)> onCall;
    /// Whether the loop's body must not be split, which a body with local variables requires.
    std::function<bool(ScheduleNode)> needsAtomicBody;
    /// Receives a mark node around the body of each such loop, and returns the node. The domain of
    /// the build's schedule is the loop's induction variables.
    std::function<isl::ast_node(const isl::ast_node&, const isl::ast_build&, ScheduleNode)> onBody;
};

isl::ast_node buildLoopAst(const Schedule& schedule, const isl::set& context,
                           const AstOptions& options);

ScheduleNode getLoopForMark(const Schedule& schedule, const isl::id& mark);

/// Returns the depth of the loop whose induction variable is `name`, or nullopt for a parameter.
std::optional<std::size_t> findInductionVariableDepth(const std::string& name);

} // namespace lw
