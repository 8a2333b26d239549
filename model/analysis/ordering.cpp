#include "model/analysis/ordering.h"

#include "model/expression/expression_visitors.h"
#include "model/kernel/schedule_export.h"
#include "model/polyhedral/thread_cache.h"

#include <algorithm>
#include <limits>

namespace lw {
namespace {

OptionalPairs toOptionalPairs(const isl::map& pairs) {
    return pairs.is_empty() ? OptionalPairs() : pairs;
}

long getInnermostStride(const ScheduledStatement& scheduledStatement) {
    thread_local ThreadCache<long> cache(20'000);
    std::string key = scheduledStatement.instances.getText();
    for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions)
        key += loopDimension.scheduleFunction.getText();
    return cache.getOrCompute(key, [&] {
        const std::size_t depth = scheduledStatement.loopDimensions.size();
        const isl::set values =
            (*scheduledStatement.instances)
                .apply(getInductionVariables(scheduledStatement, depth).as_map());
        return toLong(values.stride(static_cast<int>(depth) - 1));
    });
}

/// The positions of a body's first and last access to an array. The loads of assignment n have
/// position 2n, its store 2n + 1.
struct AccessPositions {
    std::size_t first = std::numeric_limits<std::size_t>::max();
    std::size_t last = 0;
};

AccessPositions findAccessPositions(const Statement& statement, const Body& body, std::size_t array,
                                    AccessKind kind) {
    AccessPositions positions;
    const auto recordAccess = [&](const Expression& subexpression, std::size_t position) {
        if (subexpression.kind == Expression::Kind::Element &&
            statement.accesses[subexpression.index].array == array &&
            statement.accesses[subexpression.index].kind == kind)
            positions = {std::min(positions.first, position), std::max(positions.last, position)};
    };
    for (std::size_t index = 0; index < body.size(); ++index) {
        forEachEvaluatedNode(body[index], [&](const Expression& subexpression) {
            recordAccess(subexpression, 2 * index);
        });
        recordAccess(body[index].target, 2 * index + 1);
    }
    return positions;
}

/// Whether lanes in lockstep preserve a dependence of `statement` on itself.
bool isPreservedInLockstep(const Statement& statement, const DependentPairs& dependence) {
    if (!statement.body)
        return statement.unsupportedReason.empty() && dependence.kind != DependenceKind::Flow &&
               std::ranges::count(statement.accesses, AccessKind::Write, &Access::kind) == 1;
    const Body& body = *statement.body;
    return findAccessPositions(statement, body, dependence.array,
                               getSourceAccessKind(dependence.kind))
               .last <= findAccessPositions(statement, body, dependence.array,
                                            getTargetAccessKind(dependence.kind))
                            .first;
}

} // namespace

isl::aff computeDependenceDistance(const ScheduledStatement& source,
                                   const ScheduledStatement& target, std::size_t depth) {
    const isl::space pairSpace = callIsl(isl_space_map_from_domain_and_range,
                                         (*source.instances).space(), (*target.instances).space());
    return (*target.loopDimensions[depth].scheduleFunction)
        .pullback(pairSpace.range_map_multi_aff())
        .sub((*source.loopDimensions[depth].scheduleFunction)
                 .pullback(pairSpace.domain_map_multi_aff()));
}

ClassifiedPairs classifyPairs(const DependentPairs& dependence, const Variant& variant,
                              std::size_t source, std::size_t target) {
    const ScheduledStatement& sourceStatement = variant.schedule.scheduledStatements[source];
    const ScheduledStatement& targetStatement = variant.schedule.scheduledStatements[target];
    isl::map pairs = dependence.pairs;
    if (!dependence.ignoresDomains && hasPartialDomain(variant, source))
        pairs = pairs.intersect_domain(*sourceStatement.instances);
    if (!dependence.ignoresDomains && hasPartialDomain(variant, target))
        pairs = pairs.intersect_range(*targetStatement.instances);
    const std::size_t sharedDepth = getCommonDepth(variant.schedule, source, target);
    ClassifiedPairs classifiedPairs{std::vector<OptionalPairs>(sharedDepth),
                                    std::vector<OptionalPairs>(sharedDepth),
                                    toOptionalPairs(pairs)};
    for (std::size_t depth = 0; depth < sharedDepth && classifiedPairs.loopIndependent; ++depth) {
        const isl::map remainingPairs = *classifiedPairs.loopIndependent;
        const isl::aff distance =
            computeDependenceDistance(sourceStatement, targetStatement, depth);
        const isl::aff zero = makeConstantAff(remainingPairs.space().wrap(), 0);
        const auto selectPairs = [&](const isl::set& condition) {
            return toOptionalPairs(remainingPairs.intersect(condition.unwrap()));
        };
        classifiedPairs.forward[depth] = selectPairs(distance.gt_set(zero));
        classifiedPairs.backward[depth] = selectPairs(distance.lt_set(zero));
        if (classifiedPairs.forward[depth] || classifiedPairs.backward[depth])
            classifiedPairs.loopIndependent = selectPairs(distance.eq_set(zero));
    }
    return classifiedPairs;
}

isl::map restrictToSameLoopExecution(const isl::map& pairs, const ScheduledStatement& source,
                                     const ScheduledStatement& target, std::size_t depth) {
    const auto getExecutionMap = [&](const ScheduledStatement& scheduledStatement) {
        std::vector<isl::aff> inductionVariables;
        for (std::size_t outerDepth = 0; outerDepth < depth; ++outerDepth) {
            const LoopDimension& loopDimension = scheduledStatement.loopDimensions[outerDepth];
            const long interleaveCount =
                std::max(1L, loopDimension.annotations.vectorWidth) *
                (loopDimension.annotations.isJammed ? loopDimension.annotations.unrollFactor : 1);
            inductionVariables.push_back(
                (*loopDimension.scheduleFunction).scale_down(interleaveCount).floor());
        }
        return makeMultiAff((*scheduledStatement.instances).space(), inductionVariables)
            .as_map()
            .intersect_domain(*scheduledStatement.instances);
    };
    return pairs.intersect(getExecutionMap(source).apply_range(getExecutionMap(target).reverse()));
}

DependenceChecker::DependenceChecker(const Variant& variant) : variant_(variant), index_(variant) {}

void DependenceChecker::forEachStatementPair(const DependentPairs& dependence,
                                             const Visitor& visitor) const {
    thread_local ThreadCache<std::shared_ptr<const ClassifiedPairs>> cache(20'000);
    for (const std::size_t source : index_.getScheduledIndices(dependence.source))
        for (const std::size_t target : index_.getScheduledIndices(dependence.target)) {
            const std::string key = dependence.cacheKey +
                                    index_.makePairKey(source, target, !dependence.ignoresDomains);
            visitor(source, target, *cache.getOrCompute(key, [&] {
                return std::make_shared<const ClassifiedPairs>(
                    classifyPairs(dependence, variant_, source, target));
            }));
        }
}

std::vector<ViolatedPairs>
DependenceChecker::findViolations(const DependentPairs& dependence) const {
    const Schedule& schedule = variant_.schedule;
    std::vector<ViolatedPairs> violations;
    forEachStatementPair(dependence, [&](std::size_t source, std::size_t target,
                                         const ClassifiedPairs& classifiedPairs) {
        const auto addViolation = [&](ViolationCause cause, std::optional<std::size_t> depth,
                                      const OptionalPairs& pairs) {
            if (pairs)
                violations.push_back({cause, source, target, depth, *pairs});
        };
        for (std::size_t depth = 0; depth < classifiedPairs.forward.size(); ++depth) {
            const LoopAnnotations annotations =
                schedule.scheduledStatements[source].loopDimensions[depth].annotations;
            addViolation(ViolationCause::Reversed, depth, classifiedPairs.backward[depth]);
            if (annotations.isParallel)
                addViolation(ViolationCause::ParallelLoop, depth, classifiedPairs.forward[depth]);
            else if (const OptionalPairs& carriedPairs = classifiedPairs.forward[depth];
                     carriedPairs && annotations.vectorWidth > 0)
                addViolation(ViolationCause::VectorLoop, depth,
                             findPairsInSameVector(dependence, source, target, *carriedPairs));
        }
        if (target <= source)
            addViolation(ViolationCause::Reversed, std::nullopt, classifiedPairs.loopIndependent);
        if (!schedule.nonInjectiveTimes.empty())
            addViolation(
                ViolationCause::EqualTime, std::nullopt,
                toOptionalPairs(dependence.pairs.intersect(
                    (*schedule.nonInjectiveTimes[dependence.source])
                        .apply_range((*schedule.nonInjectiveTimes[dependence.target]).reverse()))));
    });
    return violations;
}

/// A vector runs assignment by assignment: the loads of all lanes, then the stores in lane order.
OptionalPairs DependenceChecker::findPairsInSameVector(const DependentPairs& dependence,
                                                       std::size_t source, std::size_t target,
                                                       const isl::map& carriedPairs) const {
    if (source < target ||
        (source == target && !variant_.kernel->arrays[dependence.array].mayAlias &&
         isPreservedInLockstep(variant_.kernel->statements[dependence.source], dependence)))
        return {};
    const ScheduledStatement& sourceStatement = variant_.schedule.scheduledStatements[source];
    const ScheduledStatement& targetStatement = variant_.schedule.scheduledStatements[target];
    const long vectorSpan =
        sourceStatement.loopDimensions.back().annotations.vectorWidth *
        std::max(getInnermostStride(sourceStatement), getInnermostStride(targetStatement));
    const isl::aff distance = computeDependenceDistance(sourceStatement, targetStatement,
                                                        sourceStatement.loopDimensions.size() - 1);
    return toOptionalPairs(carriedPairs.intersect(
        distance.lt_set(makeConstantAff(carriedPairs.space().wrap(), vectorSpan)).unwrap()));
}

} // namespace lw
