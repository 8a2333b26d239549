#include "codegen/search/timing_probe.h"

#include "codegen/search/statement_loop_info.h"
#include "model/polyhedral/isl_tools.h"

#include <algorithm>
#include <cmath>

namespace lw {

TimingProbe::TimingProbe(const SearchTimer& timer, const Variant& startVariant,
                         std::set<std::size_t> statements, RunOptions options)
    : timer_(&timer), statements_(std::move(statements)), options_(std::move(options)) {
    constexpr double targetIterationCount = 1.5e8;
    constexpr double minTimeSteps = 48;
    const Kernel& kernel = *startVariant.kernel;
    const Schedule originalSchedule =
        extractNest(makeBaselineVariant(startVariant.kernel)).schedule;
    if (getTopLevelNodes(originalSchedule).size() != 1 ||
        originalSchedule.scheduledStatements.front().loopDimensions.empty())
        return;
    double iterationCount = 0;
    long timeStepCount = 0;
    for (const ScheduledStatement& scheduledStatement : originalSchedule.scheduledStatements) {
        const auto loopInfo = getStatementLoopInfo(kernel, scheduledStatement, options_.parameters);
        if (!loopInfo->isReductionLoop(0))
            return;
        iterationCount += loopInfo->estimateIterationCount();
        timeStepCount = std::max(timeStepCount, loopInfo->extents.front());
    }
    const double keptStepCount = std::ceil(std::max(
        minTimeSteps, static_cast<double>(timeStepCount) * targetIterationCount / iterationCount));
    if (2 * keptStepCount > static_cast<double>(timeStepCount))
        return;
    const ScheduledStatement& firstStatement = originalSchedule.scheduledStatements.front();
    const long firstTimeStep =
        toLong(fixParameters(
                   (*firstStatement.instances)
                       .apply((*firstStatement.loopDimensions.front().scheduleFunction).as_map()),
                   kernel, options_.parameters)
                   .dim_min_val(0));
    for (const ScheduledStatement& scheduledStatement : originalSchedule.scheduledStatements) {
        const isl::aff time = *scheduledStatement.loopDimensions.front().scheduleFunction;
        timePrefixes_[scheduledStatement.statement] = time.lt_set(makeConstantAff(
            (*scheduledStatement.instances).space(), firstTimeStep + std::lround(keptStepCount)));
    }
    // If the work per time step varies, as in a factorization, a prefix is not representative.
    double keptIterationCount = 0;
    for (const Variant nestVariant = extractNest(makeBaselineVariant(startVariant.kernel));
         const ScheduledStatement& scheduledStatement : nestVariant.schedule.scheduledStatements)
        keptIterationCount += getStatementLoopInfo(kernel, scheduledStatement, options_.parameters)
                                  ->estimateIterationCount();
    extrapolationFactor_ = static_cast<double>(timeStepCount) / keptStepCount;
    if (constexpr double maxRelativeError = 0.1;
        std::abs(extrapolationFactor_ * keptIterationCount / iterationCount - 1) > maxRelativeError)
        *this = withFullSize();
}

std::optional<double> TimingProbe::measureSeconds(const Variant& variant, double cutoffSeconds,
                                                  const std::stop_token& stopToken) const {
    const std::optional<double> seconds = timer_->probeRunTime(
        extractNest(variant), options_, cutoffSeconds / extrapolationFactor_, stopToken);
    return seconds ? std::optional(*seconds * extrapolationFactor_) : std::nullopt;
}

TimingProbe TimingProbe::withFullSize() const {
    TimingProbe fullProbe = *this;
    fullProbe.timePrefixes_.clear();
    fullProbe.extrapolationFactor_ = 1;
    return fullProbe;
}

Variant TimingProbe::extractNest(const Variant& variant) const {
    Variant nestVariant{variant.kernel};
    std::optional<std::size_t> previousIndex;
    for (std::size_t index = 0; index < variant.schedule.scheduledStatements.size(); ++index) {
        ScheduledStatement scheduledStatement = variant.schedule.scheduledStatements[index];
        if (!statements_.contains(scheduledStatement.statement))
            continue;
        if (const auto prefixEntry = timePrefixes_.find(scheduledStatement.statement);
            prefixEntry != timePrefixes_.end())
            scheduledStatement.instances =
                (*scheduledStatement.instances).intersect(*prefixEntry->second);
        scheduledStatement.sharedDepth =
            previousIndex ? getCommonDepth(variant.schedule, *previousIndex, index) : 0;
        nestVariant.schedule.scheduledStatements.push_back(std::move(scheduledStatement));
        previousIndex = index;
    }
    return nestVariant;
}

} // namespace lw
