#include "tests/support/cache_simulation.h"

#include "model/kernel/lanes.h"
#include "model/kernel/schedule_export.h"

#include <algorithm>

namespace lw::test {
namespace {

struct SimulatedAccess {
    std::vector<long> timestamp;
    bool isWrite = false;
    std::size_t array = 0;
    long address = 0;
    auto operator<=>(const SimulatedAccess&) const = default;
};

std::vector<SimulatedAccess> buildAddressTrace(const Variant& variant,
                                               const ParameterValues& parameters) {
    constexpr long pageSize = 4096;
    const Kernel& kernel = *variant.kernel;
    const std::vector<ArrayShape> shapes = computeArrayShapes(kernel, parameters);
    std::vector<long> baseAddresses{0};
    for (std::size_t array = 0; array < shapes.size(); ++array) {
        auto byteCount = static_cast<long>(getByteSize(kernel.arrays[array].type));
        for (const long extent : shapes[array].extents)
            byteCount *= extent;
        baseAddresses.push_back(baseAddresses.back() +
                                (byteCount + pageSize - 1) / pageSize * pageSize);
    }
    const Schedule schedule = expandLanes(variant.schedule);
    const std::vector<isl::multi_aff> times = computeTimeVectors(schedule);
    std::vector<SimulatedAccess> trace;
    for (std::size_t index = 0; index < times.size(); ++index) {
        const ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        const isl::map scheduleMap =
            times[index].as_map().intersect_domain(*scheduledStatement.instances);
        const long iteratorCount = scheduleMap.domain_tuple_dim();
        const long subscriptStart = iteratorCount + scheduleMap.range_tuple_dim();
        for (const Access& access : kernel.statements[scheduledStatement.statement].accesses) {
            const ArrayShape& shape = shapes[access.array];
            const auto elementSize =
                static_cast<long>(getByteSize(kernel.arrays[access.array].type));
            const isl::set accessPoints =
                scheduleMap.range_product(*access.accessRelation).wrap().flatten();
            forEachPoint(
                fixParameters(accessPoints, kernel, parameters),
                [&](const std::vector<long>& point) {
                    long offset = 0;
                    for (std::size_t dimension = 0; dimension < shape.extents.size(); ++dimension)
                        offset = offset * shape.extents[dimension] +
                                 point[subscriptStart + dimension] - shape.lowerBounds[dimension];
                    trace.push_back(
                        {{point.begin() + iteratorCount, point.begin() + subscriptStart},
                         access.kind == AccessKind::Write,
                         access.array,
                         baseAddresses[access.array] + offset * elementSize});
                });
        }
    }
    std::ranges::sort(trace);
    return trace;
}

} // namespace

std::vector<Traffic> simulateCaches(const Variant& variant, const ParameterValues& parameters,
                                    const CacheHierarchy& caches) {
    std::vector<Traffic> trafficByArray(variant.kernel->arrays.size(), Traffic(caches));
    std::vector<long> lruStack; // The most recently used line comes first.
    for (const SimulatedAccess& access : buildAddressTrace(variant, parameters)) {
        Traffic& traffic = trafficByArray[access.array];
        const long line = access.address / caches.lineBytes;
        const auto stackPosition = std::ranges::find(lruStack, line);
        const bool isFirstAccess = stackPosition == lruStack.end();
        ++traffic.accessCount;
        if (isFirstAccess)
            ++traffic.coldMisses;
        else
            traffic.addReuses(static_cast<double>(stackPosition - lruStack.begin() + 1), 1);
        for (std::size_t level = 0; const CacheLevel cache : caches.levels) {
            const long setCount = cache.capacityBytes / caches.lineBytes / cache.associativity;
            const auto isInSameSet = [&](long otherLine) {
                return otherLine % setCount == line % setCount;
            };
            if (!isFirstAccess &&
                std::count_if(lruStack.begin(), stackPosition, isInSameSet) < cache.associativity)
                break;
            ++traffic.misses[level++];
        }
        if (isFirstAccess)
            lruStack.insert(lruStack.begin(), line);
        else
            std::rotate(lruStack.begin(), stackPosition, stackPosition + 1);
    }
    return trafficByArray;
}

} // namespace lw::test
