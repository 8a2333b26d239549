#include "codegen/memory/diagnosis.h"

#include "codegen/memory/step_suggestions.h"
#include "codegen/search/recipes.h"
#include "model/kernel/untimed_parts.h"
#include "model/polyhedral/isl_context.h"
#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

using Kind = Bottleneck::Kind;

double computeVectorLaneCount(const MemoryReport& report, const MachineModel& machine) {
    return static_cast<double>(machine.vectorBytes) /
           std::max(4.0, static_cast<double>(getByteSize(report.dominantType)));
}

/// Returns ceilings per cycle: two vector multiply-adds, 32 bytes from L2, half as many from each
/// further cache level, and 6 bytes from memory.
Ceilings makeTypicalCeilings(const MemoryReport& report, const MachineModel& machine) {
    Ceilings ceilings{1, report.dominantType, 4 * computeVectorLaneCount(report, machine)};
    for (double bytesPerCycle = 32;
         ceilings.bytesPerSecond.size() + 1 < report.caches.levels.size(); bytesPerCycle /= 2)
        ceilings.bytesPerSecond.push_back(bytesPerCycle);
    ceilings.bytesPerSecond.push_back(6);
    return ceilings;
}

std::string formatPeakPercentage(double fraction) {
    return fraction < 0.01 ? "under 1%" : fmt::format("{:.0f}%", 100 * std::min(1.0, fraction));
}

std::string describeInnerLoop(const MemoryReport& report) {
    const std::optional<InstructionMix>& mix = report.innerLoop;
    if (!mix)
        return "";
    const std::string statement =
        formatStatementReference(report.variant, report.findHottestStatement());
    if (mix->operationCount == 0)
        return fmt::format(": the inner loop of {} only moves data", statement);
    return fmt::format(": the inner loop of {} has about {:.1f} loads and stores for each "
                       "operation ({} for {}; a multiply-add is one)",
                       statement, mix->getAccessesPerOperation(), mix->loadCount + mix->storeCount,
                       mix->operationCount);
}

class BottleneckAnalyzer {
public:
    BottleneckAnalyzer(const MemoryReport& report, const std::optional<MeasuredTime>& measuredTime,
                       const CandidateBuilder& candidate)
        : report_(report), candidate_(candidate), isMeasured_(measuredTime),
          ceilings_(measuredTime ? measuredTime->ceilings
                                 : makeTypicalCeilings(report, candidate.getMachine())),
          trafficBytes_(makeRooflinePoint(report, "", 0, 1).trafficBytes),
          slowestLevel_(findSlowestLevel(trafficBytes_, ceilings_)),
          trafficTime_(trafficBytes_[slowestLevel_] / ceilings_.bytesPerSecond[slowestLevel_]),
          hottestStatement_(report.findHottestStatement()), innerLoopKind_(classifyInnerLoop()),
          runTime_(measuredTime ? measuredTime->seconds
                                : std::max(trafficTime_, estimateCoreTime())) {}

    const Ceilings& getCeilings() const { return ceilings_; }

    Bottleneck findBottleneck() const {
        constexpr double peakThreshold = 0.6;
        // Strided misses overlap little, so they limit a loop well below the full bandwidth.
        constexpr double bandwidthThreshold = 0.4;
        const auto maxMissStatement =
            static_cast<std::size_t>(std::ranges::max_element(report_.statementCosts, {},
                                                              [&](const StatementCost& cost) {
                                                                  return cost.misses[slowestLevel_];
                                                              }) -
                                     report_.statementCosts.begin());
        const AccessStride* stridedAccess = findWorstStridedAccess(maxMissStatement);
        if (computePeakFraction() >= peakThreshold)
            return makeBottleneck(Kind::Arithmetic, hottestStatement_,
                                  "arithmetic: the kernel runs at " +
                                      formatPeakPercentage(computePeakFraction()) + " of the peak");
        if (trafficTime_ >= bandwidthThreshold * runTime_ &&
            (stridedAccess != nullptr || innerLoopKind_ != Kind::DependenceChain ||
             trafficTime_ > estimateCoreTime()))
            return makeBottleneck(Kind::MemoryTraffic, maxMissStatement,
                                  describeTrafficBottleneck(stridedAccess));
        return makeBottleneck(innerLoopKind_, hottestStatement_, describeCoreBottleneck());
    }

private:
    double computePeakFraction() const {
        return report_.operationCount / ceilings_.operationsPerSecond / runTime_;
    }

