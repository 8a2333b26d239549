#include "model/analysis/dependences.h"

#include "model/analysis/may_accesses.h"
#include "model/analysis/value_dependences.h"
#include "model/kernel/lanes.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

std::string formatDistanceRange(const isl::val& minDistance, const isl::val& maxDistance) {
    if (minDistance.eq(maxDistance))
        return formatIslObject(minDistance);
    if (minDistance.is_nonneg())
        return minDistance.is_zero() ? "0+" : "+";
    if (maxDistance.is_nonpos())
        return maxDistance.is_zero() ? "0-" : "-";
    return "*";
}

/// The first `leadingZeroCount` distances are known to be zero.
std::vector<std::string> computeDistanceVector(const isl::map& pairs,
                                               const ScheduledStatement& source,
                                               const ScheduledStatement& target,
                                               std::size_t sharedDepth,
                                               std::size_t leadingZeroCount) {
    std::vector<std::string> distance(leadingZeroCount, "0");
    const isl::set wrappedPairs = pairs.wrap();
    for (std::size_t depth = leadingZeroCount; depth < sharedDepth; ++depth) {
        const isl::aff distanceFunction = computeDependenceDistance(source, target, depth);
        distance.push_back(formatDistanceRange(wrappedPairs.min_val(distanceFunction),
                                               wrappedPairs.max_val(distanceFunction)));
    }
    return distance;
}

/// Replaces the locals of each unlifted statement by the first of them.
void mergeUnliftedLocals(const Kernel& kernel, std::vector<Dependence>& dependences) {
    const std::vector<std::optional<std::size_t>> owners = findUnliftedLocalOwners(kernel);
    for (Dependence& dependence : dependences)
        if (owners[dependence.array]) {
            dependence.array = std::ranges::find(owners, owners[dependence.array]) - owners.begin();
            dependence.isOnUnliftedLocals = true;
        }
}

/// Of two dependences that differ only in their MayAccessCause, keeps the more certain one.
void removeDuplicateDependences(std::vector<Dependence>& dependences) {
    std::ranges::sort(dependences);
    const auto eraseCause = [](Dependence dependence) {
        dependence.mayAccessCause = MayAccessCause::None;
        return dependence;
    };
    dependences.erase(std::ranges::unique(dependences, {}, eraseCause).begin(), dependences.end());
}

std::vector<Dependence> listDependences(const Variant& variant) {
    const Variant expandedVariant{variant.kernel, expandLanes(variant.schedule)};
    const DependenceChecker scheduleChecker(variant);
    const DependenceChecker expandedChecker(expandedVariant);
    std::vector<Dependence> dependences;
    const auto valueDependences = getValueDependences(variant.kernel);
    for (const DependentPairs& dependence : *valueDependences) {
        const std::vector<ViolatedPairs> violations =
            isReorderable(dependence) ? std::vector<ViolatedPairs>()
                                      : expandedChecker.findViolations(dependence);
        scheduleChecker.forEachStatementPair(
            dependence, [&](std::size_t sourceIndex, std::size_t targetIndex,
                            const ClassifiedPairs& classifiedPairs) {
                const ScheduledStatement& source =
                    variant.schedule.scheduledStatements[sourceIndex];
                const std::size_t sharedDepth = classifiedPairs.forward.size();
                const auto addDependence = [&](const OptionalPairs& optionalPairs,
                                               std::size_t depth) {
                    if (!optionalPairs)
                        return;
                    const isl::map& pairs = *optionalPairs;
                    const bool isViolated =
                        std::ranges::any_of(violations, [&](const ViolatedPairs& violation) {
                            return !violation.pairs.is_disjoint(pairs);
                        });
                    dependences.push_back(
                        {dependence.source, dependence.target, dependence.array, dependence.kind,
                         computeDistanceVector(pairs, source,
                                               variant.schedule.scheduledStatements[targetIndex],
                                               sharedDepth, depth),
                         depth < sharedDepth ? source.loopDimensions[depth].name : "", isViolated,
                         false, findMayAccessCause(variant.kernel, dependence, pairs)});
                };
                for (std::size_t depth = 0; depth < sharedDepth; ++depth) {
                    addDependence(classifiedPairs.forward[depth], depth);
                    addDependence(classifiedPairs.backward[depth], depth);
                }
                addDependence(classifiedPairs.loopIndependent, sharedDepth);
            });
    }
    mergeUnliftedLocals(*variant.kernel, dependences);
    removeDuplicateDependences(dependences);
    return dependences;
}

} // namespace

std::vector<Dependence> computeDependences(const Variant& variant) {
    return withBudget(analysisBudget, "listing the dependences",
                      [&] { return listDependences(variant); });
}

std::string_view toString(MayAccessCause cause) {
    switch (cause) {
    case MayAccessCause::Condition: return "conditional access";
    case MayAccessCause::UnknownElement: return "unknown element";
    case MayAccessCause::Aliasing: return "arrays may alias";
    case MayAccessCause::UnliftedCode: return "unlifted code";
    default: return "";
    }
}

std::string formatDependenceArray(const Kernel& kernel, const Dependence& dependence) {
    return dependence.isOnUnliftedLocals ? "locals of " + kernel.statements[dependence.source].label
                                         : kernel.arrays[dependence.array].label;
}

std::string formatDistance(const Dependence& dependence) {
    return dependence.distance.empty() ? "none"
                                       : '(' + joinStrings(dependence.distance, ", ") + ')';
}

} // namespace lw
