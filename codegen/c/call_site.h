// One call of a task in the loop AST: its subscripts, and the conditions under which its lanes are
// active. They are computed once, with the lanes as unknowns, and then evaluated for each jammed
// copy.
#pragma once

#include "codegen/c/c_signature.h"
#include "codegen/c/linear_index.h"
#include "model/polyhedral/index_text.h"

#include <map>

namespace lw {

/// The expressions that all calls of a task share.
struct TaskIndices {
    explicit TaskIndices(const Task& task);

    std::vector<isl::ast_expr> iterators; ///< Empty unless the body uses them.
    std::vector<isl::ast_expr> originalTime;
    std::vector<std::vector<isl::ast_expr>> subscripts; ///< For each reference.
    std::vector<std::optional<isl::ast_expr>> guards;
};

/// nullopt means always true.
using Condition = std::optional<isl::ast_expr>;

class CallSite {
public:
    /// `instances` is the set of induction variable values that reach this call, and
    /// `inductionVariables` holds their expressions.
    CallSite(const Kernel& kernel, const TaskNest& nest, const CSignature& signature,
             const Task& task, const TaskIndices& indices, const isl::set& instances,
             std::vector<LinearIndex> inductionVariables);

    const Task& getTask() const { return task_; }
    const Kernel& getKernel() const { return kernel_; }
    bool isDropIn() const { return nest_.isDropIn; }
    const CSignature& getSignature() const { return signature_; }
    const TaskBuffer& getBuffer(std::size_t referenceIndex) const;
    const std::string& getBufferName(std::size_t referenceIndex) const;

    /// Advances to the next jammed copy; returns false after the last one.
    bool advanceToNextCopy();

    /// These evaluate expressions for the current copy, in terms of the C variable `lane`.
    LinearIndex evaluateExpression(const isl::ast_expr& expression) const;
    LinearIndex evaluateIterator(std::size_t index) const {
        return evaluateExpression(indices_.iterators[index]);
    }
    std::vector<LinearIndex> evaluateSubscripts(std::size_t referenceIndex) const;
    /// Empty unless errno is tracked. With `isLastLane`, it does not mention `lane`.
    std::vector<CText> getOriginalTime(bool isLastLane = false) const;
    std::string formatElement(std::size_t referenceIndex,
                              const std::vector<LinearIndex>& subscripts) const;

    /// The condition under which a lane is active.
    const Condition& getActiveCondition() const { return activeCondition_; }
    /// The condition under which an active lane executes the access.
    const Condition& getGuard(std::size_t referenceIndex) const {
        return indices_.guards[referenceIndex];
    }
    /// The mask condition for a vector access. It is relaxed where that is safe, so that copies
    /// share their loads and registers need no blending.
    const Condition& getMaskCondition(std::size_t referenceIndex);

    bool isNeverExecuted(std::size_t referenceIndex);

    /// Whether the kernel certainly accesses the elements of an argument that lie between those of
    /// neighbouring lanes, so that a strided load may read them too.
    bool mayReadGaps(std::size_t referenceIndex);

private:
    LinearIndex evaluateAtPoint(const isl::ast_expr& expression,
                                const std::vector<LinearIndex>& point) const;
    Condition buildCondition(const isl::set& requiredPoints, const isl::set& context) const;

    const Kernel& kernel_;
    const TaskNest& nest_;
    const CSignature& signature_;
    const Task& task_;
    const TaskIndices& indices_;
    std::vector<LinearIndex> point_;
    isl::set reachedPoints_;
    Condition activeCondition_;
    std::map<std::size_t, Condition> maskCache_;
    std::map<std::size_t, bool> readableGapCache_;
};

} // namespace lw