    const AccessStride* findWorstStridedAccess(std::size_t scheduledIndex) const {
        const AccessStride* worstAccess = nullptr;
        for (const AccessStride& stride : report_.strides)
            if (stride.scheduledIndex == scheduledIndex &&
                stride.lacksSpatialLocality(report_.caches) &&
                (worstAccess == nullptr ||
                 getArrayMisses(stride.array) > getArrayMisses(worstAccess->array)))
                worstAccess = &stride;
        return worstAccess;
    }

    double getArrayMisses(std::size_t array) const {
        const auto it =
            std::ranges::find(report_.arrays, std::optional(array), &ArrayTraffic::array);
        return it == report_.arrays.end() ? 0 : it->traffic.misses[slowestLevel_];
    }

    /// Returns the depth of the innermost loop that is not short, since the compiler unrolls short
    /// loops.
    std::size_t findInnerLoopDepth() const {
        const auto loopInfo = candidate_.getLoopInfo(hottestStatement_);
        std::size_t depth = loopInfo->extents.size() - 1;
        while (depth > 0 && loopInfo->extents[depth] < shortLoopTripCount)
            --depth;
        return depth;
    }

    std::string getInnerLoopName() const {
        return candidate_.getLoopName(hottestStatement_, findInnerLoopDepth());
    }

    /// Whether the loop at `depth` carries a dependence that prevents vectorization. If it has too
    /// many statements for a quick legality check, whether it accumulates into one element.
    bool hasDependenceChain(std::size_t depth) const {
        constexpr std::size_t maxCheckedStatementCount = 32;
        const ScheduleNode loop =
            getEnclosingLoop(candidate_.getSchedule(), hottestStatement_, depth);
        if (loop.end - loop.begin > maxCheckedStatementCount)
            return candidate_.getLoopInfo(hottestStatement_)->isReductionLoop(depth);
        return !candidate_.canApplyStep(
            {"vectorize", {candidate_.formatLoopReference(hottestStatement_, depth), 2}});
    }

    Kind classifyInnerLoop() const {
        const std::vector<LoopDimension>& loopDimensions =
            candidate_.getSchedule().scheduledStatements[hottestStatement_].loopDimensions;
        const auto hasLanes = [](const LoopDimension& loopDimension) {
            return loopDimension.annotations.vectorWidth > 0 || loopDimension.annotations.isJammed;
        };
        if (loopDimensions.empty() || std::ranges::any_of(loopDimensions, hasLanes))
            return Kind::InstructionThroughput;
        if (hasDependenceChain(findInnerLoopDepth()))
            return Kind::DependenceChain;
        return findInnerLoopDepth() + 1 == loopDimensions.size() &&
                       findWorstStridedAccess(hottestStatement_) != nullptr
                   ? Kind::ScalarCode
                   : Kind::InstructionThroughput;
    }

    /// Estimates the run time without cache misses.
    double estimateCoreTime() const {
        constexpr double latencyCycles = 3;
        const double laneCount = computeVectorLaneCount(report_, candidate_.getMachine());
        const double cycleTime = 4 * laneCount / ceilings_.operationsPerSecond;
        const double timeAtPeak = report_.operationCount / ceilings_.operationsPerSecond;
        if (innerLoopKind_ == Kind::DependenceChain)
            return report_.statementCosts[hottestStatement_].iterationCount * latencyCycles *
                   cycleTime;
        return innerLoopKind_ == Kind::ScalarCode ? 2 * laneCount * timeAtPeak : 3 * timeAtPeak;
    }

