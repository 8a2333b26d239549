#include "model/formats/opencl/hazards.h"

#include "model/analysis/witness.h"
#include "model/expression/polynomial.h"
#include "model/formats/c/c_source.h"
#include "model/formats/opencl/access_sites.h"
#include "model/formats/opencl/group_loops.h"
#include "model/kernel/schedule_export.h"
#include "model/lifting/exact_indices.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

std::vector<int> findIteratorIndices(const Statement& statement, std::string_view sourceLocation) {
    std::vector<int> indices;
    for (int index = 0; const std::string& iteratorLocation : statement.iteratorSourceLocations) {
        if (iteratorLocation == sourceLocation)
            indices.push_back(index);
        ++index;
    }
    return indices;
}

/// The subset of `pairs` whose iterators from `sourceLocation` are equal.
isl::map equateIterators(isl::map pairs, const Statement& source, const Statement& target,
                         std::string_view sourceLocation) {
    const std::vector<int> targetIterators = findIteratorIndices(target, sourceLocation);
    for (std::size_t axis = 0;
         const int sourceIterator : findIteratorIndices(source, sourceLocation))
        if (axis < targetIterators.size())
            pairs = callIsl(isl_map_equate, pairs, isl_dim_in, sourceIterator, isl_dim_out,
                            targetIterators[axis++]);
    return pairs;
}

/// Conditions on indices are in the access's relation already.
bool alwaysEvaluatesAccess(const Expression& expression, std::size_t access) {
    if (expression.kind == Kind::Element && expression.index == access)
        return true;
    if (hasGuardedOperands(expression) && !isIndexExpression(expression.operands[0]))
        return alwaysEvaluatesAccess(expression.operands[0], access);
    return std::ranges::any_of(expression.operands, [&](const Expression& operand) {
        return alwaysEvaluatesAccess(operand, access);
    });
}

/// iteration -> the elements of `array` that `statement` accesses for any input data
isl::map computeMustAccesses(const Kernel& kernel, const Statement& statement, std::size_t array,
                             AccessKind kind) {
    isl::map elements =
        isl::map::empty(getMayAccessRelation(kernel, statement, array, kind).space());
    for (std::size_t index = 0; index < statement.accesses.size(); ++index) {
        const Access& access = statement.accesses[index];
        const auto performsAccess = [&](const Assignment& assignment) {
            return assignment.condition ? alwaysEvaluatesAccess(*assignment.condition, index)
                                        : alwaysEvaluatesAccess(assignment.target, index) ||
                                              alwaysEvaluatesAccess(assignment.value, index);
        };
        if (access.array == array && access.kind == kind && !access.isIndirect && statement.body &&
            std::ranges::any_of(*statement.body, performsAccess))
            elements = elements.unite(*access.accessRelation);
    }
    return elements;
}

/// The constant that the statement stores in the array, if it stores nothing else there.
std::optional<Expression> findStoredConstant(const Statement& statement, std::size_t array) {
    std::optional<Expression> storedConstant;
    for (const Assignment& assignment : statement.body.value_or(Body())) {
        if (assignment.target.kind != Kind::Element ||
            statement.accesses[assignment.target.index].array != array)
            continue;
        const Expression& value = assignment.value;
        if (storedConstant ||
            (value.kind == Kind::Cast ? value.operands[0] : value).kind != Kind::Constant)
            return std::nullopt;
        storedConstant = value;
    }
    return storedConstant;
}

/// Two stores of one constant, as in `if (a[i] == key) found[0] = 1`, commute.
bool areCommutingStores(const Kernel& kernel, const DependentPairs& dependence) {
    if (dependence.kind != DependenceKind::Output)
        return false;
    const auto first = findStoredConstant(kernel.statements[dependence.source], dependence.array);
    const auto second = findStoredConstant(kernel.statements[dependence.target], dependence.array);
    return first && second && getStructuralKey(*first) == getStructuralKey(*second);
}

class HazardFinder {
public:
    HazardFinder(const std::shared_ptr<const Kernel>& kernel, const Routine& workItem,
                 const ParameterValues& values)
        : kernel_(*kernel), variant_(makeBaselineVariant(kernel)), values_(values),
          times_(computeTimeRelations(variant_)), accessSites_(workItem) {}

    Hazards takeHazards() { return std::move(hazards_); }

    void findRaces() {
        constexpr std::size_t maxRaces = 20;
        const auto dependences = MemoryDependences::getForKernel(variant_.kernel);
        for (std::size_t array = 0; array < kernel_.arrays.size(); ++array) {
            // Any other array is private to a work-item, or a table that is filled beforehand.
            if (kernel_.arrays[array].storage != Storage::Argument &&
                !std::ranges::contains(kernel_.workGroups->localMemoryArrays, array))
                continue;
            for (const DependentPairs& dependence : dependences->enumerateCoarse({.array = array}))
                if (hazards_.races.size() < maxRaces)
                    findRacesInDependence(dependence);
        }
    }

