#include "model/analysis/memory_dependences.h"

#include "model/polyhedral/string_interning.h"
#include "model/polyhedral/thread_cache.h"
#include "model/support/errors.h"
#include "model/support/limits.h"

#include <algorithm>
#include <ranges>
#include <span>

namespace lw {
namespace {

/// Returns source iteration -> the target iterations that access one of its elements.
Relation computeSameElementPairs(const Relation& source, const Relation& target) {
    thread_local ThreadCache<Relation> cache(20'000);
    return cache.getOrCompute(source.getText() + target.getText(), [&] {
        return (*source).apply_range((*target).reverse()).coalesce();
    });
}

bool isParallelOrVector(const LoopDimension& loopDimension) {
    return loopDimension.annotations.isParallel || loopDimension.annotations.vectorWidth > 0;
}

/// Returns the schedule without the leading and trailing top-level loops that are sequential and
/// unchanged from the original.
ScheduleNode findChangedRange(const Variant& variant) {
    const std::vector<ScheduledStatement>& currentStatements = variant.schedule.scheduledStatements;
    const std::vector<ScheduledStatement>& originalStatements =
        variant.kernel->originalSchedule.scheduledStatements;
    if (!variant.schedule.nonInjectiveTimes.empty())
        return {0, currentStatements.size()};
    const auto isUnchanged = [](const ScheduledStatement& lhs, const ScheduledStatement& rhs) {
        return lhs == rhs && std::ranges::none_of(lhs.loopDimensions, isParallelOrVector);
    };
    const auto countUnchanged = [&](const auto& lhs, const auto& rhs) {
        return static_cast<std::size_t>(std::ranges::mismatch(lhs, rhs, isUnchanged).in1 -
                                        lhs.begin());
    };
    const std::size_t prefixLength = countUnchanged(currentStatements, originalStatements);
    const std::size_t suffixLength = countUnchanged(currentStatements | std::views::reverse,
                                                    originalStatements | std::views::reverse);
    if (prefixLength + suffixLength >=
        std::min(currentStatements.size(), originalStatements.size()))
        return {0, prefixLength == currentStatements.size() ? 0 : currentStatements.size()};
    // One adjacent statement is included, since the changed loop may have contained it.
    return {getEnclosingLoop(variant.schedule, std::max<std::size_t>(prefixLength, 1) - 1, 0).begin,
            getEnclosingLoop(variant.schedule,
                             currentStatements.size() - std::max<std::size_t>(suffixLength, 1), 0)
                .end};
}

/// Whether a parallel or vector loop encloses both statements.
bool shareParallelOrVectorLoop(const Schedule& schedule, const ScheduleIndex& index,
                               std::size_t lhs, std::size_t rhs) {
    for (const std::size_t sourceIndex : index.getScheduledIndices(lhs))
        for (const std::size_t targetIndex : index.getScheduledIndices(rhs))
            if (std::ranges::any_of(
                    std::span(schedule.scheduledStatements[sourceIndex].loopDimensions)
                        .first(index.getCommonDepth(sourceIndex, targetIndex)),
                    isParallelOrVector))
                return true;
    return false;
}

} // namespace

isl::map getMayAccessRelation(const Kernel& kernel, const Statement& statement, std::size_t array,
                              AccessKind kind) {
    isl::map accessRelation = isl::map::empty(
        (*statement.domain).space().add_unnamed_tuple(kernel.arrays[array].sizes.size()));
    for (const Access& access : statement.accesses)
        if (access.array == array && access.kind == kind)
            accessRelation = accessRelation.unite(*access.accessRelation);
    return accessRelation;
}

std::shared_ptr<const MemoryDependences>
MemoryDependences::getForKernel(const std::shared_ptr<const Kernel>& kernel) {
    thread_local ObjectCache<Kernel, MemoryDependences> cache;
    return cache.getOrCompute(kernel, [&] { return MemoryDependences(kernel); });
}

MemoryDependences::MemoryDependences(const std::shared_ptr<const Kernel>& kernel)
    : originalVariant_(makeBaselineVariant(kernel)), checker_(originalVariant_) {
    for (std::size_t index = 0; index < kernel->statements.size(); ++index) {
        const Statement& statement = kernel->statements[index];
        const auto operations = getReductionOperations(*kernel, statement);
        for (const auto& [access, reductionOperation] :
             std::views::zip(statement.accesses, operations)) {
            std::vector<AccessGroup>& groups = accessGroups_[{access.array, access.kind}];
            const auto existingGroup =
                std::ranges::find_if(groups, [&](const AccessGroup& candidate) {
                    return candidate.statement == index &&
                           candidate.reductionOperation == reductionOperation;
                });
            if (existingGroup == groups.end())
                groups.push_back({index, access.accessRelation, reductionOperation});
            else
                existingGroup->accessRelation =
                    (*existingGroup->accessRelation).unite(*access.accessRelation);
        }
    }
    const auto subscripts = selectRowSubscripts(kernel);
    for (auto& [key, groups] : accessGroups_)
        for (AccessGroup& group : groups) {
            group.rows =
                computeRowRange(group.accessRelation, kernel->statements[group.statement].domain,
                                (*subscripts)[key.first]);
            group.relationId = internString(group.accessRelation.getText());
        }
}

std::generator<const DependentPairs&> MemoryDependences::enumerateCoarse(Filter filter) const {
    const std::vector<CandidateGroups> candidateGroups = collectCandidateGroups(filter);
    checkCandidateLimit(candidateGroups, filter);
    for (const CandidateGroups& candidates : candidateGroups)
        for (const AccessGroup* source : candidates.sources)
            for (const AccessGroup* target : candidates.targets) {
                if (!isCandidatePair(*source, *target, filter))
                    continue;
                if (const SolvedPairs& solution = solveCoarse(*source, *target); solution.pairs)
                    co_yield DependentPairs{source->statement,
                                            target->statement,
                                            candidates.array,
                                            candidates.kind,
                                            *solution.pairs,
                                            solution.cacheKey,
                                            true,
                                            0,
                                            source->reductionOperation,
                                            target->reductionOperation};
            }
}

std::optional<DependentPairs>
MemoryDependences::computeExact(const DependentPairs& coarseDependence) const {
    const Set& sourceDomain = originalVariant_.kernel->statements[coarseDependence.source].domain;
    const Set& targetDomain = originalVariant_.kernel->statements[coarseDependence.target].domain;
    DependentPairs result = coarseDependence;
    result.cacheKey =
        internString(coarseDependence.cacheKey + sourceDomain.getText() + targetDomain.getText());
    thread_local ThreadCache<isl::map> cache(20'000);
    result.pairs = cache.getOrCompute(result.cacheKey, [&] {
        return coarseDependence.pairs.intersect_domain(*sourceDomain)
            .intersect_range(*targetDomain);
    });
    result.ignoresDomains = false;
    const auto& [pairs, cacheKey] = restrictToOriginalOrder(result);
    if (!pairs)
        return std::nullopt;
    result.pairs = *pairs;
    result.cacheKey = cacheKey;
    return result;
}

bool MemoryDependences::preservesOrder(const ScheduleIndex& otherIndex, std::size_t source,
                                       std::size_t target) const {
    return otherIndex.makeStatementPairKey(source, target, true) ==
           checker_.getIndex().makeStatementPairKey(source, target, true);
}

std::vector<MemoryDependences::CandidateGroups>
MemoryDependences::collectCandidateGroups(const Filter& filter) const {
    const auto selectGroups = [&](std::size_t array, AccessKind kind) {
        std::vector<const AccessGroup*> groups;
        if (const auto it = accessGroups_.find({array, kind}); it != accessGroups_.end())
            for (const AccessGroup& group : it->second)
                if (filter.statements.empty() || filter.statements[group.statement])
                    groups.push_back(&group);
        return groups;
    };
    std::vector<CandidateGroups> candidateGroups;
    using enum DependenceKind;
    for (const DependenceKind kind : {Flow, Anti, Output})
        for (std::size_t array = 0; array < originalVariant_.kernel->arrays.size(); ++array)
            if (filter.array.value_or(array) == array)
                candidateGroups.push_back({array, kind,
                                           selectGroups(array, getSourceAccessKind(kind)),
                                           selectGroups(array, getTargetAccessKind(kind))});
    return candidateGroups;
}

bool MemoryDependences::isCandidatePair(const AccessGroup& source, const AccessGroup& target,
                                        const Filter& filter) {
    return rangesOverlap(source.rows, target.rows) &&
           (!filter.acceptsPair || filter.acceptsPair(source.statement, target.statement));
}

void MemoryDependences::checkCandidateLimit(const std::vector<CandidateGroups>& candidateGroups,
                                            const Filter& filter) {
    std::size_t count = 0;
    for (const CandidateGroups& candidates : candidateGroups)
        count += candidates.sources.size() * candidates.targets.size();
    if (count <= limits::maxDependences)
        return;
    count = 0;
    for (const CandidateGroups& candidates : candidateGroups)
        for (const AccessGroup* source : candidates.sources)
            for (const AccessGroup* target : candidates.targets)
                if (isCandidatePair(*source, *target, filter) && ++count > limits::maxDependences)
                    throw LimitExceeded("over " + std::to_string(limits::maxDependences) +
                                        " pairs of statements access the same rows of an array");
}

const MemoryDependences::SolvedPairs&
MemoryDependences::solveCoarse(const AccessGroup& source, const AccessGroup& target) const {
    const std::string cacheKey =
        source.relationId + target.relationId + '?' +
        checker_.getIndex().makeStatementPairKey(source.statement, target.statement, false);
    if (const auto it = solutionCache_.find(cacheKey); it != solutionCache_.end())
        return it->second;
    const Relation sameElementPairs =
        computeSameElementPairs(source.accessRelation, target.accessRelation);
    return solutionCache_[cacheKey] =
               restrictToOriginalOrder({.source = source.statement,
                                        .target = target.statement,
                                        .pairs = *sameElementPairs,
                                        .cacheKey = internString(sameElementPairs.getText()),
                                        .ignoresDomains = true});
}

const MemoryDependences::SolvedPairs&
MemoryDependences::restrictToOriginalOrder(const DependentPairs& sameElementPairs) const {
    const std::string cacheKey =
        sameElementPairs.cacheKey +
        checker_.getIndex().makeStatementPairKey(sameElementPairs.source, sameElementPairs.target,
                                                 !sameElementPairs.ignoresDomains);
    if (const auto it = solutionCache_.find(cacheKey); it != solutionCache_.end())
        return it->second;
    isl::map pairs = isl::map::empty(sameElementPairs.pairs.space());
    checker_.forEachStatementPair(
        sameElementPairs,
        [&](std::size_t sourceIndex, std::size_t targetIndex, ClassifiedPairs classifiedPairs) {
            if (sourceIndex < targetIndex)
                classifiedPairs.forward.push_back(classifiedPairs.loopIndependent);
            for (const OptionalPairs& forwardPairs : classifiedPairs.forward)
                if (forwardPairs)
                    pairs = pairs.unite(*forwardPairs);
        });
    pairs = pairs.coalesce();
    return solutionCache_[cacheKey] = {pairs.is_empty() ? OptionalPairs() : pairs,
                                       internString(formatIslObject(pairs))};
}

void forEachViolatedMemoryDependence(const Variant& variant, const ViolationVisitor& visitor,
                                     std::optional<ScheduleNode> scope,
                                     DependenceSelection selection) {
    const DependenceChecker checker(variant);
    const auto memoryDependences = MemoryDependences::getForKernel(variant.kernel);
    const auto mayBeViolated = [&](std::size_t source, std::size_t target) {
        return !variant.schedule.nonInjectiveTimes.empty() ||
               shareParallelOrVectorLoop(variant.schedule, checker.getIndex(), source, target) ||
               !memoryDependences->preservesOrder(checker.getIndex(), source, target);
    };
    for (const DependentPairs& coarseDependence : memoryDependences->enumerateCoarse(
             {.statements = getStatementMask(variant, scope ? *scope : findChangedRange(variant)),
              .acceptsPair = mayBeViolated})) {
        if (selection == (isReorderable(coarseDependence) ? DependenceSelection::NonReorderable
                                                          : DependenceSelection::Reorderable) ||
            checker.findViolations(coarseDependence).empty())
            continue;
        if (const std::optional<DependentPairs> exactDependence =
                memoryDependences->computeExact(coarseDependence))
            if (const std::vector<ViolatedPairs> violations =
                    checker.findViolations(*exactDependence);
                !violations.empty() && !visitor(*exactDependence, violations))
                return;
    }
}

} // namespace lw
