#include "codegen/memory/step_suggestions.h"

#include "codegen/memory/instruction_mix.h"
#include "codegen/memory/memory_report.h"
#include "codegen/search/recipes.h"
#include "model/polyhedral/isl_context.h"
#include "model/steps/repairs.h"
#include "model/steps/step.h"
#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace lw {
namespace {

using Kind = Bottleneck::Kind;

std::size_t findParallelDepth(const ScheduledStatement& scheduledStatement) {
    const std::vector<LoopDimension>& loopDimensions = scheduledStatement.loopDimensions;
    const auto it = std::ranges::find_if(loopDimensions, [](const LoopDimension& loopDimension) {
        return loopDimension.annotations.isParallel;
    });
    return it == loopDimensions.end() ? SIZE_MAX
                                      : static_cast<std::size_t>(it - loopDimensions.begin());
}

std::size_t countPacks(const ScheduledStatement& scheduledStatement) {
    std::size_t packCount = 0;
    for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions)
        packCount += loopDimension.packs.size();
    return packCount;
}

bool keepsAnnotations(const ScheduledStatement& before, const ScheduledStatement& after) {
    const auto keepsLanes = [&](const LoopDimension& loopDimension) {
        const auto it =
            std::ranges::find(after.loopDimensions, loopDimension.name, &LoopDimension::name);
        const LoopAnnotations previous = loopDimension.annotations;
        const LoopAnnotations next =
            it == after.loopDimensions.end() ? LoopAnnotations() : it->annotations;
        return next.vectorWidth >= previous.vectorWidth &&
               next.unrollFactor >= previous.unrollFactor && (next.isJammed || !previous.isJammed);
    };
    return after.statement == before.statement &&
           std::ranges::all_of(before.loopDimensions, keepsLanes) &&
           findParallelDepth(after) <= findParallelDepth(before) &&
           countPacks(after) >= countPacks(before);
}

class StepSuggester {
public:
    StepSuggester(Bottleneck& bottleneck, const CandidateBuilder& initialCandidate,
                  const MemoryReport& report, const Ceilings& ceilings, std::stop_token stopToken)
        : bottleneck_(bottleneck), initialCandidate_(initialCandidate), report_(report),
          ceilings_(ceilings), stopToken_(std::move(stopToken)),
          scheduledIndex_(bottleneck.scheduledIndex),
          loopInfo_(initialCandidate.getLoopInfo(scheduledIndex_)),
          innermostDepth_(loopInfo_->extents.size() - 1), bestTime_(estimateTrafficTime(report)),
          nestSize_(getLoopAt(0).end - getLoopAt(0).begin) {}

    /// Tries the most effective steps first, since the work budget may run out.
    void findSuggestion() {
        if (bottleneck_.kind == Kind::MemoryTraffic)
            suggestTrafficReduction();
        if (bottleneck_.kind == Kind::DependenceChain || bottleneck_.kind == Kind::ScalarCode)
            suggestVectorization();
        suggestParallelization();
        if (bottleneck_.kind == Kind::InstructionThroughput)
            suggestRegisterReuse();
    }

private:
    using CandidateTransform = std::function<void(CandidateBuilder&)>;

    bool hasSuggestion() const { return !bottleneck_.suggestedStep.empty(); }
    std::string getLoopReference(std::size_t depth) const {
        return initialCandidate_.formatLoopReference(scheduledIndex_, depth);
    }
    ScheduleNode getLoopAt(std::size_t depth) const {
        return getEnclosingLoop(initialCandidate_.getSchedule(), scheduledIndex_, depth);
    }

    /// Deducts `workUnits` from the budget, unless it has too few left. One unit is the legality
    /// check of one statement.
    bool consumeWork(std::size_t workUnits) {
        if (workUnits > remainingWorkUnits_)
            return false;
        remainingWorkUnits_ -= workUnits;
        return true;
    }

    /// A step that repeats an annotation does not apply, so only weakening needs a check.
    std::optional<CandidateBuilder> tryTransform(const CandidateTransform& transform) {
        CandidateBuilder candidate = initialCandidate_;
        if (consumeWork(nestSize_) && candidate.tryApply([&] { transform(candidate); }) &&
            candidate.getSchedule() != initialCandidate_.getSchedule() &&
            !weakensAnnotations(initialCandidate_.getSchedule(), candidate.getSchedule()))
            return candidate;
        return std::nullopt;
    }

    void setSuggestion(const CandidateBuilder& candidate, std::string expectedEffect) {
        bottleneck_.suggestedStep = formatScript(candidate.getSteps());
        bottleneck_.suggestedVariant = candidate.getVariant();
        bottleneck_.expectedEffect = std::move(expectedEffect);
    }

