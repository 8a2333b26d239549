#include "model/steps/vector_plan.h"

#include "model/analysis/violations.h"
#include "model/kernel/schedule_export.h"
#include "model/steps/expand.h"

#include <algorithm>

namespace lw {
namespace {

VectorPlan planForWidth(const Variant& variant, ScheduleNode loop, long width) {
    VectorPlan plan{true, width};
    forEachVectorViolation(variant, loop, width,
                           [&](const DependentPairs& dependence, const auto&) {
                               if (std::ranges::contains(plan.privatizedScalars, dependence.array))
                                   return true;
                               plan.privatizedScalars.push_back(dependence.array);
                               return plan.isSafe = isPrivatizable(variant, dependence.array, loop);
                           });
    return plan.isSafe ? plan : VectorPlan{false, width};
}

} // namespace

VectorPlan planVectorization(const Variant& variant, ScheduleNode loop, std::optional<long> width) {
    VectorPlan widestPlan =
        planForWidth(variant, loop, width.value_or(computeNaturalWidth(variant, loop)));
    if (width || widestPlan.isSafe)
        return widestPlan;
    VectorPlan bestPlan = widestPlan;
    for (long laneCount = 2; laneCount < widestPlan.width; laneCount *= 2) {
        VectorPlan plan = planForWidth(variant, loop, laneCount);
        if (!plan.isSafe)
            break;
        bestPlan = std::move(plan);
    }
    return bestPlan;
}

long computeNaturalWidth(const Variant& variant, ScheduleNode loop) {
    constexpr std::size_t maxVectorBytes = 64;
    std::optional<std::size_t> minFloatingBytes;
    std::size_t minStoredBytes = sizeof(long);
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        for (const Access& access :
             variant.kernel->statements[variant.schedule.scheduledStatements[index].statement]
                 .accesses) {
            const ScalarType type = variant.kernel->arrays[access.array].type;
            if (isFloating(type))
                minFloatingBytes =
                    std::min(minFloatingBytes.value_or(sizeof(double)), getByteSize(type));
            else if (access.kind == AccessKind::Write)
                minStoredBytes = std::min(minStoredBytes, getByteSize(type));
        }
    return static_cast<long>(maxVectorBytes / minFloatingBytes.value_or(minStoredBytes));
}

void forEachVectorViolation(const Variant& variant, ScheduleNode loop, long width,
                            const ViolationVisitor& visitor) {
    Variant annotatedVariant = variant;
    annotatedVariant.schedule.nonInjectiveTimes.clear();
    const auto setWidth = [&](ScheduleNode targetLoop, long laneCount) {
        LoopAnnotations annotations =
            getLoopDimension(annotatedVariant.schedule, targetLoop).annotations;
        annotations.vectorWidth = laneCount;
        setAnnotations(annotatedVariant.schedule, targetLoop, annotations);
    };
    for (const ScheduleNode otherVectorLoop : findNestedVectorLoops(variant.schedule, loop))
        setWidth(otherVectorLoop, 0);
    setWidth(loop, width);
    const auto isOutside = [&](const ViolatedPairs& violation) {
        return !loop.contains(violation.sourceIndex) || !loop.contains(violation.targetIndex) ||
               violation.depth.value_or(loop.depth) < loop.depth;
    };
    forEachViolation(
        annotatedVariant,
        [&](const DependentPairs& dependence, std::vector<ViolatedPairs> violations) {
            std::erase_if(violations, isOutside);
            return violations.empty() || visitor(dependence, violations);
        },
        loop);
}

bool actsAsScalar(const Variant& variant, std::size_t array, ScheduleNode loop) {
    isl::map executionToElement;
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
        for (const Access& access :
             variant.kernel->statements[scheduledStatement.statement].accesses) {
            if (access.array != array)
                continue;
            const isl::map accessElements =
                (*access.accessRelation)
                    .intersect_domain(*scheduledStatement.instances)
                    .apply_domain(getInductionVariables(scheduledStatement, loop.depth).as_map());
            executionToElement = executionToElement.is_null()
                                     ? accessElements
                                     : executionToElement.unite(accessElements);
            if (!executionToElement.is_single_valued())
                return false;
        }
    }
    return true;
}

bool isPrivatizable(const Variant& variant, std::size_t array, ScheduleNode loop) {
    // A sum whose last value is also stored elsewhere is no reduction any more.
    return actsAsScalar(variant, array, loop) &&
           findExpansionBlocker(variant, array, loop).empty() &&
           !std::ranges::contains(findReorderedReductions(variant), array,
                                  &ReorderedReduction::array);
}

std::vector<ScheduleNode> findNestedVectorLoops(const Schedule& schedule, ScheduleNode loop) {
    std::vector<ScheduleNode> otherVectorLoops;
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        for (std::size_t depth = 0;
             depth < schedule.scheduledStatements[index].loopDimensions.size(); ++depth)
            if (depth != loop.depth &&
                schedule.scheduledStatements[index].loopDimensions[depth].annotations.vectorWidth >
                    0)
                if (const ScheduleNode otherVectorLoop = getEnclosingLoop(schedule, index, depth);
                    otherVectorLoops.empty() || otherVectorLoops.back() != otherVectorLoop)
                    otherVectorLoops.push_back(otherVectorLoop);
    return otherVectorLoops;
}

} // namespace lw
