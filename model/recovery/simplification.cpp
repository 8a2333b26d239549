#include "model/recovery/simplification.h"

#include "model/analysis/legality.h"
#include "model/recovery/order_equivalence.h"
#include "model/recovery/script_builder.h"
#include "model/steps/tile.h"

#include <algorithm>

namespace lw::recovery {
namespace {

bool isTilingStep(const Step& step) {
    return !getTileSizes(step).empty();
}

/// Returns the scheduled statements in annotated loops, without the loops inside those.
Schedule extractAnnotatedLoops(Schedule schedule) {
    for (ScheduledStatement& statement : schedule.scheduledStatements) {
        std::vector<LoopDimension>& loops = statement.loopDimensions;
        while (!loops.empty() && loops.back().annotations == LoopAnnotations() &&
               loops.back().packs.empty())
            loops.pop_back();
        statement.sharedDepth = std::min(statement.sharedDepth, loops.size());
    }
    std::erase_if(schedule.scheduledStatements, [](const ScheduledStatement& statement) {
        return statement.loopDimensions.empty();
    });
    return schedule;
}

/// A script with the variant after each of its prefixes.
class ScriptRewriter {
public:
    ScriptRewriter(const Variant& start, std::vector<Step>& steps) : steps_(steps) {
        variants_.reserve(steps.size() + 1);
        variants_.push_back(start);
        for (const Step& step : steps)
            variants_.push_back(applyStep(variants_.back(), step));
    }

    void shorten() {
        for (std::size_t stepCount = steps_.size() + 1; steps_.size() < stepCount;) {
            stepCount = steps_.size();
            for (std::size_t index = 0; index < steps_.size() && hasWorkLeft();)
                if (!tryRemoveStep(index) && !tryMergeTilings(index) && !tryUseWavefront(index))
                    ++index;
        }
    }

    void postponeIllegalSteps() {
        if (checkLegality(variants_.back(), 0).legality != Legality::Illegal)
            return;
        for (std::size_t index = 0; index < steps_.size() && hasWorkLeft(); ++index)
            if (!isLegal(variants_[index + 1]) && !tryAdvanceLegalStep(index))
                return;
    }

private:
    static bool isLegal(const Variant& variant) {
        return checkLegality(variant, 0).legality == Legality::Legal;
    }

    /// The limit on the replayed steps makes the result independent of the machine's speed.
    bool hasWorkLeft() const {
        constexpr std::size_t maxWork = 300'000;
        constexpr std::size_t workPerStep = 20;
        return replayedStepCount_ *
                   (workPerStep + variants_.back().schedule.scheduledStatements.size()) <
               maxWork;
    }

    std::vector<Step> getSuffix(std::size_t index) const {
        return {steps_.begin() + static_cast<long>(index), steps_.end()};
    }

    /// Replaces the steps from `index` on with `suffix` if the result is equivalent. Steps that no
    /// longer apply are dropped, unless they are tilings.
    bool tryReplaceSuffix(std::size_t index, const std::vector<Step>& suffix) {
        std::vector<Step> steps;
        std::vector<Variant> variants{variants_[index]};
        for (const Step& step : suffix) {
            ++replayedStepCount_;
            if (std::optional<Variant> result = tryApplyStep(variants.back(), step)) {
                steps.push_back(step);
                variants.push_back(std::move(*result));
            } else if (isTilingStep(step)) {
                return false;
            }
        }
        const Schedule& oldSchedule = variants_.back().schedule;
        const Schedule& newSchedule = variants.back().schedule;
        if (computeSignature(extractAnnotatedLoops(newSchedule)) !=
                computeSignature(extractAnnotatedLoops(oldSchedule)) ||
            !findReorderedStatements(oldSchedule, newSchedule).empty())
            return false;
        steps_.resize(index);
        steps_.append_range(steps);
        variants_.resize(index);
        variants_.append_range(variants);
        return true;
    }

    bool tryRemoveStep(std::size_t index) {
        return !isTilingStep(steps_[index]) && tryReplaceSuffix(index, getSuffix(index + 1));
    }

    /// A `tile` step also tiles loops that only some statements have.
    bool tryMergeTilings(std::size_t index) {
        std::vector<Step> suffix = getSuffix(index);
        const auto nextTiling = std::find_if(suffix.begin() + 1, suffix.end(), isTilingStep);
        if (!isTilingStep(suffix.front()) || nextTiling == suffix.end())
            return false;
        Step mergedStep{"tile", {}};
        mergedStep.arguments.append_range(getTileSizes(suffix.front()));
        mergedStep.arguments.append_range(getTileSizes(*nextTiling));
        suffix.erase(nextTiling);
        suffix.front() = mergedStep;
        return tryReplaceSuffix(index, suffix);
    }

    /// `wavefront` replaces a `skew` and a `parallel`.
    bool tryUseWavefront(std::size_t index) {
        const Step& step = steps_[index];
        if (step.verb != "skew" || step.arguments.back() != StepArgument(1L))
            return false;
        std::vector<Step> suffix = getSuffix(index);
        suffix.front() = {"wavefront", {step.arguments[0], step.arguments[1]}};
        for (std::size_t position = 1; position < suffix.size(); ++position)
            if (suffix[position].verb == "parallel") {
                std::vector<Step> candidate = suffix;
                candidate.erase(candidate.begin() + static_cast<long>(position));
                if (tryReplaceSuffix(index, candidate))
                    return true;
            }
        return false;
    }

    /// Moves a later step that keeps the variant legal to `index`.
    bool tryAdvanceLegalStep(std::size_t index) {
        for (std::size_t later = index + 1; later < steps_.size() && hasWorkLeft(); ++later) {
            const std::optional<Variant> result = tryApplyStep(variants_[index], steps_[later]);
            if (!result || !isLegal(*result))
                continue;
            std::vector<Step> suffix = getSuffix(index);
            const auto movedStep = suffix.begin() + static_cast<long>(later - index);
            std::rotate(suffix.begin(), movedStep, movedStep + 1);
            if (tryReplaceSuffix(index, suffix))
                return true;
        }
        return false;
    }

    std::vector<Step>& steps_;
    std::vector<Variant> variants_;
    std::size_t replayedStepCount_ = 0;
};

} // namespace

void shortenScript(const Variant& start, std::vector<Step>& steps) {
    ScriptRewriter(start, steps).shorten();
}

void postponeIllegalSteps(const Variant& start, std::vector<Step>& steps) {
    if (steps.size() > 1)
        ScriptRewriter(start, steps).postponeIllegalSteps();
}

} // namespace lw::recovery