    /// Returns a transform that applies `step` after the shifts, skews or private copies that make
    /// it legal.
    CandidateTransform makeRepairedTransform(const Step& step) {
        return [this, step](CandidateBuilder& candidate) {
            CandidateBuilder unrepairedCandidate = candidate;
            unrepairedCandidate.appendStep(step);
            if (!unrepairedCandidate.isLegal() && consumeWork(checksPerSearch * nestSize_))
                if (const std::vector<std::vector<Step>> repairs =
                        findRepairs(initialCandidate_.getVariant(), std::vector{step});
                    !repairs.empty())
                    for (const Step& repair : repairs.front())
                        candidate.appendStep(repair);
            candidate.appendStep(step);
        };
    }

    static CandidateTransform makeScriptTransform(const std::vector<Step>& steps) {
        return [steps](CandidateBuilder& candidate) {
            for (const Step& step : steps)
                candidate.appendStep(step);
        };
    }

    /// Suggests `transform` if it applies and there is no suggestion yet.
    void suggestIfFirst(const CandidateTransform& transform, const std::string& expectedEffect) {
        if (hasSuggestion())
            return;
        if (const std::optional<CandidateBuilder> candidate = tryTransform(transform))
            setSuggestion(*candidate, expectedEffect);
    }

    double estimateTrafficTime(const MemoryReport& report) const {
        double time = 0;
        for (std::size_t level = 0; level < ceilings_.bytesPerSecond.size(); ++level)
            time += estimateFillBytes(report, level) / ceilings_.bytesPerSecond[level];
        return time;
    }

    /// Suggests `transform` if its traffic time is below maxTimeRatio times the best so far.
    void suggestIfFaster(const CandidateTransform& transform) {
        constexpr double maxTimeRatio = 0.75;
        const std::optional<CandidateBuilder> candidate = tryTransform(transform);
        if (!candidate || !consumeWork(samplingWorkUnits + report_.statementCosts.size()))
            return;
        const MemoryReport transformedReport =
            buildMemoryReport(candidate->getVariant(), report_.parameters, report_.caches,
                              ReportDetail::Coarse, stopToken_);
        const double time = estimateTrafficTime(transformedReport);
        if (time >= maxTimeRatio * bestTime_)
            return;
        bestTime_ = time;
        const std::size_t level =
            findSlowestLevel(makeRooflinePoint(report_, "", 0, 1).trafficBytes, ceilings_);
        setSuggestion(*candidate,
                      fmt::format("{} misses go from {} to about {}",
                                  report_.caches.getLevelName(level),
                                  formatCount(report_.totalTraffic.misses[level]),
                                  formatCount(transformedReport.totalTraffic.misses[level])));
    }

    /// Returns the depths of the loops in which some access is contiguous, by increasing stride
    /// cost.
    std::vector<std::size_t> findInnermostCandidates() const {
        std::vector<std::size_t> depths;
        for (std::size_t depth = 0; depth < innermostDepth_; ++depth)
            if (loopInfo_->extents[depth] >= shortLoopTripCount &&
                std::ranges::any_of(loopInfo_->accesses, [&](const AccessStrideInfo& access) {
                    return access.isContiguous(depth);
                }))
                depths.push_back(depth);
        std::ranges::sort(depths, {}, [&](std::size_t depth) {
            return std::pair(loopInfo_->estimateStrideCost(depth), innermostDepth_ - depth);
        });
        return depths;
    }

    /// Returns the step that makes the loop at `depth` innermost.
    Step makeInnermostStep(std::size_t depth) const {
        Step step{"reorder", {}};
        for (std::size_t innerDepth = depth + 1; innerDepth <= innermostDepth_; ++innerDepth)
            step.arguments.emplace_back(getLoopReference(innerDepth));
        step.arguments.emplace_back(getLoopReference(depth));
        return step;
    }

    Step makeJamStep(std::size_t depth) const { return {"jam", {getLoopReference(depth), 4}}; }

    /// Returns the largest size up to `tileSize` that splits no vector or jammed group of the loop.
    long alignTileSize(std::size_t depth, long tileSize) const {
        const LoopAnnotations annotations =
            getLoopDimension(initialCandidate_.getSchedule(), getLoopAt(depth)).annotations;
        const long groupSize =
            std::max(1L, annotations.vectorWidth) * std::max(1L, annotations.unrollFactor);
        return tileSize / groupSize * groupSize;
    }

