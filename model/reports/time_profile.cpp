#include "model/reports/time_profile.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace lw {
namespace {

/// Returns the fraction of each node of `nodes`, which is in program order, and of those inside it.
std::vector<double> computeInclusiveFractions(const TimeProfile& profile,
                                              const std::vector<ScheduleNode>& nodes) {
    std::vector<double> fractions = profile.selfFractions;
    for (std::size_t outer = 0; outer < nodes.size(); ++outer)
        for (std::size_t inner = outer + 1;
             inner < nodes.size() && nodes[inner].depth > nodes[outer].depth; ++inner)
            fractions[outer] += profile.selfFractions[inner];
    return fractions;
}

} // namespace

void normalizeFractions(TimeProfile& profile) {
    const double sum = std::reduce(profile.selfFractions.begin(), profile.selfFractions.end(),
                                   profile.setupFraction + profile.unattributedFraction);
    if (sum <= 0) {
        profile.unattributedFraction = 1;
        return;
    }
    for (double& fraction : profile.selfFractions)
        fraction /= sum;
    profile.setupFraction /= sum;
    profile.unattributedFraction /= sum;
}

TimeEstimate estimateTime(const TimeProfile& profile, double fraction) {
    // Wilson's interval for a binomial proportion, at two standard deviations.
    constexpr double zSquared = 4;
    const double count = std::max(1.0, static_cast<double>(profile.sampleCount));
    const double center = (fraction * count + zSquared / 2) / (count + zSquared);
    const double radius =
        std::sqrt(zSquared * (std::max(0.0, fraction * (1 - fraction)) * count + zSquared / 4)) /
        (count + zSquared);
    const double spreadFactor = 1 + std::max(profile.relativeSpread, 0.01);
    return {fraction, fraction * profile.totalSeconds,
            std::max(0.0, center - radius) * profile.totalSeconds / spreadFactor,
            (center + radius) * profile.totalSeconds * spreadFactor,
            center + radius < 2 * fraction};
}

std::vector<double> computeStatementFractions(const TimeProfile& profile, const Variant& variant) {
    const std::vector<ScheduledStatement>& scheduledStatements =
        variant.schedule.scheduledStatements;
    const std::vector<ScheduleNode> nodes = getScheduleNodes(variant.schedule);
    std::vector<double> scheduledFractions(scheduledStatements.size());
    for (std::size_t index = nodes.size(); index-- > 0;) { // Inner nodes come first.
        const std::span inner =
            std::span(scheduledFractions)
                .subspan(nodes[index].begin, nodes[index].end - nodes[index].begin);
        const double innerSum = std::reduce(inner.begin(), inner.end());
        for (double& fraction : inner)
            fraction +=
                profile.selfFractions[index] *
                (innerSum > 0 ? fraction / innerSum : 1 / static_cast<double>(inner.size()));
    }
    std::vector<double> fractions(variant.kernel->statements.size());
    for (std::size_t index = 0; index < scheduledStatements.size(); ++index)
        fractions[scheduledStatements[index].statement] += scheduledFractions[index];
    return fractions;
}

std::vector<NodeTime> computeNodeTimes(const Variant& variant, const TimeProfile& currentProfile,
                                       const TimeProfile& originalProfile) {
    const Schedule& schedule = variant.schedule;
    const Variant originalVariant = makeBaselineVariant(getSourceKernel(variant.kernel));
    const std::vector<ScheduleNode> nodes = getScheduleNodes(schedule);
    const std::vector<double> currentFractions = computeInclusiveFractions(currentProfile, nodes);
    const std::vector<double> statementFractions =
        computeStatementFractions(originalProfile, originalVariant);
    // In the original schedule, the rows need no matching, and a loop keeps its own time.
    const std::vector<double> originalFractions =
        schedule == originalVariant.schedule ? computeInclusiveFractions(originalProfile, nodes)
                                             : std::vector<double>();
    std::vector<std::size_t> partCounts(variant.kernel->statements.size());
    for (const ScheduledStatement& scheduledStatement : schedule.scheduledStatements)
        ++partCounts[scheduledStatement.statement];

    std::vector<NodeTime> times(nodes.size());
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        times[index].current = estimateTime(currentProfile, currentFractions[index]);
        double fraction = 0;
        std::size_t partCount = 0;
        for (const std::size_t statement : getStatements(schedule, nodes[index])) {
            fraction += statementFractions[statement];
            partCount += partCounts[statement];
        }
        if (!originalFractions.empty())
            times[index].original = estimateTime(originalProfile, originalFractions[index]);
        else if (partCount == nodes[index].end - nodes[index].begin)
            times[index].original = estimateTime(originalProfile, fraction);
    }
    return times;
}

} // namespace lw
