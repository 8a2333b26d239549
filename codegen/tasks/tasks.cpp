#include "codegen/tasks/passes.h"

#include "model/analysis/must_accesses.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/expression/expression_visitors.h"
#include "model/expression/wrapping.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/lanes.h"
#include "model/kernel/schedule_export.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw {
namespace {

/// Wraps each parallel loop that carries a reduction in a team loop, in which each thread can
/// initialize and combine its partial result. Returns those reductions.
std::vector<CarriedReduction> addTeamLoops(Variant& variant) {
    const Variant inputVariant = variant;
    std::vector<CarriedReduction> allReductions;
    for (const ScheduleNode loop : getLoops(inputVariant.schedule)) {
        if (!getLoopDimension(inputVariant.schedule, loop).annotations.isParallel)
            continue;
        const std::vector<CarriedReduction> carriedReductions =
            findCarriedReductions(inputVariant, loop);
        allReductions.append_range(carriedReductions);
        for (std::size_t index = loop.begin; index < loop.end && !carriedReductions.empty();
             ++index) {
            ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
            scheduledStatement.loopDimensions.insert(
                scheduledStatement.loopDimensions.begin() + static_cast<long>(loop.depth),
                {std::string(teamLoopName),
                 makeConstantAff((*scheduledStatement.instances).space(), 0)});
            scheduledStatement.sharedDepth += index > loop.begin ? 1 : 0;
        }
    }
    return allReductions;
}

/// How many loop dimensions of scheduled statement `index` remain loops. The others become its
/// lanes.
std::size_t countTaskLoops(const Schedule& schedule, std::size_t index) {
    const std::vector<LoopDimension>& loopDimensions =
        schedule.scheduledStatements[index].loopDimensions;
    std::size_t depth = loopDimensions.size();
    while (depth > 0 && loopDimensions[depth - 1].laneCount > 0 &&
           getEnclosingLoop(schedule, index, depth - 1) ==
               ScheduleNode{index, index + 1, depth - 1})
        --depth;
    return depth;
}

bool hasErrnoCall(const Body& body) {
    bool hasCall = false;
    for (const Assignment& assignment : body)
        forEachEvaluatedNode(assignment, [&](const Expression& subexpression) {
            hasCall |= maySetErrno(subexpression);
        });
    return hasCall;
}

/// iteration -> [position, induction variable, position, ...], of equal length for all statements.
std::vector<isl::aff> getOriginalTime(const Kernel& kernel, std::size_t statement) {
    const std::vector<ScheduledStatement>& originalStatements =
        kernel.originalSchedule.scheduledStatements;
    const auto index = static_cast<std::size_t>(
        std::ranges::find(originalStatements, statement, &ScheduledStatement::statement) -
        originalStatements.begin());
    const isl::space space = (*originalStatements[index].instances).space();
    std::vector<isl::aff> time;
    for (std::size_t depth = 0;
         const LoopDimension& loopDimension : originalStatements[index].loopDimensions) {
        time.push_back(makeConstantAff(
            space,
            static_cast<long>(getEnclosingLoop(kernel.originalSchedule, index, depth++).begin)));
        time.push_back(*loopDimension.scheduleFunction);
    }
    time.push_back(makeConstantAff(space, static_cast<long>(index)));
    for (const ScheduledStatement& otherStatement : originalStatements)
        time.resize(std::max(time.size(), 2 * otherStatement.loopDimensions.size() + 1),
                    makeConstantAff(space, 0));
    return time;
}

Task buildTask(const Variant& variant, std::size_t index, bool tracksErrno) {
    const Kernel& kernel = *variant.kernel;
    const ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
    const Statement& statement = kernel.statements[scheduledStatement.statement];
    const isl::set instances = *scheduledStatement.instances;
    std::vector<isl::aff> coordinates;
    std::vector<long> laneCounts;
    const std::size_t depth = countTaskLoops(variant.schedule, index);
    for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions) {
        const bool isLane = coordinates.size() >= depth;
        coordinates.push_back(isLane
                                  ? (*loopDimension.scheduleFunction).mod(loopDimension.laneCount)
                                  : *loopDimension.scheduleFunction);
        if (isLane)
            laneCounts.push_back(loopDimension.laneCount);
    }
    const isl::map toPoint = makeMultiAff(instances.space(), coordinates).as_map();
    // Bounds that restrict a loop to one iteration would hide the lane strides.
    const isl::pw_multi_aff iteration =
        (toPoint.is_injective() ? toPoint : toPoint.intersect_domain(instances))
            .reverse()
            .as_pw_multi_aff();
    Task task{index,
              makeArithmeticWrap(getEffectiveBody(kernel, statement)),
              {},
              instances.apply(toPoint),
              laneCounts,
              !laneCounts.empty() &&
                  scheduledStatement.loopDimensions.back().annotations.vectorWidth > 0};
    for (int iterator = 0; std::cmp_less(iterator, instances.tuple_dim()); ++iterator)
        task.iterators.push_back(iteration.at(iterator));
    if (!statement.unsupportedReason.empty()) // A run omits it.
        return task;
    if (tracksErrno && hasErrnoCall(task.body))
        for (const isl::aff& time : getOriginalTime(kernel, scheduledStatement.statement))
            task.originalTime.push_back(isl::pw_aff(time).pullback(iteration));
    for (const Access& access : statement.accesses) {
        const isl::pw_multi_aff subscripts = getAccessFunction(statement, access);
        BufferReference& reference = task.references.emplace_back(BufferReference{
            access.kind, access.array, subscripts.pullback(iteration), {}, access.isIndirect});
        reference.isConditional =
            isConditionalAccess(kernel, statement, task.references.size() - 1);
        // An indirect access to an empty array has no element; its bounds check traps there.
        if (!access.isIndirect && !instances.is_subset(subscripts.domain()))
            reference.guard = instances.intersect(subscripts.domain()).apply(toPoint);
    }
    for (std::size_t accessIndex = 0; const std::optional<Reduction::Operation> operation :
                                      getReductionOperations(kernel, statement))
        task.references[accessIndex++].reductionOperation = operation;
    return task;
}