    /// Returns a step that tiles up to three innermost loops with more than `tileSize` iterations;
    /// nullopt unless there are at least two.
    std::optional<Step> makeTileStep(long tileSize) const {
        constexpr std::size_t maxTiledLoopCount = 3;
        StepArgumentList tileArguments;
        for (std::size_t depth = innermostDepth_ + 1;
             depth-- > 0 && tileArguments.size() < maxTiledLoopCount;)
            if (const long size = alignTileSize(depth, tileSize);
                size > 0 && !loopInfo_->isTileLoop[depth] && loopInfo_->extents[depth] > tileSize)
                tileArguments.insert(tileArguments.begin(),
                                     LoopSize{getLoopReference(depth), size});
        if (tileArguments.size() < 2)
            return std::nullopt;
        return Step{"tile", std::move(tileArguments)};
    }

    void suggestTrafficReduction() {
        for (const std::size_t depth : findInnermostCandidates())
            if (!hasSuggestion() && loopInfo_->estimateStrideCost(depth) <
                                        loopInfo_->estimateStrideCost(innermostDepth_))
                suggestIfFaster(makeRepairedTransform(makeInnermostStep(depth)));
        if (hasSuggestion()) // Prefer reordering, since tiling would keep the stride.
            return;
        if (!std::ranges::contains(loopInfo_->isTileLoop, true) &&
            consumeWork(checksPerSearch * nestSize_) &&
            canTimeTile(initialCandidate_, getLoopAt(0))) {
            suggestIfFaster(
                [&](CandidateBuilder& candidate) { applyTimeTiling(candidate, getLoopAt(0)); });
            if (hasSuggestion())
                return;
        }
        if (innermostDepth_ > 0)
            suggestIfFaster(makeScriptTransform({makeJamStep(innermostDepth_ - 1)}));
        for (const long tileSize : {64, 32})
            if (const std::optional<Step> step = makeTileStep(tileSize))
                suggestIfFaster(makeRepairedTransform(*step));
        const std::vector<ScheduleNode> nests = getTopLevelNodes(initialCandidate_.getSchedule());
        for (std::size_t nestIndex = 1; nestIndex < nests.size() && !hasSuggestion(); ++nestIndex)
            if (const ScheduleNode nestPair{nests[nestIndex - 1].begin, nests[nestIndex].end, 0};
                nestPair.contains(scheduledIndex_) &&
                sharesStreamedArray(initialCandidate_, nests[nestIndex - 1], nests[nestIndex]) &&
                consumeWork(checksPerSearch * (nestPair.end - nestPair.begin)))
                suggestIfFaster(
                    [&](CandidateBuilder& candidate) { fuseNests(candidate, nestPair); });
    }

    void suggestVectorization() {
        const long laneCount = computeLaneCount(initialCandidate_, scheduledIndex_);
        for (const std::size_t depth : findInnermostCandidates()) {
            if (loopInfo_->estimateStrideCost(depth) >
                loopInfo_->estimateStrideCost(innermostDepth_))
                break;
            const auto sinkForVectorization = [&](CandidateBuilder& candidate) {
                makeRepairedTransform(makeInnermostStep(depth))(candidate);
                if (!candidate.canApplyStep({"vectorize", {getLoopReference(depth), 2}}))
                    throw RecipeNotApplicable();
            };
            suggestIfFirst(sinkForVectorization,
                           initialCandidate_.getLoopName(scheduledIndex_, depth) +
                               " can be vectorized");
        }
        if (bottleneck_.kind == Kind::ScalarCode) {
            if (const std::optional<Step> step = makeTileStep(32))
                suggestIfFaster(makeScriptTransform({*step}));
            return;
        }
        // Jamming a loop that accumulates into the same element would only lengthen the dependence
        // chain.
        std::optional<Step> jamStep;
        for (std::size_t depth = 0; depth < innermostDepth_; ++depth)
            if (!loopInfo_->isReductionLoop(depth) &&
                loopInfo_->extents[depth] >= shortLoopTripCount)
                jamStep = makeJamStep(depth);
        if (jamStep)
            suggestIfFirst(makeScriptTransform({*jamStep}), "four dependence chains overlap");
        const std::string innerLoopReference = getLoopReference(innermostDepth_);
        const Step vectorizeStep{"vectorize", {innerLoopReference, laneCount}};
        if (const ScheduleNode innerLoop = getLoopAt(innermostDepth_);
            innerLoop.end - innerLoop.begin > 1)
            suggestIfFirst(
                makeScriptTransform({Step{"separate", {innerLoopReference}}, vectorizeStep}),
                "the statement can be vectorized");
        const bool allowsReassociation =
            initialCandidate_.getVariant().kernel->fastMathFlags.allowReassociation;
        if (!allowsReassociation && loopInfo_->extents[innermostDepth_] >= shortLoopTripCount)
            suggestIfFirst(makeScriptTransform({Step{"allow", {"reassociate"}}, vectorizeStep}),
                           "the sum is vectorized, which changes its last bits");
        if (jamStep)
            suggestIfFirst(makeRepairedTransform(*jamStep), "four dependence chains overlap");
    }