    std::string describeTrafficBottleneck(const AccessStride* stridedAccess) const {
        const ArrayTraffic& worstArray =
            *std::ranges::max_element(report_.arrays, {}, [&](const ArrayTraffic& arrayTraffic) {
                return arrayTraffic.traffic.misses[slowestLevel_];
            });
        const double fraction =
            worstArray.traffic.misses[slowestLevel_] / report_.totalTraffic.misses[slowestLevel_];
        constexpr double minReportedFraction = 0.2;
        const std::string text = fmt::format(
            "traffic from {}: about {}, {}", report_.caches.getLevelName(slowestLevel_ + 1),
            formatBytes(trafficBytes_[slowestLevel_]),
            fraction < minReportedFraction
                ? "spread over many arrays"
                : formatPeakPercentage(fraction) + " of it for " + worstArray.label);
        if (stridedAccess != nullptr && stridedAccess->array == worstArray.array &&
            fraction >= minReportedFraction)
            return text + ", as " + stridedAccess->text +
                   " accesses a new cache line in every iteration";
        constexpr double coldMissThreshold = 0.8;
        return report_.totalTraffic.coldMisses >
                       coldMissThreshold * report_.totalTraffic.misses[slowestLevel_]
                   ? text + ", mostly from cold misses"
                   : text + ", whose lines are evicted from " +
                         report_.caches.getLevelName(slowestLevel_) + " before their next use";
    }

    std::string describeCoreBottleneck() const {
        const std::string peakClause =
            isMeasured_ ? ", and the kernel reaches " +
                              formatPeakPercentage(computePeakFraction()) + " of the peak"
                        : "";
        if (innerLoopKind_ == Kind::DependenceChain)
            return "latency: each iteration of " + getInnerLoopName() +
                   " waits for an earlier one" + peakClause;
        if (innerLoopKind_ == Kind::ScalarCode)
            return "scalar code: " + findWorstStridedAccess(hottestStatement_)->text +
                   " is not contiguous in " + getInnerLoopName() + peakClause;
        return "the core, not the caches" + describeInnerLoop(report_) + peakClause;
    }

    Bottleneck makeBottleneck(Kind kind, std::size_t scheduledIndex,
                              const std::string& text) const {
        return {kind, (isMeasured_ ? "Limited by " : "Probably limited by ") + text + '.',
                scheduledIndex};
    }

    const MemoryReport& report_;
    const CandidateBuilder& candidate_;
    bool isMeasured_;
    Ceilings ceilings_;
    std::vector<double> trafficBytes_;
    std::size_t slowestLevel_;
    double trafficTime_;
    std::size_t hottestStatement_;
    Kind innerLoopKind_;
    double runTime_;
};

} // namespace

Bottleneck diagnoseBottleneck(const MemoryReport& report,
                              const std::optional<MeasuredTime>& measuredTime, int threadCount,
                              const std::stop_token& stopToken) {
    if (report.operationCount == 0)
        return {.description = "Nothing runs at these sizes."};
    SearchContext searchContext{report.variant, report.parameters, detectHostMachine(threadCount)};
    const TuningChoices defaultChoices;
    const CandidateBuilder candidate(searchContext, defaultChoices);
    return withBudget(diagnosisBudget, "finding the bottleneck", [&] {
        if (!candidate.isLegal())
            return Bottleneck{.description =
                                  "This schedule is not proved legal, so it has no speed to "
                                  "explain. The estimates still describe its execution order."};
        const BottleneckAnalyzer analyzer(report, measuredTime, candidate);
        Bottleneck bottleneck = analyzer.findBottleneck();
        addSuggestedStep(bottleneck, candidate, report, analyzer.getCeilings(), stopToken);
        for (const std::string& note : {describeOmittedStatements(*report.variant.kernel),
                                        describeBlasTiming(report.variant)})
            if (!note.empty())
                bottleneck.description.append(" ").append(note);
        return bottleneck;
    });
}

} // namespace lw
