#include "model/steps/repairs.h"

#include "model/analysis/legality.h"
#include "model/analysis/violations.h"
#include "model/kernel/lanes.h"
#include "model/kernel/loop_names.h"
#include "model/steps/perfect_nest.h"
#include "model/steps/skew_factors.h"
#include "model/support/errors.h"

#include <algorithm>
#include <map>

namespace lw {
namespace {

using Steps = std::vector<Step>;

/// The first violated dependence of a variant.
struct FirstViolation {
    Variant variant; ///< With its lanes expanded.
    DependentPairs dependence;
    ViolatedPairs violation;
};

class RepairSearch {
public:
    RepairSearch(const Variant& baseVariant, const Steps& intendedSteps)
        : baseVariant_(baseVariant), intendedSteps_(intendedSteps) {}

    /// If the budget runs out, returns the repairs that were found until then.
    std::vector<Steps> findRepairs() {
        try {
            runWithinBudget(analysisBudget, "", [&] { tryAllRepairs(); });
        } catch (const LimitExceeded&) {
            return sortRepairs();
        }
        return sortRepairs();
    }

private:
    void tryAllRepairs() {
        const std::optional<FirstViolation> firstViolation = findViolationAfter({});
        if (!firstViolation)
            return;
        const std::size_t source = findInBaseVariant(firstViolation->dependence.source);
        const std::size_t target = findInBaseVariant(firstViolation->dependence.target);
        const std::size_t sharedDepth = getCommonDepth(baseVariant_.schedule, source, target);
        tryRepair(appendShifts({}));
        for (std::size_t outermostDepth = sharedDepth; outermostDepth-- > 0;)
            if (trySkews(target, outermostDepth, sharedDepth))
                break;
        for (std::size_t depth = sharedDepth; depth-- > 0;)
            if (tryRepair({Step{"distribute", {formatLoopReference(baseVariant_, target, depth)}}}))
                break;
        tryExpansions(*firstViolation, target, sharedDepth);
        if (firstViolation->violation.cause == ViolationCause::Reversed)
            for (std::size_t depth = sharedDepth; depth-- > 0;)
                if (tryPerfectNest(getEnclosingLoop(baseVariant_.schedule, target, depth)))
                    break;
    }

    std::vector<Steps> sortRepairs() {
        std::ranges::sort(repairs_, {}, [](const Steps& steps) {
            return std::pair(steps.size(), formatSteps(steps));
        });
        repairs_.erase(std::ranges::unique(repairs_).begin(), repairs_.end());
        return repairs_;
    }

    std::size_t findInBaseVariant(std::size_t statement) const {
        return groupByStatement(baseVariant_)[statement].front();
    }

    std::optional<Variant> applyRepair(const Steps& repair) const {
        try {
            return applySteps(applySteps(baseVariant_, repair), intendedSteps_);
        } catch (const InputError&) {
            return std::nullopt;
        }
    }

    std::optional<FirstViolation> findViolationAfter(const Steps& repair) const {
        const std::optional<Variant> result = applyRepair(repair);
        if (!result)
            return std::nullopt;
        const Variant expandedVariant{result->kernel, expandLanes(result->schedule)};
        std::optional<FirstViolation> earliestViolation;
        forEachViolation(*result, [&](const DependentPairs& dependence,
                                      const std::vector<ViolatedPairs>& violations) {
            earliestViolation = {expandedVariant, dependence, violations.front()};
            return false;
        });
        return earliestViolation;
    }

    bool isLegalRepair(const Steps& repair) const {
        const std::optional<Variant> result = applyRepair(repair);
        return result && checkLegality(*result, 0).legality == Legality::Legal;
    }

    bool tryRepair(Steps repair) {
        if (repair.empty() || !isLegalRepair(repair))
            return false;
        for (std::size_t index = repair.size(); index-- > 0 && repair.size() > 1;) {
            Steps shorterRepair = repair;
            shorterRepair.erase(shorterRepair.begin() + static_cast<long>(index));
            if (isLegalRepair(shorterRepair))
                repair = std::move(shorterRepair);
        }
        repairs_.push_back(std::move(repair));
        return true;
    }

    /// Returns the loop of the dependence's target to shift, and the amount; nullopt if no shift
    /// can help.
    static std::optional<std::pair<std::string, long>>
    computeShift(const FirstViolation& firstViolation) {
        const ViolatedPairs& violation = firstViolation.violation;
        const Schedule& schedule = firstViolation.variant.schedule;
        const std::size_t sharedDepth =
            getCommonDepth(schedule, violation.sourceIndex, violation.targetIndex);
        if (firstViolation.dependence.source == firstViolation.dependence.target ||
            sharedDepth == 0 || violation.cause == ViolationCause::PartialReduction)
            return std::nullopt;
        const std::size_t depth = violation.depth.value_or(sharedDepth - 1);
        const ScheduledStatement& target = schedule.scheduledStatements[violation.targetIndex];
        const std::string loop =
            formatStatementReference(firstViolation.variant, violation.targetIndex) + '.' +
            stripTileSuffix(target.loopDimensions[depth].name);
        if (!violation.depth || involvesFloor(*target.loopDimensions[depth].scheduleFunction))
            return std::pair{loop, 1L};
        const isl::aff distance = computeDependenceDistance(
            schedule.scheduledStatements[violation.sourceIndex], target, depth);
        const isl::val minDistance = violation.pairs.wrap().min_val(distance);
        if (!minDistance.is_int() || minDistance.abs().gt(maxRepairShift))
            return std::nullopt;
        return std::pair{loop, -toLong(minDistance)};
    }