    void suggestParallelization() {
        // The innermost of several loops would start the threads too often.
        for (std::size_t depth = 0; depth < std::max<std::size_t>(1, innermostDepth_); ++depth)
            if (shouldParallelize(initialCandidate_, scheduledIndex_, depth) &&
                loopInfo_->extents[depth] > 1)
                suggestIfFirst(makeScriptTransform({Step{"parallel", {getLoopReference(depth)}}}),
                               fmt::format("{} threads share the work",
                                           initialCandidate_.getMachine().threadCount));
    }

    /// Suggests a jam only if it saves loads and stores in the generated inner loop.
    void suggestRegisterReuse() {
        constexpr double maxAccessRatio = 0.8;
        if (!report_.innerLoop || scheduledIndex_ != report_.findHottestStatement())
            return;
        const double currentAccesses = report_.innerLoop->getAccessesPerOperation();
        for (std::size_t depth = innermostDepth_; depth-- > 0 && !hasSuggestion();) {
            const auto isShared = [&](const AccessStrideInfo& access) {
                return access.variesInLoop(innermostDepth_) && !access.variesInLoop(depth);
            };
            if (loopInfo_->isTileLoop[depth] || std::ranges::none_of(loopInfo_->accesses, isShared))
                continue;
            const std::optional<CandidateBuilder> candidate =
                tryTransform(makeScriptTransform({makeJamStep(depth)}));
            if (!candidate || !consumeWork(report_.statementCosts.size()))
                continue;
            const std::optional<InstructionMix> mix =
                estimateInstructionMix(buildTasks(candidate->getVariant()), scheduledIndex_,
                                       initialCandidate_.getMachine().vectorBytes);
            if (mix && mix->getAccessesPerOperation() < maxAccessRatio * currentAccesses)
                setSuggestion(*candidate,
                              fmt::format("loads and stores for each operation go from {:.1f} to "
                                          "about {:.1f}",
                                          currentAccesses, mix->getAccessesPerOperation()));
        }
    }

    static constexpr std::size_t checksPerSearch = 6; ///< For repairs, skews or shifts.
    static constexpr std::size_t samplingWorkUnits = 8;

    Bottleneck& bottleneck_;
    const CandidateBuilder& initialCandidate_;
    const MemoryReport& report_;
    const Ceilings& ceilings_;
    std::stop_token stopToken_;
    std::size_t scheduledIndex_;
    std::shared_ptr<const StatementLoopInfo> loopInfo_;
    std::size_t innermostDepth_;
    double bestTime_;
    std::size_t nestSize_; ///< The number of scheduled statements in the top-level loop.
    std::size_t remainingWorkUnits_ = 200;
};

/// Whether the innermost loop around the statement has at least minCostFraction of the operations,
/// or the statement that fraction of the L1 misses. Otherwise no single step helps much.
bool hasSignificantCost(const MemoryReport& report, std::size_t scheduledIndex) {
    const Schedule& schedule = report.variant.schedule;
    const std::size_t depth = schedule.scheduledStatements[scheduledIndex].loopDimensions.size();
    if (depth == 0)
        return false;
    constexpr double minCostFraction = 0.05;
    const ScheduleNode loop = getEnclosingLoop(schedule, scheduledIndex, depth - 1);
    double loopOperationCount = 0;
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        loopOperationCount += report.statementCosts[index].operationCount;
    return loopOperationCount >= minCostFraction * report.operationCount ||
           report.statementCosts[scheduledIndex].misses.front() >=
               minCostFraction * report.totalTraffic.misses.front();
}

} // namespace

bool weakensAnnotations(const Schedule& before, const Schedule& after) {
    return !std::ranges::all_of(
        before.scheduledStatements, [&](const ScheduledStatement& previous) {
            return std::ranges::any_of(
                after.scheduledStatements,
                [&](const ScheduledStatement& next) { return keepsAnnotations(previous, next); });
        });
}

void addSuggestedStep(Bottleneck& bottleneck, const CandidateBuilder& initialCandidate,
                      const MemoryReport& report, const Ceilings& ceilings,
                      const std::stop_token& stopToken) {
    if (!hasSignificantCost(report, bottleneck.scheduledIndex))
        return;
    try {
        runWithinBudget(diagnosisBudget, "finding a step", [&] {
            StepSuggester(bottleneck, initialCandidate, report, ceilings, stopToken)
                .findSuggestion();
        });
    } catch (const LimitExceeded&) { // NOLINT(bugprone-empty-catch): the best so far stands
    }
}

} // namespace lw
