#include "app/cli/memory_summary.h"

#include "app/cli/run.h"
#include "codegen/memory/diagnosis.h"
#include "codegen/memory/memory_report.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/steps/step.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace lw {
namespace {

/// Keys `values` by the name of each cache level or, if `levelOffset` is 1, of the next level.
Json cacheLevelValuesToJson(const CacheHierarchy& caches, const std::vector<double>& values,
                            std::size_t levelOffset = 0) {
    Json json = Json::object();
    for (std::size_t level = 0; level < values.size(); ++level)
        json[caches.getLevelName(level + levelOffset)] = std::round(values[level]);
    return json;
}

Json trafficToJson(const Traffic& traffic, const CacheHierarchy& caches) {
    Json histogram = Json::array();
    for (std::size_t bucket = 0; bucket < traffic.reuseHistogram.size(); ++bucket)
        if (traffic.reuseHistogram[bucket] >= 0.5)
            histogram.push_back(
                {{"from_bytes", std::ldexp(caches.lineBytes, static_cast<int>(bucket))},
                 {"accesses", std::round(traffic.reuseHistogram[bucket])}});
    return {{"accesses", std::round(traffic.accessCount)},
            {"first_touches", std::round(traffic.coldMisses)},
            {"estimated_misses", cacheLevelValuesToJson(caches, traffic.misses)},
            {"reuse_distances", histogram}};
}

Json memoryReportToJson(const MemoryReport& report) {
    const CacheHierarchy& caches = report.caches;
    Json json{{"operations", std::round(report.operationCount)},
              {"total", trafficToJson(report.totalTraffic, caches)},
              {"arrays", Json::array()},
              {"loops", Json::array()},
              {"strides", Json::array()},
              {"inner_loop", nullptr}};
    if (const std::optional<InstructionMix>& mix = report.innerLoop)
        json["inner_loop"] = {{"name", mix->loopName},
                              {"loads", mix->loadCount},
                              {"stores", mix->storeCount},
                              {"operations", mix->operationCount}};
    for (const ArrayTraffic& array : report.arrays) {
        json["arrays"].push_back({{"name", array.label}, {"indirect", array.isIndirect}});
        json["arrays"].back().update(trafficToJson(array.traffic, caches));
    }
    for (const WorkingSet& workingSet : report.workingSets)
        json["loops"].push_back(
            {{"reference", formatLoopReference(report.variant, workingSet.loop)},
             {"iterations", workingSet.iterationCount},
             {"bytes", std::round(workingSet.bytes)},
             {"bytes_per_iteration", std::round(workingSet.bytesPerIteration)},
             {"fits", caches.getLevelName(caches.findFittingLevel(workingSet.bytes))}});
    for (const AccessStride& stride : report.strides)
        json["strides"].push_back(
            {{"statement", formatStatementReference(report.variant, stride.scheduledIndex)},
             {"access", stride.text},
             {"bytes",
              stride.kind == AccessStride::Kind::Regular ? Json(stride.strideBytes) : Json()},
             {"pattern", formatStride(stride)}});
    return json;
}

Json rooflineToJson(const Roofline& roofline) {
    Json json{{"roofs", Json::array()}, {"variants", Json::array()}};
    for (const Ceilings& ceilings : roofline.ceilings)
        json["roofs"].push_back(
            {{"threads", ceilings.threadCount},
             {"type", getCTypeName(ceilings.type)},
             {"operations_per_second", ceilings.operationsPerSecond},
             {"bytes_per_second",
              cacheLevelValuesToJson(roofline.caches, ceilings.bytesPerSecond, 1)}});
    for (const RooflinePoint& point : roofline.points)
        json["variants"].push_back(
            {{"name", point.label},
             {"threads", point.threadCount},
             {"seconds", point.seconds},
             {"operations", std::round(point.operationCount)},
             {"estimated_bytes", cacheLevelValuesToJson(roofline.caches, point.trafficBytes, 1)}});
    return json;
}

Json suggestionTimingToJson(const SuggestionTiming& timing) {
    constexpr std::array statusNames{"untimed",      "pending", "faster",
                                     "within_noise", "slower",  "failed"};
    return {{"status", statusNames[std::to_underlying(timing.status)]},
            {"speedup", timing.speedup > 0 ? Json(timing.speedup) : Json()}};
}

std::string formatMissTable(const MemoryReport& report) {
    std::string text = fmt::format("  {:16}{:>10}", "", "accesses");
    for (std::size_t level = 0; level < report.caches.levels.size(); ++level)
        text += fmt::format("{:>10}", report.caches.getLevelName(level));
    for (const ArrayTraffic& array : report.arrays) {
        text += fmt::format("\n  {:16}{:>10}", array.label, formatCount(array.traffic.accessCount));
        for (const double missCount : array.traffic.misses)
            text += fmt::format("{:>10}", formatCount(missCount));
    }
    return text + '\n';
}

} // namespace

