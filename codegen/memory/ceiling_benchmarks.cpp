#include "codegen/memory/ceiling_benchmarks.h"

#include "codegen/search/machine.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

/// Enough independent multiply-adds to hide their latency, and few enough for 16 registers.
constexpr long accumulatorCount = 12;
constexpr long loadsPerIteration = 8;

/// Each thread runs `body` on its own `vectorCount` vectors of the array.
RunRequest makeMicrobenchmark(ScalarType type, long vectorBytes, int threadCount, long vectorCount,
                              long repeatCount, const std::string& body) {
    const std::string source =
        fmt::format(R"(
typedef {0} Vector __attribute__((vector_size({1})));
void {2}(const long* sizes, void** arrays) {{
#pragma omp parallel for schedule(static)
    for (long thread = 0; thread < sizes[0]; thread++) {{
#pragma clang fp contract(on)
        const long count = sizes[1], repeats = sizes[2];
        const Vector* in = (const Vector*)arrays[0] + thread * count;
        Vector sums[{3}];
        for (int k = 0; k < {3}; k++) sums[k] = in[k];
        {4}
        for (int k = 1; k < {3}; k++) sums[0] += sums[k];
        ((Vector*)arrays[1])[thread] = sums[0];
    }}
}})",
                    getCTypeName(type), vectorBytes, workerEntryName, accumulatorCount, body);
    const long laneCount = vectorBytes / static_cast<long>(getByteSize(type));
    return {.source = source,
            .sizes = {threadCount, vectorCount, repeatCount},
            .arrays = {{type, {threadCount * vectorCount * laneCount}},
                       {type, {threadCount * laneCount}}},
            .threadCount = threadCount,
            .isProbe = true};
}

/// Returns how many bytes each thread must read to miss cache `level` and hit the next level, if
/// there is one.
long chooseWorkingSetBytes(const CacheHierarchy& caches, std::size_t level, int threadCount) {
    const long capacityBytes = caches.levels[level].capacityBytes;
    if (level + 1 == caches.levels.size())
        return std::clamp(6 * capacityBytes, 64L << 20, 1L << 30) / threadCount;
    const bool isNextLevelShared = level + 2 == caches.levels.size();
    return std::max(2 * capacityBytes,
                    std::min(4 * capacityBytes, caches.levels[level + 1].capacityBytes / 2 /
                                                    (isNextLevelShared ? threadCount : 1)));
}

} // namespace

Ceilings measureCeilings(Measurer& measurer, const CacheHierarchy& caches, ScalarType type,
                         int threadCount, const std::stop_token& stopToken) {
    const long vectorBytes = detectHostMachine(threadCount).vectorBytes;
    Ceilings ceilings{threadCount, type, 0, std::vector<double>(caches.levels.size())};
    // The largest working set comes first, so that the worker does not retain its array afterwards.
    for (std::size_t level = caches.levels.size(); level-- > 0;) {
        constexpr long bytesPerRun = 128 << 20;
        const long vectorCount = chooseWorkingSetBytes(caches, level, threadCount) / vectorBytes /
                                 loadsPerIteration * loadsPerIteration;
        const long repeatCount = std::max(1L, bytesPerRun / (vectorCount * vectorBytes));
        // Several streams at once, as a kernel has, keep more misses in flight than one.
        const std::string bandwidthLoop = fmt::format(R"(
        for (long repeat = 0; repeat < repeats; repeat++) {{
            __asm__ volatile("" ::: "memory");
            for (long i = 0; i < count / 4; i += {0} / 4)
                for (int k = 0; k < {0}; k++) sums[k] += in[k / 2 * (count / 4) + i + k % 2];
        }})",
                                                      loadsPerIteration);
        ceilings.bytesPerSecond[level] =
            static_cast<double>(threadCount * vectorCount * vectorBytes * repeatCount) /
            measurer.measureMinSeconds(makeMicrobenchmark(ScalarType::UInt32, vectorBytes,
                                                          threadCount, vectorCount, repeatCount,
                                                          bandwidthLoop),
                                       stopToken);
    }

    // C promotes narrower integers to int, and only unsigned overflow is defined.
    const ScalarType promotedType =
        getByteSize(type) == 8 ? ScalarType::UInt64 : ScalarType::UInt32;
    const ScalarType arithmeticType = isFloating(type) ? type : promotedType;
    constexpr long repeatCount = 1'000'000;
    const std::string arithmeticLoop = fmt::format(R"(
        const Vector factor = in[0] / 2, term = in[1];
        for (long repeat = 0; repeat < repeats; repeat++)
            for (int k = 0; k < {}; k++) sums[k] = sums[k] * factor + term;)",
                                                   accumulatorCount);
    const long laneCount = vectorBytes / static_cast<long>(getByteSize(arithmeticType));
    ceilings.operationsPerSecond =
        static_cast<double>(2 * accumulatorCount * laneCount * repeatCount * threadCount) /
        measurer.measureMinSeconds(makeMicrobenchmark(arithmeticType, vectorBytes, threadCount,
                                                      accumulatorCount, repeatCount,
                                                      arithmeticLoop),
                                   stopToken);
    return ceilings;
}

} // namespace lw
