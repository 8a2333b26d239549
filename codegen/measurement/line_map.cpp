#include "codegen/measurement/line_map.h"

#include "model/formats/common/source_outline.h"

#include <algorithm>
#include <map>

namespace lw {
namespace {

/// Returns the innermost node that has all statements of `lhs` and `rhs`.
std::optional<ScheduleNode> mergeRegions(const Schedule& schedule, ScheduleNode lhs,
                                         ScheduleNode rhs) {
    if (lhs.begin == rhs.begin && lhs.end == rhs.end)
        return lhs.depth > rhs.depth ? lhs : rhs;
    const std::size_t begin = std::min(lhs.begin, rhs.begin);
    const std::size_t depth = getCommonDepth(schedule, begin, std::max(lhs.end, rhs.end) - 1);
    return depth == 0 ? std::nullopt : std::optional(getEnclosingLoop(schedule, begin, depth - 1));
}

std::vector<std::string> listNodeSourceLocations(const Variant& variant, ScheduleNode node) {
    const Statement& statement =
        variant.kernel->statements[variant.schedule.scheduledStatements[node.begin].statement];
    if (!isLoop(variant.schedule, node))
        return statement.sourceLocations;
    const std::size_t iterator =
        std::ranges::find(statement.iterators, getLoopDimension(variant.schedule, node).name) -
        statement.iterators.begin();
    if (iterator >= statement.iteratorSourceLocations.size())
        return {};
    return {statement.iteratorSourceLocations[iterator]};
}

/// Returns the region of the lines between two that have one. Before a loop, they may hold its
/// OpenMP directive, to which the compiler assigns the barrier.
std::optional<ScheduleNode> findGapRegion(const Schedule& schedule,
                                          std::optional<ScheduleNode> previousRegion,
                                          std::optional<ScheduleNode> nextRegion) {
    if (!nextRegion || isLoop(schedule, *nextRegion))
        return nextRegion;
    return previousRegion ? mergeRegions(schedule, *previousRegion, *nextRegion) : std::nullopt;
}

std::optional<ScheduleNode> findSampleRegion(const LineSample& sample, const LineMap& lineMap) {
    for (const unsigned line : sample.lines)
        if (const std::size_t index = line - lineMap.firstLine;
            index < lineMap.regions.size() && lineMap.regions[index])
            return lineMap.regions[index];
    return std::nullopt;
}

} // namespace

LineMap mapSourceLines(const Variant& variant) {
    const Schedule& schedule = variant.schedule;
    std::map<long, std::optional<ScheduleNode>> regionsByLine;
    for (const ScheduleNode node : getScheduleNodes(schedule))
        for (const std::string& location : listNodeSourceLocations(variant, node)) {
            const LineRange range = getLineRange(location).value_or(LineRange{1, 0});
            for (long line = range.first; line <= range.last; ++line)
                if (auto& region = regionsByLine.try_emplace(line, node).first->second)
                    region = mergeRegions(schedule, *region, node);
        }
    LineMap lineMap{.isGeneratedCode = false};
    if (regionsByLine.empty())
        return lineMap;
    lineMap.firstLine = regionsByLine.begin()->first - 1;
    for (std::optional<ScheduleNode> previousRegion; const auto& [line, region] : regionsByLine) {
        lineMap.regions.resize(line - lineMap.firstLine,
                               findGapRegion(schedule, previousRegion, region));
        lineMap.regions.push_back(region);
        previousRegion = region;
    }
    return lineMap;
}

TimeProfile attributeSamples(const RunReport& report, const LineMap& lineMap,
                             const Schedule& schedule) {
    const std::vector<ScheduleNode> nodes = getScheduleNodes(schedule);
    TimeProfile profile{.selfFractions = std::vector<double>(nodes.size()),
                        .sampleCount = report.sampleCount};
    for (const LineSample& sample : report.lineSamples) {
        const std::optional<ScheduleNode> region = findSampleRegion(sample, lineMap);
        if (const auto it = std::ranges::find(nodes, region.value_or(ScheduleNode()));
            it != nodes.end())
            profile.selfFractions[it - nodes.begin()] += sample.seconds;
        else if (!region && !sample.lines.empty() && lineMap.isGeneratedCode &&
                 !report.hasFallenBack)
            profile.setupFraction += sample.seconds;
        else
            profile.unattributedFraction += sample.seconds;
    }
    normalizeFractions(profile);
    return profile;
}

} // namespace lw