MemoryAnalysisSummary computeMemorySummary(const Invocation& invocation) {
    return analyzeMemory(invocation.getVariant(), makeRunOptions(invocation),
                         invocation.options.measuresRoofline, printNote);
}

Json memorySummaryToJson(const MemoryAnalysisSummary& summary) {
    const CacheHierarchy& caches = summary.currentReport.caches;
    const Bottleneck& bottleneck = summary.bottleneck;
    Json json{{"line_bytes", caches.lineBytes},
              {"caches", Json::array()},
              {"bodies",
               usesSyntheticBodies(*summary.currentReport.variant.kernel) ? "stand-in" : "real"},
              {"bottleneck", bottleneck.description},
              {"step", bottleneck.suggestedStep.empty() ? Json() : Json(bottleneck.suggestedStep)},
              {"step_timing", bottleneck.suggestedStep.empty()
                                  ? Json()
                                  : suggestionTimingToJson(bottleneck.timing)},
              {"current", memoryReportToJson(summary.currentReport)},
              {"original", memoryReportToJson(summary.originalReport ? *summary.originalReport
                                                                     : summary.currentReport)},
              {"roofline",
               summary.roofline.ceilings.empty() ? Json() : rooflineToJson(summary.roofline)}};
    json.update(untimedPartsToJson(summary.currentReport.variant));
    for (std::size_t level = 0; const CacheLevel cache : caches.levels)
        json["caches"].push_back({{"name", caches.getLevelName(level++)},
                                  {"bytes", cache.capacityBytes},
                                  {"ways", cache.associativity}});
    return json;
}

std::string formatMemorySummary(const MemoryAnalysisSummary& summary) {
    const MemoryReport& report = summary.currentReport;
    const CacheHierarchy& caches = report.caches;
    std::string text = "\nWorking sets\n";
    for (const WorkingSet& workingSet : report.workingSets)
        text += fmt::format("  {:24}{:>10}  in {}\n",
                            std::string(2 * workingSet.loop.depth, ' ') + workingSet.name,
                            formatBytes(workingSet.bytes),
                            caches.getLevelName(caches.findFittingLevel(workingSet.bytes)));
    text += "\nStrides\n";
    for (const AccessStride& stride : report.strides)
        text += fmt::format("  {}  {}: {}\n",
                            formatStatementReference(report.variant, stride.scheduledIndex),
                            stride.text, formatStride(stride));
    text += "\nEstimated misses\n" + formatMissTable(report);
    if (summary.originalReport)
        text += "\nEstimated misses of the original\n" + formatMissTable(*summary.originalReport);
    if (!summary.roofline.ceilings.empty())
        text += "\nRoofline\n";
    for (const Ceilings& ceilings : summary.roofline.ceilings)
        text += fmt::format("  {}: {}\n", formatThreadCount(ceilings.threadCount),
                            formatCeilings(ceilings, caches));
    for (const RooflinePoint& point : summary.roofline.points)
        text += fmt::format("  {}: {}\n", point.label, formatThroughput(point));
    text += '\n' + summary.bottleneck.description + '\n';
    if (!summary.bottleneck.suggestedStep.empty())
        text += describeSuggestion(summary.bottleneck) + '\n';
    return text;
}

} // namespace lw