    /// Returns `initialSteps`, followed by shifts that delay the target of each violated dependence
    /// in turn.
    Steps appendShifts(const Steps& initialSteps) const {
        std::map<std::string, long> amounts;
        Steps steps = initialSteps;
        const std::size_t maxRounds = 8 + 2 * baseVariant_.schedule.scheduledStatements.size();
        for (std::size_t round = 0; round < maxRounds; ++round) {
            const std::optional<FirstViolation> firstViolation = findViolationAfter(steps);
            const auto shift = firstViolation ? computeShift(*firstViolation) : std::nullopt;
            if (!shift)
                break;
            amounts[shift->first] += shift->second;
            steps = initialSteps;
            for (const auto& [loop, amount] : amounts)
                if (amount != 0)
                    steps.push_back({"shift", {loop, amount}});
        }
        return steps;
    }

    /// Skews the loops inside `outermostDepth` in turn, until no dependence distance in them is
    /// negative.
    bool trySkews(std::size_t scheduledStatement, std::size_t outermostDepth,
                  std::size_t sharedDepth) {
        Steps steps;
        for (std::size_t depth = outermostDepth + 1; depth < sharedDepth; ++depth) {
            const Variant skewedVariant = applySteps(baseVariant_, steps);
            const std::vector<long> factors = findSkewFactors(
                skewedVariant, getEnclosingLoop(skewedVariant.schedule, scheduledStatement, depth),
                outermostDepth);
            appendSkewSteps(steps, baseVariant_, scheduledStatement, outermostDepth, factors);
            if (!steps.empty() && tryRepair(appendShifts(steps)))
                return true;
        }
        return false;
    }

    /// Tiling or interchanging an imperfect nest distributes its loops. Sinks and fuses the
    /// contents of `loop` to avoid that, one more level at a time, and skews and shifts them if
    /// necessary.
    bool tryPerfectNest(ScheduleNode loop) {
        constexpr std::size_t maxStatementCount = 16;
        if (loop.end - loop.begin > maxStatementCount)
            return false;
        for (std::size_t innermostDepth = loop.depth + 1;
             innermostDepth < computeNestDepth(baseVariant_.schedule, loop); ++innermostDepth) {
            Steps steps;
            try {
                steps = findPerfectNestSteps(baseVariant_, loop, innermostDepth);
            } catch (const InputError&) {
                return false;
            }
            if (steps.empty() ? !repairs_.empty() : !applyRepair(steps))
                continue;
            if (tryRepair(steps))
                return true;
            const std::optional<Steps> bandSteps =
                findPermutableBandSteps(applySteps(baseVariant_, steps),
                                        {loop.begin, loop.end, innermostDepth}, loop.depth);
            if (!bandSteps || bandSteps->empty())
                continue;
            steps.append_range(*bandSteps);
            if (tryRepair(steps))
                return true;
        }
        return false;
    }

    /// Expands or privatizes the array of each violated dependence in turn.
    void tryExpansions(const FirstViolation& initialViolation, std::size_t scheduledStatement,
                       std::size_t sharedDepth) {
        for (std::size_t depth = sharedDepth; depth-- > 0;) {
            Steps steps;
            for (std::optional<FirstViolation> firstViolation = initialViolation;
                 firstViolation &&
                 firstViolation->dependence.array < baseVariant_.kernel->arrays.size() &&
                 steps.size() < baseVariant_.kernel->arrays.size();
                 firstViolation = findViolationAfter(steps))
                steps.push_back(
                    {firstViolation->violation.cause == ViolationCause::ParallelLoop ? "privatize"
                                                                                     : "expand",
                     {baseVariant_.kernel->arrays[firstViolation->dependence.array].label,
                      formatLoopReference(baseVariant_, scheduledStatement, depth)}});
            if (tryRepair(steps))
                return;
        }
    }

    const Variant& baseVariant_;
    const Steps& intendedSteps_;
    std::vector<Steps> repairs_;
};

} // namespace

std::vector<std::vector<Step>> findRepairs(const Variant& baseVariant,
                                           const std::vector<Step>& intendedSteps) {
    return RepairSearch(baseVariant, intendedSteps).findRepairs();
}

std::vector<std::string> findRepairs(const Variant& baseVariant,
                                     const std::string& intendedScript) {
    std::vector<std::string> scripts;
    for (const std::vector<Step>& repair : findRepairs(baseVariant, parseScript(intendedScript)))
        scripts.push_back(formatScript(repair));
    return scripts;
}

} // namespace lw
