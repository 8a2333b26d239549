#include "model/reports/sample_arrows.h"

#include "model/analysis/value_dependences.h"
#include "model/kernel/lanes.h"

#include <algorithm>

namespace lw {

OptionalPairs selectPairs(const Variant& variant, const DependenceChecker& checker,
                          const DependentPairs& dependence,
                          const std::vector<Dependence>& selectedDependences) {
    std::set<std::string> carryingLoops;
    for (const Dependence& selected : selectedDependences)
        if (std::tie(selected.source, selected.target, selected.array, selected.kind) ==
            std::tie(dependence.source, dependence.target, dependence.array, dependence.kind))
            carryingLoops.insert(selected.carryingLoop);
    OptionalPairs result;
    const auto addPairs = [&](const OptionalPairs& pairs, const std::string& carryingLoop) {
        if (pairs && carryingLoops.contains(carryingLoop))
            result = result ? result->unite(*pairs) : *pairs;
    };
    if (!carryingLoops.empty())
        checker.forEachStatementPair(
            dependence, [&](std::size_t source, std::size_t, const ClassifiedPairs& pairs) {
                for (std::size_t depth = 0; depth < pairs.forward.size(); ++depth) {
                    const std::string& name =
                        variant.schedule.scheduledStatements[source].loopDimensions[depth].name;
                    addPairs(pairs.forward[depth], name);
                    addPairs(pairs.backward[depth], name);
                }
                addPairs(pairs.loopIndependent, "");
            });
    return result;
}

ArrowFinder::ArrowFinder(const SampleWindow& window, const Kernel& kernel) : window_(window) {
    iterations_.reserve(kernel.statements.size());
    for (std::size_t statement = 0; statement < kernel.statements.size(); ++statement)
        iterations_.push_back(getVisibleIterations(window, kernel, statement));
    for (const auto& [statement, iteration] : window.pinnedInstances)
        iterations_[statement] =
            iterations_[statement].unite(makePointSet(iterations_[statement].space(), iteration));
    for (std::size_t statement = 0; statement < iterations_.size(); ++statement)
        forEachPoint(iterations_[statement], [&](const std::vector<long>& iteration) {
            points_.push_back({statement, iteration});
        });
    std::ranges::sort(points_);
}

std::size_t ArrowFinder::findPointIndex(const StatementInstance& instance) const {
    return std::ranges::lower_bound(points_, instance) - points_.begin();
}

std::vector<DependenceArrow>
ArrowFinder::findArrows(const Variant& variant,
                        const std::vector<Dependence>& selectedDependences) const {
    const Variant expandedVariant{variant.kernel, expandLanes(variant.schedule)};
    const DependenceChecker scheduleChecker(variant);
    const DependenceChecker expandedChecker(expandedVariant);
    const auto valueDependences = getValueDependences(variant.kernel);
    std::vector<DependenceArrow> arrows;
    for (const DependentPairs& dependence : *valueDependences) {
        if (!isInView(dependence))
            continue;
        const OptionalPairs pairs =
            selectedDependences.empty()
                ? dependence.pairs
                : selectPairs(variant, scheduleChecker, dependence, selectedDependences);
        if (!pairs)
            continue;
        const isl::set visiblePairs = restrictToWindow(*variant.kernel, dependence, *pairs);
        const isl::set violatedPairs =
            findViolatedPairs(*variant.kernel, expandedChecker, dependence, visiblePairs);
        appendArrows(arrows, dependence, violatedPairs, true);
        appendArrows(arrows, dependence, visiblePairs.subtract(violatedPairs), false);
    }
    return arrows;
}

std::vector<DependenceArrow> ArrowFinder::findViolatedArrows(const Variant& variant) const {
    const Kernel& kernel = *variant.kernel;
    const Variant expandedVariant{variant.kernel, expandLanes(variant.schedule)};
    const DependenceChecker checker(expandedVariant);
    const auto valueDependences = getValueDependences(variant.kernel);
    std::vector<DependenceArrow> arrows;
    for (const DependentPairs& dependence : *valueDependences)
        if (isInView(dependence))
            appendArrows(arrows, dependence,
                         findViolatedPairs(kernel, checker, dependence,
                                           restrictToWindow(kernel, dependence, dependence.pairs)),
                         true);
    std::ranges::sort(arrows);
    return arrows;
}

bool ArrowFinder::isInView(const DependentPairs& dependence) const {
    return !iterations_[dependence.source].is_empty() && !iterations_[dependence.target].is_empty();
}

isl::set ArrowFinder::restrictToWindow(const Kernel& kernel, const DependentPairs& dependence,
                                       const isl::map& pairs) const {
    return fixParameters(pairs.wrap(), kernel, window_.parameters)
        .intersect(iterations_[dependence.source].product(iterations_[dependence.target]));
}

isl::set ArrowFinder::findViolatedPairs(const Kernel& kernel, const DependenceChecker& checker,
                                        const DependentPairs& dependence,
                                        const isl::set& visiblePairs) const {
    isl::set violatedPairs = isl::set::empty(visiblePairs.space());
    if (!isReorderable(dependence) && !visiblePairs.is_empty())
        for (const ViolatedPairs& violation : checker.findViolations(dependence))
            violatedPairs = violatedPairs.unite(
                fixParameters(violation.pairs.wrap(), kernel, window_.parameters)
                    .intersect(visiblePairs));
    return violatedPairs;
}

void ArrowFinder::appendArrows(std::vector<DependenceArrow>& arrows,
                               const DependentPairs& dependence, const isl::set& pairs,
                               bool isViolated) const {
    const long sourceRank = dependence.pairs.domain_tuple_dim();
    forEachPoint(pairs, [&](const std::vector<long>& coordinates) {
        const auto targetBegin = coordinates.begin() + sourceRank;
        if (arrows.size() < maxSampleArrowCount)
            arrows.push_back(
                {findPointIndex({dependence.source, {coordinates.begin(), targetBegin}}),
                 findPointIndex({dependence.target, {targetBegin, coordinates.end()}}),
                 dependence.kind, dependence.array, isViolated});
    });
}

} // namespace lw
