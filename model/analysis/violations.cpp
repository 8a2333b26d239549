#include "model/analysis/violations.h"

#include "model/kernel/lanes.h"

#include <algorithm>

namespace lw {
namespace {

/// Returns the pairs of `coarseDependence` within one execution of `loop` that have an endpoint in
/// `carriedReductions`.
std::vector<ViolatedPairs>
findPartialResultViolations(const Variant& variant, ScheduleNode loop,
                            const std::vector<CarriedReduction>& carriedReductions,
                            const DependentPairs& coarseDependence) {
    const std::vector<ScheduledStatement>& scheduledStatements =
        variant.schedule.scheduledStatements;
    const auto isCarried = [&](std::size_t scheduledStatement) {
        return std::ranges::any_of(
            carriedReductions, [&](const CarriedReduction& carriedReduction) {
                const Statement& statement =
                    variant.kernel->statements[scheduledStatements[scheduledStatement].statement];
                return carriedReduction.scheduledStatement == scheduledStatement &&
                       statement.accesses[carriedReduction.reduction.write].array ==
                           coarseDependence.array;
            });
    };
    std::vector<ViolatedPairs> partialViolations;
    for (std::size_t source = loop.begin; source < loop.end; ++source)
        for (std::size_t target = loop.begin; target < loop.end; ++target) {
            if (scheduledStatements[source].statement != coarseDependence.source ||
                scheduledStatements[target].statement != coarseDependence.target ||
                !((coarseDependence.sourceReduction && isCarried(source)) ||
                  (coarseDependence.targetReduction && isCarried(target))))
                continue;
            if (const auto exactDependence =
                    MemoryDependences::getForKernel(variant.kernel)->computeExact(coarseDependence))
                if (const isl::map pairs = restrictToSameLoopExecution(
                        exactDependence->pairs, scheduledStatements[source],
                        scheduledStatements[target], loop.depth);
                    !pairs.is_empty())
                    partialViolations.push_back(
                        {ViolationCause::PartialReduction, source, target, loop.depth, pairs});
        }
    return partialViolations;
}

} // namespace

void forEachViolation(const Variant& variant, const ViolationVisitor& visitor,
                      std::optional<ScheduleNode> scope) {
    std::set<std::tuple<std::size_t, std::size_t, std::size_t, DependenceKind>> reportedKeys;
    bool shouldContinue = true;
    forEachViolatedMemoryDependence(
        {variant.kernel, expandLanes(variant.schedule)},
        [&](const DependentPairs& dependence, const std::vector<ViolatedPairs>& violations) {
            reportedKeys.emplace(dependence.source, dependence.target, dependence.array,
                                 dependence.kind);
            return shouldContinue = visitor(dependence, violations);
        },
        scope, DependenceSelection::NonReorderable);
    const auto memoryDependences = MemoryDependences::getForKernel(variant.kernel);
    for (const ScheduleNode loop : getLoops(variant.schedule)) {
        const LoopAnnotations annotations = getLoopDimension(variant.schedule, loop).annotations;
        if (!shouldContinue || (!annotations.isParallel && annotations.vectorWidth == 0) ||
            (scope && (loop.end <= scope->begin || scope->end <= loop.begin)))
            continue;
        const std::vector<CarriedReduction> carriedReductions =
            findCarriedReductions(variant, loop);
        if (carriedReductions.empty())
            continue;
        for (const DependentPairs& coarseDependence :
             memoryDependences->enumerateCoarse({getStatementMask(variant, loop)})) {
            if (isReorderable(coarseDependence))
                continue;
            const std::vector<ViolatedPairs> partialViolations =
                findPartialResultViolations(variant, loop, carriedReductions, coarseDependence);
            // With a `scope`, the violations reported earlier may all have been in enclosing loops.
            if (!partialViolations.empty() &&
                (reportedKeys
                     .emplace(coarseDependence.source, coarseDependence.target,
                              coarseDependence.array, coarseDependence.kind)
                     .second ||
                 scope))
                shouldContinue = visitor(coarseDependence, partialViolations);
            if (!shouldContinue)
                return;
        }
    }
}

std::set<ReorderedReduction> findReorderedReductions(const Variant& variant) {
    return withBudget(analysisBudget, "finding the reordered reductions", [&] {
        std::set<ReorderedReduction> result;
        forEachViolatedMemoryDependence(
            {variant.kernel, expandLanes(variant.schedule)},
            [&](const DependentPairs& dependence, const std::vector<ViolatedPairs>& violations) {
                for (const ViolatedPairs& violation : violations)
                    result.insert({dependence.array, violation.cause});
                return true;
            },
            {}, DependenceSelection::Reorderable);
        return result;
    });
}

} // namespace lw
