// One call of a task as statements: its body for each jammed copy, under the condition that the
// copy is active, and in a loop over the active lanes if the task is vectorized.
#pragma once

#include "codegen/c/call_site.h"
#include "codegen/loops/variable_table.h"

namespace lw {

/// Returns the element of a buffer at the given subscripts.
using ElementResolver = std::function<Expression(std::size_t, std::vector<Expression>)>;

struct TaskCallContext {
    VariableTable& variables;
    std::map<std::size_t, LaneLoop>& laneLoops;
    ElementResolver resolveElement;
};

/// `inductionVariables` are the values of the task's loops at `site`.
std::vector<Stmt> lowerTaskCall(const CallSite& site, const TaskIndices& indices,
                                std::vector<Expression> inductionVariables,
                                const TaskCallContext& context);

} // namespace lw
