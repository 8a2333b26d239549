// The estimated cache behaviour of a schedule. docs/memory.md defines each quantity.
#pragma once

#include "model/kernel/parameters.h"
#include "model/reports/cache_hierarchy.h"

namespace lw {

/// Estimates for one single-threaded run that starts with empty caches.
struct Traffic {
    double accessCount = 0;
    double coldMisses = 0; ///< First accesses to a line, which miss in every cache.
    /// Entry n counts the accesses with a reuse distance of 2^n to 2^(n+1) cache lines.
    std::vector<double> reuseHistogram;
    std::vector<double> misses; ///< For each cache.

    Traffic() = default;
    explicit Traffic(const CacheHierarchy& caches)
        : reuseHistogram(1), misses(caches.levels.size()) {}

    void addReuses(double reuseDistance, double count);
    void addTraffic(const Traffic& rhs, double scale = 1);
};

struct ArrayTraffic {
    std::string label; ///< Of one of the kernel's arrays, or of a packed copy.
    std::optional<std::size_t> array;
    bool isIndirect = false; ///< Some accesses to the array are modelled as random.
    Traffic traffic;
};

/// The largest working set among a few sampled executions of a loop.
struct WorkingSet {
    ScheduleNode loop;
    std::string name;
    long iterationCount = 0;
    double bytes = 0;             ///< Of the cache lines that the whole execution accesses.
    double bytesPerIteration = 0; ///< The same for its middle iteration.
};

/// The stride of an access in its innermost loop, or between SIMD lanes.
struct AccessStride {
    enum class Kind : std::uint8_t { Regular, Irregular, Indirect, InRegisters };

    std::size_t scheduledIndex = 0;
    std::size_t array = 0;
    std::string text; ///< Such as "B[k][j]".
    bool isRead = false;
    bool isWritten = false;
    Kind kind = Kind::Regular;
    long strideBytes = 0;
    long elementBytes = 0;
    bool isPacked = false;

    /// Whether each iteration accesses a different cache line.
    bool lacksSpatialLocality(const CacheHierarchy& caches) const;
};

/// Such as "contiguous" or "3 KiB apart".
std::string formatStride(const AccessStride& stride);

struct StatementCost {
    double iterationCount = 0;
    double operationCount = 0;
    std::vector<double> misses; ///< For each cache.
};

/// A loop with fewer iterations is treated as fully unrolled.
inline constexpr long shortLoopTripCount = 8;

/// The instructions in one iteration of a generated inner loop. A vector instruction counts as one,
/// and so does a fused multiply-add.
struct InstructionMix {
    std::string loopName; ///< As in the generated code.
    long loadCount = 0;
    long storeCount = 0;
    long operationCount = 0;

    /// Loads and stores for each operation. A loop that only copies counts as having one operation.
    double getAccessesPerOperation() const;
};

struct MemoryReport {
    Variant variant;
    ParameterValues parameters;
    CacheHierarchy caches;
    std::vector<ArrayTraffic> arrays; ///< Only the accessed ones.
    Traffic totalTraffic;
    double footprintBytes = 0; ///< Of all accessed cache lines.
    double operationCount = 0;
    ScalarType dominantType = ScalarType::Double; ///< The type of most operations.
    std::vector<WorkingSet> workingSets;          ///< In program order.
    std::vector<AccessStride> strides;
    std::vector<StatementCost> statementCosts;
    std::optional<InstructionMix> innerLoop; ///< Around the hottest statement.

    /// The index of the scheduled statement with the most operations.
    std::size_t findHottestStatement() const;
};

} // namespace lw
