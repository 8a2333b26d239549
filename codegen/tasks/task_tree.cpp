#include "codegen/tasks/task_tree.h"

#include "model/analysis/loop_ast.h"

namespace lw {
namespace {

/// Appends `entry` to `entries`, and annotates `node` with its index.
template <class Entry>
isl::ast_node annotateWithEntry(const isl::ast_node& node, std::vector<Entry>& entries,
                                const Entry& entry) {
    entries.push_back(entry);
    return callIsl(isl_ast_node_set_annotation, node,
                   makeIslId(std::to_string(entries.size() - 1)));
}

std::size_t getAnnotationIndex(const isl::ast_node& node) {
    return std::stoul(isl::manage(isl_ast_node_get_annotation(node.get())).name());
}

} // namespace

TaskTree::TaskTree(const Kernel& kernel, const TaskNest& nest, const Schedule& schedule) {
    // isl would split a loop around a register tile into many versions, each with a copy of its
    // code. A test in each iteration is cheap there.
    const auto testsEachIteration = [&](ScheduleNode loop) {
        return hasLocalBuffer(nest, loop) && !isInnermost(schedule, loop);
    };
    AstOptions options;
    options.getIsolatedIterations = [&](ScheduleNode loop) {
        return testsEachIteration(loop) ? std::nullopt : computeFullIterations(nest, loop);
    };
    options.onCall = [&](const isl::ast_node& call, const isl::set& instances) {
        return annotateWithEntry(call, callInstances_, instances);
    };
    options.needsAtomicBody = [&](ScheduleNode loop) { return hasLocalBuffer(nest, loop); };
    options.onBody = [&](const isl::ast_node& body, const isl::ast_build& astBuild,
                         ScheduleNode loop) {
        std::optional<BodyVersion> version;
        if (const std::optional<isl::set> fullSet =
                testsEachIteration(loop) ? computeFullIterations(nest, loop) : std::nullopt) {
            const isl::map toAstSchedule =
                callIsl(isl_map_reset_tuple_id, astBuild.schedule().as_map(), isl_dim_in);
            if (!toAstSchedule.domain().is_subset(*fullSet) &&
                !toAstSchedule.domain().is_disjoint(*fullSet))
                version = {*fullSet, isl::manage(isl_ast_build_expr_from_set(
                                         astBuild.get(), fullSet->gist(toAstSchedule.domain())
                                                             .apply(toAstSchedule)
                                                             .coalesce()
                                                             .release()))};
        }
        return annotateWithEntry(body, versions_, version);
    };
    root_ = buildLoopAst(schedule, *kernel.context, options);
}

const isl::set& TaskTree::getInstances(const isl::ast_node& call) const {
    return callInstances_[getAnnotationIndex(call)];
}

bool TaskTree::isBodyMark(const isl::ast_node& mark) {
    const std::unique_ptr<isl_id, decltype(&isl_id_free)> annotation(
        isl_ast_node_get_annotation(mark.get()), isl_id_free);
    return annotation != nullptr;
}

const std::optional<TaskTree::BodyVersion>&
TaskTree::getBodyVersion(const isl::ast_node& body) const {
    return versions_[getAnnotationIndex(body)];
}

} // namespace lw
