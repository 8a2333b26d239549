#include "model/lifting/lift.h"

#include "model/analysis/memory_dependences.h"
#include "model/kernel/untimed_parts.h"
#include "model/lifting/delinearization.h"
#include "model/lifting/kernel_builder.h"
#include "model/support/errors.h"
#include "model/support/limits.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

/// Counts loops and assignments to arrays: a cheap lower bound on the cost of lifting.
std::size_t countLoopsAndStores(const std::vector<Stmt>& stmts) {
    std::size_t count = 0;
    for (const Stmt& stmt : stmts)
        count += (stmt.kind == Stmt::Kind::Loop || !stmt.target.operands.empty() ? 1 : 0) +
                 countLoopsAndStores(stmt.body) + countLoopsAndStores(stmt.elseBody);
    return count;
}

/// Whether only reductions write `array` in `groups`.
bool isWrittenOnlyByReductions(const std::string& array,
                               const std::vector<const OperationGroup*>& groups,
                               const FlatRoutine& operations) {
    return std::ranges::all_of(groups, [&](const OperationGroup* group) {
        return std::ranges::all_of(group->operations, [&](const Operation* operation) {
            return operation->isReduction || !operation->unsupportedReason.empty() ||
                   operations.variables[operation->target.index].name != array;
        });
    });
}

Schedule annotateDeclaredParallelLoops(Schedule schedule,
                                       const std::vector<OperationGroup>& groups) {
    for (ScheduledStatement& scheduledStatement : schedule.scheduledStatements)
        for (std::size_t depth = 0; depth < scheduledStatement.loopDimensions.size(); ++depth)
            scheduledStatement.loopDimensions[depth].annotations.isParallel =
                groups[scheduledStatement.statement].operations.front()->loops[depth].isParallel;
    return schedule;
}

/// Returns a note for each loop that the file declares parallel but that may carry a dependence.
/// Such a loop is lifted in sequential order, like any other.
std::vector<std::string> checkDeclaredParallelLoops(const Kernel& kernel,
                                                    const std::vector<OperationGroup>& groups,
                                                    const FlatRoutine& operations) {
    const Variant parallelVariant{std::make_shared<const Kernel>(kernel),
                                  annotateDeclaredParallelLoops(kernel.originalSchedule, groups)};
    std::set<std::string> notes;
    forEachViolatedMemoryDependence(parallelVariant, [&](const DependentPairs& dependence,
                                                         const std::vector<ViolatedPairs>&
                                                             violations) {
        const Array& array = kernel.arrays[dependence.array];
        const Statement& source = kernel.statements[dependence.source];
        if (source.unsupportedReason.empty() &&
            kernel.statements[dependence.target].unsupportedReason.empty() &&
            !isWrittenOnlyByReductions(
                array.name, {&groups[dependence.source], &groups[dependence.target]}, operations))
            notes.insert(fmt::format(
                "The file declares loop {}.{} parallel, but it may carry a dependence on {}. It is "
                "lifted in sequential order.",
                source.label, source.iterators[violations.front().depth.value_or(0)], array.label));
        constexpr std::size_t maxNoteCount = 3;
        return notes.size() < maxNoteCount;
    });
    return {notes.begin(), notes.end()};
}

LiftResult runLiftingStages(const Routine& routine) {
    constexpr std::size_t maxLoopAndStoreCount = 4 * limits::maxStatements;
    if (countLoopsAndStores(routine.body) > maxLoopAndStoreCount)
        throw LimitExceeded(
            fmt::format("the program has more than {} loops and stores", maxLoopAndStoreCount));
    FlatRoutine operations = flattenRoutine(routine);
    std::vector<OperationGroup> groups = groupOperations(operations);
    if (groups.empty())
        throw LimitExceeded("the program computes nothing");
    if (groups.size() > limits::maxStatements)
        throw LimitExceeded(fmt::format("the program has {} statements; the limit is {}",
                                        groups.size(), limits::maxStatements));
    const std::set<std::size_t> flatArrays = delinearizeArrays(groups, operations);
    LiftResult result{buildKernel(groups, operations, flatArrays)};
    result.arrayVariables = operations.arrayVariables;
    if (std::ranges::any_of(operations.operationList, [](const Operation& operation) {
            return std::ranges::any_of(operation.loops, &EnclosingLoop::isParallel);
        })) {
        result.notes = checkDeclaredParallelLoops(result.kernel, groups, operations);
        result.declaredParallelSchedule =
            annotateDeclaredParallelLoops(result.kernel.originalSchedule, groups);
    }
    return result;
}

} // namespace

LiftResult liftRoutine(const Routine& routine) {
    LiftResult result;
    try {
        result =
            withBudget(analysisBudget, "the program", [&] { return runLiftingStages(routine); });
    } catch (const LimitExceeded& error) {
        // The result can still be displayed and saved.
        result = runLiftingStages({.body = {makeUnsupportedStmt(error.what(), {}, {}, "")}});
    }
    result.kernel.name = routine.name;
    const bool hasSchedulableStatement =
        std::ranges::any_of(result.kernel.statements, [](const Statement& statement) {
            return statement.unsupportedReason.empty() || !statement.iterators.empty();
        });
    if (const std::string unsupportedReason = findFirstUnsupportedReason(result.kernel);
        !unsupportedReason.empty()) {
        const char* consequence = findRunBlocker(result.kernel).empty()
                                      ? ". The rest can be scheduled, and is timed without it."
                                      : ". The rest can be scheduled, but not run.";
        result.notes.push_back(unsupportedReason + (hasSchedulableStatement
                                                        ? consequence
                                                        : ". Nothing is left to schedule or run."));
    }
    return result;
}

} // namespace lw
