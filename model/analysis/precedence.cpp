#include "model/analysis/precedence.h"

#include "model/analysis/memory_dependences.h"
#include "model/analysis/strong_components.h"

namespace lw {

void forEachDependenceWithin(const Variant& variant, ScheduleNode loop,
                             const PairVisitor& visitor) {
    const DependenceChecker checker(variant);
    const auto memoryDependences = MemoryDependences::getForKernel(variant.kernel);
    const auto visitInnerPairs = [&](std::size_t source, std::size_t target,
                                     const ClassifiedPairs& classifiedPairs) {
        if (!loop.contains(source) || !loop.contains(target))
            return;
        std::vector<OptionalPairs> innerPairs{classifiedPairs.loopIndependent};
        for (std::size_t depth = loop.depth; depth < classifiedPairs.forward.size(); ++depth)
            innerPairs.insert(innerPairs.end(),
                              {classifiedPairs.forward[depth], classifiedPairs.backward[depth]});
        for (const OptionalPairs& pairs : innerPairs)
            if (pairs)
                visitor(source, target, *pairs);
    };
    for (const DependentPairs& coarseDependence :
         memoryDependences->enumerateCoarse({getStatementMask(variant, loop)}))
        if (const std::optional<DependentPairs> exactDependence =
                memoryDependences->computeExact(coarseDependence))
            checker.forEachStatementPair(*exactDependence, visitInnerPairs);
}

std::vector<std::vector<std::size_t>> findDependenceSccs(const Variant& variant,
                                                         ScheduleNode loop) {
    const std::size_t count = loop.end - loop.begin;
    if (count == 1)
        return {{loop.begin}};
    AdjacencyList graph(count);
    forEachDependenceWithin(variant, loop,
                            [&](std::size_t source, std::size_t target, const isl::map&) {
                                graph[source - loop.begin].push_back(target - loop.begin);
                            });
    std::vector<std::vector<std::size_t>> components = findStrongComponents(graph);
    for (std::vector<std::size_t>& component : components)
        for (std::size_t& scheduledStatement : component)
            scheduledStatement += loop.begin;
    return components;
}

} // namespace lw