/// The iterations of the loops down to `loop` in which all lanes and unrolled copies of task
/// `index` are active.
std::optional<isl::set> computeTaskFullIterations(const TaskNest& nest, ScheduleNode loop,
                                                  std::size_t index) {
    const Task& task = nest.tasks[index];
    const std::vector<LoopDimension>& loopDimensions =
        nest.loopStructure.scheduledStatements[index].loopDimensions;
    const std::size_t nextDepth = loop.depth + 1;
    const bool unrollsNext =
        nextDepth < loopDimensions.size() && loopDimensions[nextDepth].isUnrolled;
    const std::size_t keptDepth = unrollsNext ? nextDepth + 1 : nextDepth;
    const bool hasLanes = keptDepth == loopDimensions.size() && !task.laneCounts.empty();
    if (!unrollsNext && !hasLanes)
        return std::nullopt;
    const isl::set points = hasLanes ? task.points : keepLeadingDimensions(task.points, keptDepth);
    isl::set fullTilePoints =
        hasLanes ? extendWithAllLanes(
                       task, keepLeadingDimensions(points, keptDepth).space().universe_set())
                 : points.space().universe_set();
    if (unrollsNext)
        fullTilePoints =
            fullTilePoints.intersect(makeCoordinateAff(points.space(), nextDepth)
                                         .scale_down(loopDimensions[nextDepth].laneCount)
                                         .floor()
                                         .eq_set(makeCoordinateAff(points.space(), loop.depth)));
    isl::set fullSet =
        keepLeadingDimensions(points, nextDepth)
            .subtract(keepLeadingDimensions(fullTilePoints.subtract(points), nextDepth));
    // Excludes iterations with a guarded write, such as a store in the last one, so that the others
    // need no guard.
    for (const BufferReference& reference : task.references)
        if (reference.guard && reference.kind == AccessKind::Write && hasLanes)
            if (const isl::set remainingIterations = fullSet.subtract(
                    callIsl(isl_set_eliminate, keepLeadingDimensions(*reference.guard, nextDepth),
                            isl_dim_set, 0, loop.depth));
                !remainingIterations.is_empty())
                fullSet = remainingIterations;
    return fullSet.coalesce();
}

} // namespace

