#include "model/analysis/declared_threads.h"

#include "model/analysis/loop_traits.h"
#include "model/polyhedral/isl_context.h"
#include "model/polyhedral/isl_tools.h"
#include "model/support/errors.h"

#include <algorithm>
#include <ranges>
#include <span>

namespace lw {
namespace {

template <class ScheduleType>
auto getNodeStatements(ScheduleType& schedule, ScheduleNode node) {
    return std::span(schedule.scheduledStatements).subspan(node.begin, node.end - node.begin);
}

bool isInParallelLoop(const ScheduledStatement& scheduledStatement) {
    return std::ranges::any_of(scheduledStatement.loopDimensions, [](const LoopDimension& loop) {
        return loop.annotations.isParallel;
    });
}

void setDeclaredThreads(Schedule& schedule, ScheduleNode loop) {
    LoopAnnotations annotations = getLoopDimension(schedule, loop).annotations;
    annotations.isParallel = annotations.isParallelByDeclaration = true;
    setAnnotations(schedule, loop, annotations);
}

/// Like findParallelLoops, but no loop is independent if the budget does not suffice.
std::vector<bool> findProvedIndependentLoops(const Variant& variant) {
    try {
        return findParallelLoops(variant);
    } catch (const LimitExceeded&) {
        return std::vector<bool>(getLoops(variant.schedule).size());
    }
}

/// Whether the schedule functions of `loop` use some parallel iterator, and no other iterator.
bool scansOnlyParallelIterators(const Variant& variant, ScheduleNode loop) {
    bool hasParallelIterator = false;
    for (const ScheduledStatement& scheduledStatement : getNodeStatements(variant.schedule, loop)) {
        const Statement& statement = variant.kernel->statements[scheduledStatement.statement];
        const isl::aff time = *scheduledStatement.loopDimensions[loop.depth].scheduleFunction;
        for (unsigned iterator = 0; iterator < statement.isIteratorParallel.size(); ++iterator) {
            if (!isTrue(isl_aff_involves_dims(time.get(), isl_dim_in, iterator, 1)))
                continue;
            if (!statement.isIteratorParallel[iterator])
                return false;
            hasParallelIterator = true;
        }
    }
    return hasParallelIterator;
}

/// Jamming or vectorizing an outer loop merges its iterations, and so adds dependences to `loop`.
bool isInsideStrip(const Schedule& schedule, ScheduleNode loop) {
    return std::ranges::any_of(
        schedule.scheduledStatements[loop.begin].loopDimensions | std::views::take(loop.depth),
        [](const LoopDimension& outerLoop) {
            return outerLoop.annotations.isJammed || outerLoop.annotations.vectorWidth > 0;
        });
}

/// `nest` has the schedule of one top-level node. `threadedStatements` had declared threads before.
void placeDeclaredThreads(Variant& nest, const std::set<std::size_t>& threadedStatements) {
    const auto hadThreads = [&](const ScheduledStatement& scheduledStatement) {
        return threadedStatements.contains(scheduledStatement.statement);
    };
    std::vector<bool> isIndependent;
    const std::vector<ScheduleNode> loops = getLoops(nest.schedule);
    for (const auto [index, loop] : std::views::enumerate(loops)) {
        const std::span statements = getNodeStatements(nest.schedule, loop);
        if (std::ranges::none_of(statements, hadThreads) ||
            std::ranges::any_of(statements, isInParallelLoop) ||
            isInsideStrip(nest.schedule, loop) || !scansOnlyParallelIterators(nest, loop))
            continue;
        if (isIndependent.empty())
            isIndependent = findProvedIndependentLoops(nest);
        if (isIndependent[index])
            setDeclaredThreads(nest.schedule, loop);
    }
}

/// Returns the top-level node of `previous` that equals `nest` of `variant`, if there is one.
std::optional<ScheduleNode> findEqualNest(const Variant& previous,
                                          const std::vector<ScheduleNode>& previousNests,
                                          const Variant& variant, ScheduleNode nest) {
    const std::span statements = getNodeStatements(variant.schedule, nest);
    const auto hasSameAccesses = [&](const ScheduledStatement& scheduledStatement) {
        return previous.kernel == variant.kernel ||
               previous.kernel->statements[scheduledStatement.statement].accesses ==
                   variant.kernel->statements[scheduledStatement.statement].accesses;
    };
    for (const ScheduleNode previousNest : previousNests)
        if (std::ranges::equal(statements, getNodeStatements(previous.schedule, previousNest)) &&
            std::ranges::all_of(statements, hasSameAccesses))
            return previousNest;
    return std::nullopt;
}

} // namespace

Schedule addDeclaredThreads(const std::shared_ptr<const Kernel>& kernel) {
    Schedule schedule = kernel->originalSchedule;
    std::vector<bool> isIndependent;
    const std::vector<ScheduleNode> loops = getLoops(schedule);
    for (const auto [index, loop] : std::views::enumerate(loops)) {
        const std::vector<bool>& isParallel =
            kernel->statements[schedule.scheduledStatements[loop.begin].statement]
                .isIteratorParallel;
        if (loop.depth == isParallel.size() ||
            std::ranges::find(isParallel, true) - isParallel.begin() !=
                static_cast<long>(loop.depth))
            continue;
        if (isIndependent.empty())
            isIndependent = findProvedIndependentLoops(makeBaselineVariant(kernel));
        if (isIndependent[index])
            setDeclaredThreads(schedule, loop);
    }
    return schedule;
}

Variant transformUnderDeclaredThreads(const Variant& variant,
                                      const std::function<Variant(const Variant&)>& transform) {
    std::set<std::size_t> threadedStatements;
    for (const ScheduledStatement& scheduledStatement : variant.schedule.scheduledStatements)
        for (const LoopDimension& loop : scheduledStatement.loopDimensions)
            if (loop.annotations.isParallelByDeclaration)
                threadedStatements.insert(scheduledStatement.statement);
    if (threadedStatements.empty())
        return transform(variant);

    Variant sequentialVariant = variant;
    for (ScheduledStatement& scheduledStatement : sequentialVariant.schedule.scheduledStatements)
        for (LoopDimension& loop : scheduledStatement.loopDimensions)
            if (loop.annotations.isParallelByDeclaration)
                loop.annotations.isParallel = loop.annotations.isParallelByDeclaration = false;
    Variant result = transform(sequentialVariant);

    const std::vector<ScheduleNode> previousNests = getTopLevelNodes(variant.schedule);
    for (const ScheduleNode node : getTopLevelNodes(result.schedule)) {
        const std::span statements = getNodeStatements(result.schedule, node);
        if (const std::optional<ScheduleNode> previousNest =
                findEqualNest(sequentialVariant, previousNests, result, node)) {
            std::ranges::copy(getNodeStatements(variant.schedule, *previousNest),
                              statements.begin());
            continue;
        }
        Variant nest{result.kernel};
        nest.schedule.scheduledStatements.assign_range(statements);
        placeDeclaredThreads(nest, threadedStatements);
        std::ranges::move(nest.schedule.scheduledStatements, statements.begin());
    }
    return result;
}

std::set<std::size_t> findUnprovedParallelStatements(const Kernel& kernel) {
    std::set<std::size_t> statements;
    for (const ScheduledStatement& scheduledStatement : kernel.originalSchedule.scheduledStatements)
        if (const Statement& statement = kernel.statements[scheduledStatement.statement];
            statement.unsupportedReason.empty() && statement.blasRoutine.empty() &&
            std::ranges::contains(statement.isIteratorParallel, true) &&
            !isInParallelLoop(scheduledStatement))
            statements.insert(scheduledStatement.statement);
    return statements;
}

} // namespace lw
