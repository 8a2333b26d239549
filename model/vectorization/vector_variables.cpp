#include "model/vectorization/vector_variables.h"

#include "model/analysis/may_accesses.h"
#include "model/steps/vector_plan.h"
#include "model/support/text.h"
#include "model/vectorization/vector_accesses.h"

#include <algorithm>
#include <map>

namespace lw {
namespace {

using Role = LaneVariable::Role;
using LaneVariableMap = std::map<std::size_t, LaneVariable>;

/// A sum is a reduction whether or not it may be reordered yet.
Variant withReassociation(const Variant& variant) {
    return {
        withFastMathFlags(variant.kernel, {true, variant.kernel->fastMathFlags.allowVectorMath}),
        variant.schedule};
}

/// Returns the minimum distance of `dependence` in `loop`, or nullopt if the loop carries none of
/// its pairs.
std::optional<long> computeMinCarriedDistance(const Variant& variant,
                                              const DependenceChecker& checker, ScheduleNode loop,
                                              const DependentPairs& dependence) {
    std::optional<long> minDistance;
    checker.forEachStatementPair(dependence, [&](std::size_t source, std::size_t target,
                                                 const ClassifiedPairs& classifiedPairs) {
        if (!loop.contains(source) || !loop.contains(target))
            return;
        const isl::aff distance =
            computeDependenceDistance(variant.schedule.scheduledStatements[source],
                                      variant.schedule.scheduledStatements[target], loop.depth);
        for (const auto& [pairs, sign] : {std::pair(classifiedPairs.forward[loop.depth], 1),
                                          std::pair(classifiedPairs.backward[loop.depth], -1)})
            if (pairs) {
                const long pairDistance = toLong(pairs->wrap().min_val(distance.scale(sign)));
                minDistance = std::min(pairDistance, minDistance.value_or(pairDistance));
            }
    });
    return minDistance;
}

void addCarriedDependences(const Variant& variant, ScheduleNode loop, LaneVariableMap& variables) {
    const DependenceChecker checker(variant);
    const auto memoryDependences = MemoryDependences::getForKernel(variant.kernel);
    const long step = computeLoopStep(variant.schedule, loop);
    for (const DependentPairs& coarseDependence :
         memoryDependences->enumerateCoarse({getStatementMask(variant, loop)})) {
        LaneVariable& variable = variables.at(coarseDependence.array);
        if ((variable.role == Role::Dependent && variable.distance == 1) ||
            !computeMinCarriedDistance(variant, checker, loop, coarseDependence))
            continue;
        const std::optional<DependentPairs> exactDependence =
            memoryDependences->computeExact(coarseDependence);
        if (const auto inductionDistance =
                exactDependence
                    ? computeMinCarriedDistance(variant, checker, loop, *exactDependence)
                    : std::nullopt) {
            const long distance = (*inductionDistance + step - 1) / step;
            variable.distance = std::min(distance, variable.distance.value_or(distance));
            variable.role = std::max(
                variable.role, isReorderable(coarseDependence) ? Role::Reduction : Role::Dependent);
        }
    }
}

/// Lists the operations of the carried reductions onto `array`; empty if there are none.
std::string formatReductionNames(const Variant& variant,
                                 const std::vector<CarriedReduction>& carriedReductions,
                                 std::size_t array) {
    std::set<std::string> names;
    for (const auto& [scheduledStatement, reduction] : carriedReductions)
        if (variant.kernel
                ->statements[variant.schedule.scheduledStatements[scheduledStatement].statement]
                .accesses[reduction.write]
                .array == array)
            names.emplace(toString(reduction));
    return joinStrings(std::vector(names.begin(), names.end()), ", ");
}

std::set<std::size_t> findViolatingArrays(const Variant& variant, ScheduleNode loop, long width) {
    std::set<std::size_t> arrays;
    forEachVectorViolation(variant, loop, width,
                           [&](const DependentPairs& dependence, const auto&) {
                               arrays.insert(dependence.array);
                               return true;
                           });
    return arrays;
}

void addMaxSafeWidths(const Variant& variant, ScheduleNode loop, LaneVariableMap& variables) {
    std::set<std::size_t> limitedArrays = findViolatingArrays(variant, loop, maxVectorWidth);
    std::erase_if(limitedArrays,
                  [&](std::size_t array) { return variables.at(array).role == Role::Private; });
    for (long width = 2; !limitedArrays.empty(); width *= 2)
        for (const std::size_t array : findViolatingArrays(variant, loop, width))
            if (limitedArrays.erase(array) > 0)
                variables.at(array).maxSafeWidth = width / 2;
}

} // namespace

std::vector<LaneVariable> classifyLaneVariables(const Variant& variant, ScheduleNode loop) {
    const Kernel& kernel = *variant.kernel;
    LaneVariableMap variables;
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        for (const Access& access :
             kernel.statements[variant.schedule.scheduledStatements[index].statement].accesses) {
            LaneVariable& variable =
                variables.try_emplace(access.array, access.array).first->second;
            if (access.kind == AccessKind::Write)
                variable.role = Role::Parallel;
        }
    const Variant relaxedVariant = withReassociation(variant);
    addCarriedDependences(relaxedVariant, loop, variables);
    const std::vector<CarriedReduction> carriedReductions =
        findCarriedReductions(relaxedVariant, loop);
    for (auto& [array, variable] : variables) {
        if (variable.role == Role::Reduction)
            variable.reduction = formatReductionNames(variant, carriedReductions, array);
        if (variable.role == Role::Reduction && variable.reduction.empty())
            variable.role = Role::Dependent;
        if (variable.role == Role::Dependent ? isPrivatizable(variant, array, loop)
                                             : variable.role == Role::Parallel &&
                                                   kernel.arrays[array].storage == Storage::Private)
            variable.role = Role::Private;
        if (variable.role != Role::Dependent)
            variable.distance.reset();
    }
    addMaxSafeWidths(variant, loop, variables);
    std::vector<LaneVariable> result;
    const auto localOwners = findUnliftedLocalOwners(kernel);
    for (auto& [array, variable] : variables)
        if (!localOwners[array])
            result.push_back(std::move(variable));
    return result;
}

} // namespace lw
