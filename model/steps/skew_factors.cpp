#include "model/steps/skew_factors.h"

#include "model/analysis/memory_dependences.h"

#include <algorithm>
#include <map>

namespace lw {
namespace {

constexpr long maxFactorSum = 4;
constexpr std::size_t maxSkewLoops = 4;

std::vector<DependentPairs> collectLoopDependences(const Variant& variant, ScheduleNode loop) {
    const auto memoryDependences = MemoryDependences::getForKernel(variant.kernel);
    std::vector<DependentPairs> loopDependences;
    for (const DependentPairs& coarseDependence :
         memoryDependences->enumerateCoarse({getStatementMask(variant, loop)}))
        if (std::optional<DependentPairs> exactDependence =
                memoryDependences->computeExact(coarseDependence))
            loopDependences.push_back(std::move(*exactDependence));
    return loopDependences;
}

/// Returns { [distance at `outermostDepth`, ..., distance in `loop`] } over the dependences in
/// `loop`.
isl::set computeDistanceVectors(const Variant& variant, ScheduleNode loop,
                                std::size_t outermostDepth) {
    isl::set result = isl::set::empty(
        isl::space::unit(getIslContext()).add_unnamed_tuple(loop.depth - outermostDepth + 1));
    const DependenceChecker checker(variant);
    for (const DependentPairs& dependence : collectLoopDependences(variant, loop))
        checker.forEachStatementPair(dependence, [&](std::size_t source, std::size_t target,
                                                     const ClassifiedPairs& classifiedPairs) {
            if (!loop.contains(source) || !loop.contains(target))
                return;
            std::vector<isl::aff> distance;
            for (std::size_t depth = outermostDepth; depth <= loop.depth; ++depth)
                distance.push_back(
                    computeDependenceDistance(variant.schedule.scheduledStatements[source],
                                              variant.schedule.scheduledStatements[target], depth));
            for (std::size_t depth = outermostDepth; depth < loop.depth; ++depth)
                if (const OptionalPairs& pairs = classifiedPairs.forward[depth])
                    result = result.unite(
                        pairs->wrap()
                            .apply(makeMultiAff(pairs->space().wrap(), distance).as_map())
                            .project_out_all_params());
        });
    return result.coalesce();
}

/// Fills `factors` from `index` on with numbers that add up to `sum`, until `isValid` returns true.
bool enumerateFactors(std::vector<long>& factors, std::size_t index, long sum,
                      const std::function<bool()>& isValid) {
    if (index == factors.size())
        return sum == 0 && isValid();
    for (factors[index] = sum; factors[index] >= 0; --factors[index])
        if (enumerateFactors(factors, index + 1, sum - factors[index], isValid))
            return true;
    return false;
}

/// Returns the factors of the smallest sum, one for each of `loopCount` loops, that `isValid`
/// accepts. Empty if there are none.
std::vector<long>
findSmallestFactors(std::size_t loopCount,
                    const std::function<bool(const std::vector<long>&)>& isValid) {
    std::vector<long> factors(loopCount);
    for (long sum = 0; sum <= maxFactorSum; ++sum)
        if (enumerateFactors(factors, 0, sum, [&] { return isValid(factors); }))
            return factors;
    return {};
}

/// Returns the last distance of a vector in `space`, after a skew by the others with `factors`.
isl::aff makeSkewedDistance(const isl::space& space, const std::vector<long>& factors) {
    isl::aff distance = makeCoordinateAff(space, factors.size());
    for (std::size_t index = 0; index < factors.size(); ++index)
        distance = distance.add(makeCoordinateAff(space, index).scale(factors[index]));
    return distance;
}

/// The distance vectors from one scheduled statement to another.
using DistancesByPair = std::map<std::pair<std::size_t, std::size_t>, isl::set>;

/// Returns the distances from `outermostDepth` to `loop` of the dependences that no outer loop
/// carries, whether or not the schedule preserves them.
DistancesByPair computeBandDistances(const Variant& variant,
                                     const std::vector<DependentPairs>& dependences,
                                     ScheduleNode loop, std::size_t outermostDepth) {
    DistancesByPair result;
    const auto addDistances = [&](const isl::map& allPairs, std::size_t sourceIndex,
                                  std::size_t targetIndex) {
        const ScheduledStatement& source = variant.schedule.scheduledStatements[sourceIndex];
        const ScheduledStatement& target = variant.schedule.scheduledStatements[targetIndex];
        const isl::set pairs =
            allPairs.intersect_domain(*source.instances).intersect_range(*target.instances).wrap();
        std::vector<isl::aff> distance;
        distance.reserve(loop.depth + 1);
        for (std::size_t depth = 0; depth <= loop.depth; ++depth)
            distance.push_back(computeDependenceDistance(source, target, depth));
        isl::set distances =
            pairs.apply(makeMultiAff(pairs.space(), distance).as_map()).project_out_all_params();
        for (std::size_t depth = 0; depth < outermostDepth; ++depth)
            distances = boundDimension(distances, depth, 0, 0);
        distances = projectOutDimensions(distances, 0, outermostDepth);
        if (const auto [it, isNew] = result.try_emplace({sourceIndex, targetIndex}, distances);
            !isNew)
            it->second = it->second.unite(distances).coalesce();
    };
    const std::vector<std::vector<std::size_t>> indicesByStatement = groupByStatement(variant);
    for (const DependentPairs& dependence : dependences)
        for (const std::size_t source : indicesByStatement[dependence.source])
            for (const std::size_t target : indicesByStatement[dependence.target])
                if (loop.contains(source) && loop.contains(target))
                    addDistances(dependence.pairs, source, target);
    return result;
}

/// A dependence against the textual order needs a positive distance in the innermost common loop if
/// no outer loop carries it. Adds those vectors again, with their last distance reduced by one.
void addTextualOrderMargins(DistancesByPair& distancesByPair, const Schedule& schedule,
                            ScheduleNode loop, std::size_t outerLoopCount) {
    for (auto& [pair, distances] : distancesByPair) {
        if (pair.first <= pair.second ||
            getCommonDepth(schedule, pair.second, pair.first) > loop.depth + 1)
            continue;
        isl::set uncarriedDistances = distances;
        for (std::size_t index = 0; index < outerLoopCount; ++index)
            uncarriedDistances = boundDimension(uncarriedDistances, index, 0, 0);
        const isl::multi_aff identity = distances.space().identity_multi_aff_on_domain();
        const int lastIndex = static_cast<int>(outerLoopCount);
        distances = distances.unite(uncarriedDistances.preimage(
            identity.set_at(lastIndex, identity.at(lastIndex).add_constant(1))));
    }
}

/// Returns the smallest shift of each statement of `loop` that makes all distances non-negative
/// after a skew with `factors`. The constraints are differences, so Bellman-Ford solves them.
std::optional<std::vector<long>> solveShifts(const DistancesByPair& distancesByPair,
                                             ScheduleNode loop, const std::vector<long>& factors) {
    std::map<std::pair<std::size_t, std::size_t>, long> minDistances;
    for (const auto& [pair, distances] : distancesByPair) {
        const isl::val minDistance =
            distances.min_val(makeSkewedDistance(distances.space(), factors));
        if (minDistance.is_nan() || minDistance.gt(maxRepairShift))
            continue;
        if (minDistance.lt(-maxRepairShift))
            return std::nullopt;
        minDistances[{pair.first - loop.begin, pair.second - loop.begin}] = toLong(minDistance);
    }
    std::vector<long> shifts(loop.end - loop.begin);
    for (std::size_t round = 0; round <= shifts.size(); ++round) {
        const std::vector<long> previousShifts = shifts;
        for (const auto& [pair, minDistance] : minDistances)
            shifts[pair.second] = std::max(shifts[pair.second], shifts[pair.first] - minDistance);
        if (shifts == previousShifts)
            return shifts;
    }
    return std::nullopt;
}

} // namespace

std::vector<long> findSkewFactors(const Variant& variant, ScheduleNode loop,
                                  std::size_t outermostDepth) {
    if (loop.depth - outermostDepth > maxSkewLoops)
        return {};
    const isl::set distances = computeDistanceVectors(variant, loop, outermostDepth);
    return findSmallestFactors(loop.depth - outermostDepth, [&](const std::vector<long>& factors) {
        return distances.is_disjoint(makeSkewedDistance(distances.space(), factors)
                                         .lt_set(makeConstantAff(distances.space(), 0)));
    });
}

std::optional<std::vector<Step>>
findPermutableBandSteps(Variant variant, ScheduleNode innermostLoop, std::size_t outermostDepth) {
    if (innermostLoop.depth - outermostDepth > maxSkewLoops)
        return std::nullopt;
    const std::vector<DependentPairs> dependences = collectLoopDependences(variant, innermostLoop);
    std::vector<Step> steps;
    for (std::size_t depth = outermostDepth + 1; depth <= innermostLoop.depth; ++depth) {
        const ScheduleNode loop{innermostLoop.begin, innermostLoop.end, depth};
        DistancesByPair distances =
            computeBandDistances(variant, dependences, loop, outermostDepth);
        addTextualOrderMargins(distances, variant.schedule, loop, depth - outermostDepth);
        std::optional<std::vector<long>> shifts;
        const std::vector<long> factors =
            findSmallestFactors(depth - outermostDepth, [&](const std::vector<long>& candidate) {
                shifts = solveShifts(distances, loop, candidate);
                return shifts.has_value();
            });
        if (!shifts)
            return std::nullopt;
        std::vector<Step> loopSteps;
        appendSkewSteps(loopSteps, variant, loop.begin, outermostDepth, factors);
        for (std::size_t index = loop.begin; index < loop.end; ++index)
            if (const long amount = (*shifts)[index - loop.begin]; amount != 0)
                loopSteps.push_back(
                    {"shift", {formatLoopReference(variant, index, depth), amount}});
        variant = applySteps(std::move(variant), loopSteps);
        steps.append_range(loopSteps);
    }
    return steps;
}

void appendSkewSteps(std::vector<Step>& steps, const Variant& variant,
                     std::size_t scheduledStatement, std::size_t outermostDepth,
                     const std::vector<long>& factors) {
    const auto formatReference = [&](std::size_t index) {
        return formatLoopReference(variant, scheduledStatement, outermostDepth + index);
    };
    for (std::size_t index = 0; index < factors.size(); ++index)
        if (factors[index] != 0)
            steps.push_back(
                {"skew",
                 {formatReference(factors.size()), formatReference(index), factors[index]}});
}

} // namespace lw
