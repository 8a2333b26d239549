#include "codegen/memory/working_set.h"

#include <algorithm>

namespace lw {

WorkingSet estimateWorkingSet(const AccessNest& nest, ScheduleNode loop) {
    const auto accesses = nest.getAccesses(loop);
    if (accesses.empty())
        return {};
    const PointEnumerator& enumerator =
        std::ranges::max_element(accesses, {}, [](const AccessNest::Access& access) {
            return access.accessFootprint->getEnumerator().getPointCount();
        })->accessFootprint->getEnumerator();
    const auto computeFootprintBytes = [&](const IterationRange& iterationRange) {
        OperationCount operationCount = 0;
        return nest.countCacheLines(nest.computeFootprint({&iterationRange, 1}, operationCount),
                                    operationCount) *
               static_cast<double>(nest.getLineBytes());
    };
    const int sampleCount = loop.depth == 0 ? 1 : 16;
    WorkingSet largestWorkingSet;
    QuasiRandomSequence sequence(0);
    for (int sampleIndex = 0; sampleIndex < sampleCount; ++sampleIndex, sequence.advance()) {
        IterationRange iterationRange{loop, nest.makeZeroPoint()};
        if (enumerator.samplePoint(sequence, loop.depth + 1, iterationRange.inductionValues) == 0)
            continue;
        const double bytes = computeFootprintBytes(iterationRange);
        if (bytes <= largestWorkingSet.bytes)
            continue;
        const StridedRange values =
            enumerator.getValueRange(loop.depth, iterationRange.inductionValues);
        iterationRange.valueRange = {values.getAtFraction(0.5), values.getAtFraction(0.5)};
        largestWorkingSet = {.iterationCount = values.getCount(),
                             .bytes = bytes,
                             .bytesPerIteration = computeFootprintBytes(iterationRange)};
    }
    return largestWorkingSet;
}

} // namespace lw