    void findDivergence(const Kernel& barrierKernel) {
        for (const Statement& barrier : barrierKernel.statements) {
            const isl::set reachedIterations = restrictToContext(*barrier.domain);
            // iteration -> the same iteration in each work-item of the group
            isl::map groupPeers = reachedIterations.identity();
            for (const int id : findIteratorIndices(barrier, workItemSourceLocation)) {
                groupPeers = callIsl(isl_map_eliminate, groupPeers, isl_dim_out, id, 1);
                groupPeers = groupPeers.intersect_range(boundDimension(
                    groupPeers.range().space().universe_set(), id, 0, getMaxLocalId(barrier, id)));
            }
            const bool dependsOnData =
                barrier.unsupportedReason == getBarrierTag(DataGuard::Varying);
            const isl::map divergentPairs =
                dependsOnData ? groupPeers.subtract(reachedIterations.identity())
                              : groupPeers.subtract(groupPeers.intersect_range(reachedIterations));
            const auto describeExample = [&](const SamplePoint& example) {
                return describeDivergence(barrier, example, dependsOnData);
            };
            if (const isl::set pairsAtValues =
                    fixParameters(divergentPairs.wrap(), kernel_, values_);
                !pairsAtValues.is_empty()) {
                hazards_.divergence = describeExample({values_, findSimplestPoint(pairsAtValues)});
                return;
            }
            if (!divergentPairs.is_empty())
                addHazardAtOtherValues(divergentPairs,
                                       describeExample(findSimplestSample(divergentPairs.wrap())));
        }
    }

private:
    void findRacesInDependence(const DependentPairs& dependence) {
        const Statement& source = kernel_.statements[dependence.source];
        const Statement& target = kernel_.statements[dependence.target];
        const Atomicity minAtomicity =
            std::min({accessSites_.classifyAtomicity(source, kernel_.arrays[dependence.array]),
                      accessSites_.classifyAtomicity(target, kernel_.arrays[dependence.array])});
        if (minAtomicity == Atomicity::Atomic || areCommutingStores(kernel_, dependence))
            return;
        const isl::map pairs =
            dependence.pairs.intersect_domain(*source.domain).intersect_range(*target.domain);
        if (pairs.is_empty())
            return;
        const isl::map sameGroupPairs =
            equateIterators(pairs, source, target, workGroupSourceLocation);
        const isl::map crossGroupPairs = pairs.subtract(sameGroupPairs);
        const isl::map unsynchronizedPairs =
            removeSynchronizedPairs(sameGroupPairs.subtract(equateIterators(
                                        sameGroupPairs, source, target, workItemSourceLocation)),
                                    dependence, true);
        // If both statements have atomic accesses, those may be the only ones that meet.
        const isl::map noPairs = isl::map::empty(pairs.space());
        const bool canBeDefinite = minAtomicity == Atomicity::Plain;
        if (!addRace(dependence, ViolationCause::WorkGroupRace, crossGroupPairs,
                     canBeDefinite ? crossGroupPairs : noPairs))
            addRace(dependence, ViolationCause::WorkItemRace, unsynchronizedPairs,
                    canBeDefinite ? removeSynchronizedPairs(unsynchronizedPairs, dependence, false)
                                  : noPairs);
    }

    /// Only products of parameters can be missing from the launch kernel's parameters.
    isl::set restrictToContext(isl::set set) const {
        for (const std::string& name : getParameterNames(set.space()))
            if (!std::ranges::contains(kernel_.parameters, name))
                set = set.project_out_param(makeIslId(name));
        return callIsl(isl_set_align_params, set, (*kernel_.context).space())
            .intersect_params(*kernel_.context);
    }

    long getMaxLocalId(const Statement& barrier, int id) const {
        const auto* name = std::ranges::find(idNames, barrier.iterators[id].substr(0, 2));
        return kernel_.workGroups->localSize.at(name - idNames.begin() - firstLocalId) - 1;
    }

    std::string describeDivergence(const Statement& barrier, const SamplePoint& example,
                                   bool dependsOnData) const {
        const auto middle = example.coordinates.begin() + std::ssize(barrier.iterators);
        return fmt::format(
            "The {} is reached by [{}] but{} by [{}]{}. This is divergence: all work-items of a "
            "group must reach it, or none.",
            describeBarrier(barrier),
            formatAssignments(barrier.iterators, {example.coordinates.begin(), middle}),
            dependsOnData ? ", if their data differ, not" : " not",
            formatAssignments(barrier.iterators, {middle, example.coordinates.end()}),
            formatParameterClause(kernel_, example.parameters));
    }

    /// earlier -> later, within one group
    const isl::map& getExecutionOrder(std::size_t earlierStatement, std::size_t laterStatement) {
        const auto [entry, isNew] =
            executionOrders_.try_emplace({earlierStatement, laterStatement});
        if (isNew)
            entry->second =
                equateIterators(
                    callIsl(isl_map_lex_lt_map, times_[earlierStatement], times_[laterStatement]),
                    kernel_.statements[earlierStatement], kernel_.statements[laterStatement],
                    workGroupSourceLocation)
                    .coalesce();
        return entry->second;
    }

