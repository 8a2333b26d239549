// isl's loop AST for the tasks, annotated with the instances at each call and the versions of each
// loop body.
#pragma once

#include "codegen/tasks/tasks.h"

namespace lw {

class TaskTree {
public:
    /// `schedule` is buildTaskSchedule(nest).
    TaskTree(const Kernel& kernel, const TaskNest& nest, const Schedule& schedule);

    const isl::ast_node& getRoot() const { return root_; }

    /// The induction variable values that reach `call`.
    const isl::set& getInstances(const isl::ast_node& call) const;

    struct BodyVersion {
        isl::set fullIterations; ///< [outer induction variables, induction variable]
        isl::ast_expr condition;
    };

    /// Whether the isl mark node `mark` wraps the body of a loop, rather than the loop.
    static bool isBodyMark(const isl::ast_node& mark);

    /// The iterations for which `body` should be printed a second time, without masks.
    const std::optional<BodyVersion>& getBodyVersion(const isl::ast_node& body) const;

private:
    std::vector<isl::set> callInstances_;
    std::vector<std::optional<BodyVersion>> versions_;
    isl::ast_node root_;
};

} // namespace lw
