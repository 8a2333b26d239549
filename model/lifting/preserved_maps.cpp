#include "model/lifting/preserved_maps.h"

#include "model/analysis/loop_traits.h"
#include "model/polyhedral/isl_tools.h"
#include "model/support/errors.h"

#include <algorithm>

namespace lw {
namespace {

std::optional<PreservedMap> matchSourceMap(const Variant& variant, ScheduleNode loop,
                                           const SourceMapTable& maps) {
    std::optional<PreservedMap> preservedMap;
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
        const Statement& statement = variant.kernel->statements[scheduledStatement.statement];
        const isl::aff time = *scheduledStatement.loopDimensions[loop.depth].scheduleFunction;
        for (unsigned iterator = 0; iterator < statement.iterators.size(); ++iterator) {
            if (!isTrue(isl_aff_involves_dims(time.get(), isl_dim_in, iterator, 1)))
                continue;
            const auto map = iterator < statement.iteratorSourceLocations.size()
                                 ? maps.find(statement.iteratorSourceLocations[iterator])
                                 : maps.end();
            if (map == maps.end())
                return std::nullopt;
            preservedMap = {loop, map->first,
                            map->second || (preservedMap && preservedMap->usesThreads)};
        }
    }
    return preservedMap;
}

} // namespace

std::string findSourceMap(const Variant& variant, ScheduleNode loop, const SourceMapTable& maps) {
    return matchSourceMap(variant, loop, maps).value_or(PreservedMap()).sourceLocation;
}

std::vector<PreservedMap> findPreservedMaps(const Variant& variant, const SourceMapTable& maps) {
    std::vector<bool> isIndependent;
    try {
        if (!maps.empty() || usesThreads(variant.schedule))
            isIndependent = findParallelLoops(variant);
    } catch (const LimitExceeded&) {
        return {}; // Sequential loops are always correct.
    }
    const std::vector<ScheduleNode> loops = getLoops(variant.schedule);
    std::vector<ScheduleNode> threadedLoops;
    std::vector<PreservedMap> preservedMaps;
    for (std::size_t index = 0; index < isIndependent.size(); ++index)
        if (isIndependent[index] &&
            getLoopDimension(variant.schedule, loops[index]).annotations.isParallel) {
            threadedLoops.push_back(loops[index]);
            preservedMaps.push_back({loops[index], "", true});
            isIndependent[index] = false;
        }
    for (std::size_t index = 0; index < isIndependent.size(); ++index) {
        const ScheduleNode loop = loops[index];
        std::optional<PreservedMap> preservedMap =
            isIndependent[index] ? matchSourceMap(variant, loop, maps) : std::nullopt;
        if (!preservedMap)
            continue;
        preservedMap->usesThreads &=
            std::ranges::none_of(threadedLoops, [&](ScheduleNode threadedLoop) {
                return threadedLoop.contains(loop.begin) || loop.contains(threadedLoop.begin);
            });
        if (preservedMap->usesThreads)
            threadedLoops.push_back(loop);
        preservedMaps.push_back(std::move(*preservedMap));
    }
    return preservedMaps;
}

} // namespace lw