    /// Returns the pairs of `dependence` that `barrier` lies between. If `isCertain`, a barrier
    /// under a condition on data counts only in an iteration in which one of the two accesses is
    /// under that condition too.
    isl::map findSeparatedPairs(const DependentPairs& dependence, std::size_t barrier,
                                bool isCertain) {
        const Statement& barrierStatement = kernel_.statements[barrier];
        const isl::map toBarrier =
            getExecutionOrder(dependence.source, barrier).intersect_range(*barrierStatement.domain);
        const isl::map fromBarrier = getExecutionOrder(barrier, dependence.target);
        if (!isCertain || barrierStatement.unsupportedReason == getBarrierTag(DataGuard::None))
            return toBarrier.apply_range(fromBarrier);
        const auto restrictToSharedGuards = [&](isl::map order, std::size_t statement) {
            for (unsigned depth = 0;
                 depth < std::min(order.domain_tuple_dim(), order.range_tuple_dim()); ++depth)
                order = callIsl(isl_map_equate, order, isl_dim_in, depth, isl_dim_out, depth);
            return accessSites_.sharesGuards(kernel_.statements[statement],
                                             kernel_.arrays[dependence.array], barrierStatement)
                       ? order
                       : isl::map::empty(order.space());
        };
        return restrictToSharedGuards(toBarrier, dependence.source)
            .apply_range(fromBarrier)
            .unite(toBarrier.apply_range(restrictToSharedGuards(fromBarrier, dependence.target)));
    }

    /// Removes the `pairs` that a barrier separates for all data if `isCertain`, else for some
    /// data.
    isl::map removeSynchronizedPairs(isl::map pairs, const DependentPairs& dependence,
                                     bool isCertain) {
        const std::size_t statementCount = kernel_.statements.size();
        for (std::size_t offset = 1; offset < statementCount && !pairs.is_empty(); ++offset) {
            const std::size_t barrier = (dependence.source + offset) % statementCount;
            const std::string& tag = kernel_.statements[barrier].unsupportedReason;
            if (tag == getBarrierTag(DataGuard::Uniform) ||
                (isCertain && tag == getBarrierTag(DataGuard::None)))
                pairs = pairs.subtract(findSeparatedPairs(dependence, barrier, isCertain));
        }
        return pairs;
    }

    /// A barrier may not separate `possiblePairs`, and cannot separate `unorderedPairs`. Returns
    /// whether there is a race at the analyzed parameter values.
    bool addRace(const DependentPairs& dependence, ViolationCause cause,
                 const isl::map& possiblePairs, const isl::map& unorderedPairs) {
        if (possiblePairs.is_empty())
            return false;
        const auto getMustAccesses = [&](std::size_t statement, AccessKind kind) {
            return computeMustAccesses(kernel_, kernel_.statements[statement], dependence.array,
                                       kind);
        };
        const isl::map racingPairs = unorderedPairs.intersect(
            getMustAccesses(dependence.source, getSourceAccessKind(dependence.kind))
                .apply_range(
                    getMustAccesses(dependence.target, getTargetAccessKind(dependence.kind))
                        .reverse()));
        const auto makeWitness = [&](const isl::map& pairs) {
            return findWitness(variant_, dependence, {.cause = cause, .pairs = pairs}, values_);
        };
        if (!fixParameters(racingPairs.wrap(), kernel_, values_).is_empty()) {
            hazards_.races.push_back(makeWitness(racingPairs));
            return true;
        }
        if (hazards_.possibleRaces.empty() &&
            !fixParameters(possiblePairs.wrap(), kernel_, values_).is_empty())
            hazards_.possibleRaces.push_back(makeWitness(possiblePairs));
        if (!racingPairs.is_empty())
            addHazardAtOtherValues(
                racingPairs, "There is a data race on " + kernel_.arrays[dependence.array].label +
                                 formatParameterClause(
                                     kernel_, findSimplestSample(racingPairs.wrap()).parameters) +
                                 '.');
        return false;
    }

    void addHazardAtOtherValues(const isl::map& pairs, const std::string& example) {
        const isl::set values = pairs.wrap().params();
        if (!hazards_.otherHazardousValues)
            hazards_.otherHazardExample = example;
        hazards_.otherHazardousValues =
            (hazards_.otherHazardousValues ? values.unite(**hazards_.otherHazardousValues) : values)
                .coalesce();
    }

    const Kernel& kernel_;
    Variant variant_;
    const ParameterValues& values_;
    std::vector<isl::map> times_;
    AccessSites accessSites_;
    std::map<std::pair<std::size_t, std::size_t>, isl::map> executionOrders_;
    Hazards hazards_;
};

} // namespace

Hazards findHazards(const std::shared_ptr<const Kernel>& launchKernel, const Kernel* barrierKernel,
                    const Routine& workItem, const ParameterValues& values) {
    HazardFinder finder(launchKernel, workItem, values);
    if (barrierKernel != nullptr)
        finder.findDivergence(*barrierKernel);
    finder.findRaces();
    return finder.takeHazards();
}

std::string describeBarrier(const Statement& barrier) {
    const std::optional<LineRange> lines = getLineRange(barrier);
    return lines ? "barrier on " + formatLineRange(*lines) : "barrier";
}

} // namespace lw
