#include "model/analysis/legality.h"

#include "model/analysis/violations.h"
#include "model/analysis/witness.h"
#include "model/kernel/work_groups.h"
#include "model/polyhedral/thread_cache.h"
#include "model/support/errors.h"

#include <fmt/core.h>

namespace lw {
namespace {

void findViolations(const Variant& variant, std::size_t maxViolations, Verdict& verdict) {
    thread_local ObjectCache<Kernel, ParameterValues> parameterCache;
    forEachViolation(variant, [&](const DependentPairs& dependence,
                                  const std::vector<ViolatedPairs>& violations) {
        if (maxViolations > 0) {
            const auto displayParameters = parameterCache.getOrCompute(variant.kernel, [&] {
                return chooseParameters(*variant.kernel, {}, SizePurpose::Display);
            });
            verdict.violations.push_back(
                findWitness(variant, dependence, violations.front(), *displayParameters));
        }
        verdict.legality = Legality::Illegal;
        return verdict.violations.size() < maxViolations;
    });
}

std::string describeCause(const ViolatedDependence& violation) {
    switch (violation.cause) {
    case ViolationCause::EqualTime: return "The schedule gives both the same time";
    case ViolationCause::ParallelLoop:
        return "Parallel loop " + violation.loop + " runs them on different threads";
    case ViolationCause::VectorLoop:
        return "Vector loop " + violation.loop + " runs them in one vector";
    case ViolationCause::PartialReduction:
        return "Loop " + violation.loop + " holds both, and keeps partial results until it ends";
    default:
        return violation.loop.empty()
                   ? "The statements now run in the opposite order"
                   : "Loop " + violation.loop + " now runs them in the opposite order";
    }
}

} // namespace

std::string_view toString(Legality legality) {
    switch (legality) {
    case Legality::Legal: return "legal";
    case Legality::Illegal: return "illegal";
    default: return "unknown";
    }
}

Verdict checkLegality(const Variant& variant, std::size_t maxViolations) {
    const std::shared_ptr<const WorkGroups>& workGroups = variant.kernel->workGroups;
    if (workGroups && workGroups->hasUndefinedBehavior())
        return {Legality::Illegal, workGroups->races, workGroups->barrierDivergence};
    Verdict verdict{Legality::Legal, {}, variant.unknownReason};
    try {
        if (variant.schedule != variant.kernel->originalSchedule)
            runWithinBudget(analysisBudget, "checking this schedule",
                            [&] { findViolations(variant, maxViolations, verdict); });
    } catch (const LimitExceeded& error) {
        verdict.unknownReason = error.what();
    }
    if (verdict.legality == Legality::Legal && verdict.unknownReason.empty() && workGroups)
        verdict.unknownReason = workGroups->unknownReason;
    if (verdict.legality == Legality::Legal && !verdict.unknownReason.empty())
        verdict.legality = Legality::Unknown;
    return verdict;
}

std::string describeViolation(const Kernel& kernel, const ViolatedDependence& violation) {
    const auto formatEndpoint = [&](const StatementInstance& instance) {
        return formatInstance(kernel.statements[instance.statement], instance.iteration);
    };
    if (isRace(violation))
        return fmt::format("{} {} {} and {} {} it{}. This is a data race: {}.",
                           formatEndpoint(violation.source),
                           violation.kind == DependenceKind::Anti ? "reads" : "writes",
                           formatElement(kernel.arrays[violation.array], violation.element),
                           formatEndpoint(violation.target),
                           violation.kind == DependenceKind::Flow ? "reads" : "writes",
                           formatParameterClause(kernel, violation.parameters),
                           violation.cause == ViolationCause::WorkGroupRace
                               ? "they belong to different work-groups"
                               : "they are different work-items, with no barrier between them");
    return fmt::format("{} {} {} before {} {} it{}. {}.", formatEndpoint(violation.source),
                       violation.kind == DependenceKind::Anti ? "must read" : "must write",
                       formatElement(kernel.arrays[violation.array], violation.element),
                       formatEndpoint(violation.target),
                       violation.kind == DependenceKind::Flow ? "reads" : "overwrites",
                       formatParameterClause(kernel, violation.parameters),
                       describeCause(violation));
}

std::string describeVerdict(const Kernel& kernel, const Verdict& verdict) {
    return verdict.violations.empty() ? verdict.unknownReason
                                      : describeViolation(kernel, verdict.violations.front());
}

} // namespace lw
