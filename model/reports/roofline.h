// The roofline model: the host's performance ceilings, and measured variants relative to them.
#pragma once

#include "model/reports/report.h"

namespace lw {

/// Measured with `threadCount` threads.
struct Ceilings {
    int threadCount = 1;
    ScalarType type = ScalarType::Double;
    double operationsPerSecond = 0;
    /// For each cache level: the read bandwidth of the next level, which serves its misses.
    std::vector<double> bytesPerSecond;
};

struct RooflinePoint {
    std::string label;
    bool isCurrent = false;
    int threadCount = 1;
    double seconds = 0;
    double operationCount = 0;
    std::vector<double> trafficBytes; ///< For each cache level, from estimateFillBytes.
};

struct Roofline {
    CacheHierarchy caches;
    std::vector<Ceilings> ceilings; ///< For one thread, and for more if some variant uses more.
    std::vector<RooflinePoint> points;
    bool usesSyntheticBodies = false;
    std::string omittedStatements; ///< The labels of those that the points leave out.
};

/// Estimates the bytes that a timed run loads into cache `level`. Timed runs repeat, so data that
/// fits is already cached.
double estimateFillBytes(const MemoryReport& report, std::size_t level);

/// Returns the cache level whose misses take longest to serve.
std::size_t findSlowestLevel(const std::vector<double>& trafficBytes, const Ceilings& ceilings);

RooflinePoint makeRooflinePoint(const MemoryReport& report, std::string label, double seconds,
                                int threadCount);

/// Such as "2 threads".
std::string formatThreadCount(int threadCount);

/// Such as "98 Gop/s in float, L2 101 GB/s, memory 21 GB/s".
std::string formatCeilings(const Ceilings& ceilings, const CacheHierarchy& caches);

/// Such as "35 Gop/s on 1 thread".
std::string formatThroughput(const RooflinePoint& point);

} // namespace lw