TaskNest buildTasks(const Variant& variant, bool isDropIn) {
    Variant expandedVariant{variant.kernel, expandAllLanes(variant.schedule)};
    const std::vector<CarriedReduction> sharedReductions = addTeamLoops(expandedVariant);
    TaskNest nest{.loopStructure = expandedVariant.schedule, .isDropIn = isDropIn};
    for (const Array& array : variant.kernel->arrays)
        nest.buffers.push_back({TaskBuffer::Kind::Argument, array.label, array.type});
    for (std::size_t index = 0; index < expandedVariant.schedule.scheduledStatements.size();
         ++index) {
        nest.tasks.push_back(buildTask(expandedVariant, index, isDropIn));
        nest.loopStructure.scheduledStatements[index].loopDimensions.resize(
            nest.tasks.back().getLoopDepth());
    }
    for (const auto& [statementIndex, reduction] : sharedReductions)
        for (const std::size_t access : {reduction.read, reduction.write})
            nest.tasks[statementIndex].references[access].isSharedByThreads = true;
    // Each pass handles only the references that the earlier passes left unchanged.
    privatizeThreadReductions(nest);
    contractPrivateArrays(nest, *variant.kernel);
    packTiles(nest, expandedVariant);
    promoteAccumulators(nest, *variant.kernel);
    limitStackUsage(nest);
    return nest;
}

Schedule buildTaskSchedule(const TaskNest& nest) {
    Schedule schedule = nest.loopStructure;
    for (std::size_t index = 0;
         ScheduledStatement& scheduledStatement : schedule.scheduledStatements) {
        const isl::set iterations = keepLeadingDimensions(nest.tasks[index++].points,
                                                          scheduledStatement.loopDimensions.size())
                                        .coalesce();
        scheduledStatement.instances = iterations;
        for (std::size_t depth = 0;
             LoopDimension& loopDimension : scheduledStatement.loopDimensions)
            loopDimension.scheduleFunction = makeCoordinateAff(iterations.space(), depth++);
    }
    return schedule;
}

std::optional<isl::set> computeFullIterations(const TaskNest& nest, ScheduleNode loop) {
    std::optional<isl::set> commonIterations;
    for (std::size_t index = loop.begin;
         index < loop.end && !getLoopDimension(nest.loopStructure, loop).isUnrolled; ++index)
        if (const std::optional<isl::set> taskIterations =
                computeTaskFullIterations(nest, loop, index))
            // A boundary statement must not prevent the others from having full vectors.
            if (const isl::set intersection = commonIterations
                                                  ? commonIterations->intersect(*taskIterations)
                                                  : *taskIterations;
                !intersection.is_empty())
                commonIterations = intersection;
    return commonIterations;
}

bool hasLocalBuffer(const TaskNest& nest, ScheduleNode loop) {
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        for (const BufferReference& reference : nest.tasks[index].references)
            if (nest.buffers[reference.bufferIndex].scopeDepth == loop.depth + 1)
                return true;
    return false;
}

isl::set extendWithAllLanes(const Task& task, const isl::set& iterations) {
    isl::set points = callIsl(isl_set_add_dims, iterations, isl_dim_set, task.laneCounts.size());
    for (std::size_t index = 0; index < task.laneCounts.size(); ++index)
        points = boundDimension(points, task.getLoopDepth() + index, 0, task.laneCounts[index] - 1);
    return points;
}

} // namespace lw
