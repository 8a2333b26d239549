#include "model/reports/roofline.h"

#include "model/support/text.h"

namespace lw {

double estimateFillBytes(const MemoryReport& report, std::size_t level) {
    const bool fitsInCache = report.caches.findFittingLevel(report.footprintBytes) <= level;
    const double misses =
        report.totalTraffic.misses[level] - (fitsInCache ? report.totalTraffic.coldMisses : 0);
    return misses < 1 ? 0 : misses * static_cast<double>(report.caches.lineBytes);
}

std::size_t findSlowestLevel(const std::vector<double>& trafficBytes, const Ceilings& ceilings) {
    std::size_t slowestLevel = 0;
    for (std::size_t level = 1; level < trafficBytes.size(); ++level)
        if (trafficBytes[level] / ceilings.bytesPerSecond[level] >
            trafficBytes[slowestLevel] / ceilings.bytesPerSecond[slowestLevel])
            slowestLevel = level;
    return slowestLevel;
}

RooflinePoint makeRooflinePoint(const MemoryReport& report, std::string label, double seconds,
                                int threadCount) {
    RooflinePoint point{std::move(label), false, threadCount, seconds, report.operationCount};
    for (std::size_t level = 0; level < report.caches.levels.size(); ++level)
        point.trafficBytes.push_back(estimateFillBytes(report, level));
    return point;
}

std::string formatThreadCount(int threadCount) {
    return std::to_string(threadCount) + (threadCount == 1 ? " thread" : " threads");
}

std::string formatCeilings(const Ceilings& ceilings, const CacheHierarchy& caches) {
    std::string text = formatWithSiPrefix(ceilings.operationsPerSecond, "op/s") + " in " +
                       std::string(getCTypeName(ceilings.type));
    for (std::size_t level = 0; const double bandwidth : ceilings.bytesPerSecond)
        text += ", " + caches.getLevelName(++level) + ' ' + formatWithSiPrefix(bandwidth, "B/s");
    return text;
}

std::string formatThroughput(const RooflinePoint& point) {
    return formatWithSiPrefix(point.operationCount / point.seconds, "op/s") + " on " +
           formatThreadCount(point.threadCount);
}

} // namespace lw
