#include "model/analysis/loop_traits.h"

#include "model/analysis/memory_dependences.h"

#include <algorithm>
#include <set>

namespace lw {
namespace {

/// Loops, by their first placement and their depth.
using CarryingLoops = std::set<std::pair<std::size_t, std::size_t>>;

CarryingLoops findCarryingLoops(const DependentPairs& dependence,
                                const DependenceChecker& checker) {
    CarryingLoops carryingLoops;
    checker.forEachStatementPair(
        dependence, [&](std::size_t source, std::size_t, const ClassifiedPairs& classifiedPairs) {
            for (std::size_t depth = 0; depth < classifiedPairs.forward.size(); ++depth)
                if (classifiedPairs.forward[depth] || classifiedPairs.backward[depth])
                    carryingLoops.emplace(checker.getIndex().getLoopBegin(source, depth), depth);
        });
    return carryingLoops;
}

/// Whether some loop around both statements is not yet known to carry a dependence.
bool shareUndecidedLoop(const ScheduleIndex& index, const CarryingLoops& carryingLoops,
                        std::size_t lhs, std::size_t rhs) {
    for (const std::size_t sourceIndex : index.getScheduledIndices(lhs))
        for (const std::size_t targetIndex : index.getScheduledIndices(rhs))
            for (std::size_t depth = index.getCommonDepth(sourceIndex, targetIndex); depth-- > 0;)
                if (!carryingLoops.contains({index.getLoopBegin(sourceIndex, depth), depth}))
                    return true;
    return false;
}

} // namespace

CarriedArrays findCarriedArrays(const Variant& variant) {
    CarriedArrays carriedArrays;
    const DependenceChecker checker(variant);
    const auto memoryDependences = MemoryDependences::getForKernel(variant.kernel);
    const auto isRelevantPair = [&](std::size_t source, std::size_t target) {
        return shareUndecidedLoop(checker.getIndex(), {}, source, target);
    };
    for (const DependentPairs& coarseDependence : memoryDependences->enumerateCoarse(
             {.statements =
                  getStatementMask(variant, {0, variant.schedule.scheduledStatements.size()}),
              .acceptsPair = isRelevantPair})) {
        const auto isKnown = [&](const CarryingLoops::value_type& loop) {
            return carriedArrays[loop].contains(coarseDependence.array);
        };
        if (std::ranges::all_of(findCarryingLoops(coarseDependence, checker), isKnown))
            continue;
        if (const std::optional<DependentPairs> exactDependence =
                memoryDependences->computeExact(coarseDependence))
            for (const auto& loop : findCarryingLoops(*exactDependence, checker))
                carriedArrays[loop].insert(coarseDependence.array);
    }
    return carriedArrays;
}

std::vector<bool> findParallelLoops(const Variant& variant) {
    return withBudget(analysisBudget, "finding the parallel loops", [&] {
        CarryingLoops carryingLoops;
        const DependenceChecker checker(variant);
        const auto memoryDependences = MemoryDependences::getForKernel(variant.kernel);
        const auto isRelevantPair = [&](std::size_t source, std::size_t target) {
            return shareUndecidedLoop(checker.getIndex(), carryingLoops, source, target);
        };
        for (const DependentPairs& coarseDependence :
             memoryDependences->enumerateCoarse({.acceptsPair = isRelevantPair}))
            if (!std::ranges::includes(carryingLoops, findCarryingLoops(coarseDependence, checker)))
                if (const std::optional<DependentPairs> exactDependence =
                        memoryDependences->computeExact(coarseDependence))
                    carryingLoops.merge(findCarryingLoops(*exactDependence, checker));
        std::vector<bool> isParallel;
        for (const ScheduleNode loop : getLoops(variant.schedule))
            isParallel.push_back(!carryingLoops.contains({loop.begin, loop.depth}));
        return isParallel;
    });
}

} // namespace lw
