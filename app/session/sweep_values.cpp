#include "app/session/sweep_values.h"

#include "codegen/search/statement_loop_info.h"
#include "model/polyhedral/isl_context.h"
#include "model/steps/references.h"
#include "model/steps/tile.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace lw {

long computeTiledTripCount(const Variant& variant, const Step& tilingStep, std::size_t sizeIndex,
                           const ParameterValues& parameters) {
    const auto loopNames = getTileSizes(tilingStep) | std::views::transform(&LoopSize::loop) |
                           std::ranges::to<std::vector<std::string>>();
    return withBudget(analysisBudget, "counting a loop's iterations", [&] {
        const LoopChain chain = resolveLoopChain(variant, loopNames);
        const ScheduleNode loop =
            getEnclosingLoop(variant.schedule, chain.scheduledStatement, chain.depths[sizeIndex]);
        long tripCount = 1;
        for (std::size_t index = loop.begin; index < loop.end; ++index)
            tripCount = std::max(tripCount,
                                 getStatementLoopInfo(*variant.kernel,
                                                      variant.schedule.scheduledStatements[index],
                                                      parameters)
                                     ->extents[loop.depth]);
        return tripCount;
    });
}

std::vector<long> proposeSweepValues(long currentSize, long tripCount) {
    constexpr std::size_t maxValueCount = 6;
    const long maxSize = std::max(tripCount, 2L);
    std::vector<long> values;
    // Doubling and halving keep the size a multiple of a vector width or a register tile.
    long size = currentSize > maxSize ? 2 : std::max(currentSize, 2L);
    while (size % 2 == 0 && size > 2)
        size /= 2;
    for (long powerOfTwo = 2; powerOfTwo <= size / 2 + size / 4; powerOfTwo *= 2)
        values.push_back(powerOfTwo);
    for (values.push_back(size); size <= maxSize / 2; values.push_back(size))
        size *= 2;
    // Among equally distant sizes, the larger one has less loop overhead.
    const double centerSize = 1.01 * static_cast<double>(std::clamp(currentSize, 2L, maxSize));
    std::ranges::sort(values, {}, [&](long value) {
        return std::abs(std::log(static_cast<double>(value) / centerSize));
    });
    values.resize(std::min(values.size(), maxValueCount));
    std::ranges::sort(values);
    return values;
}

} // namespace lw
