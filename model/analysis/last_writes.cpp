#include "model/analysis/last_writes.h"

#include "model/kernel/schedule_export.h"
#include "model/polyhedral/string_interning.h"
#include "model/polyhedral/thread_cache.h"

#include <isl/flow.h>

#include <memory>
#include <ranges>

namespace lw {
namespace {

struct AccessOwner {
    const Schedule* nest;
    std::size_t scheduledStatement;
};

/// isl's level-before callback: twice the number of shared loops, plus one if `first` textually
/// precedes `second`.
int computeLevelBefore(void* first, void* second) {
    const auto& [nest, firstIndex] = *static_cast<const AccessOwner*>(first);
    const std::size_t secondIndex = static_cast<const AccessOwner*>(second)->scheduledStatement;
    return static_cast<int>(2 * getCommonDepth(*nest, firstIndex, secondIndex)) +
           (firstIndex < secondIndex ? 1 : 0);
}

using OwnedMap = std::unique_ptr<isl_map, decltype(&isl_map_free)>;
using FlowDependences = std::vector<std::pair<std::size_t, OwnedMap>>;

isl_stat recordFlowDependence(isl_map* pairs, int /*isCertain*/, void* writer,
                              void* flowDependences) {
    static_cast<FlowDependences*>(flowDependences)
        ->emplace_back(static_cast<const AccessOwner*>(writer)->scheduledStatement,
                       OwnedMap(pairs, isl_map_free));
    return isl_stat_ok;
}

} // namespace

LastWriteAnalysis::LastWriteAnalysis(const Schedule& nest, const RelationsByStatement& writes)
    : nest_(nest) {
    for (const ScheduledStatement& scheduledStatement : nest.scheduledStatements) {
        const isl::map inductionVariables =
            getInductionVariables(scheduledStatement, scheduledStatement.loopDimensions.size())
                .as_map();
        executionMaps_.push_back(
            callIsl(isl_map_range_map,
                    inductionVariables.intersect_domain(*scheduledStatement.instances).reverse()));
    }
    for (const ScheduleNode node : getTopLevelNodes(nest)) {
        TopLevelNest topLevelNest{node};
        for (std::size_t scheduledStatement = node.begin; scheduledStatement < node.end;
             ++scheduledStatement) {
            topLevelNest.cacheKey +=
                std::to_string(nest.scheduledStatements[scheduledStatement].sharedDepth) + ' ';
            if (const auto it = writes.find(scheduledStatement); it != writes.end())
                topLevelNest.cacheKey +=
                    formatIslObject(topLevelNest.writes[scheduledStatement] =
                                        executionMaps_[scheduledStatement].apply_range(it->second));
        }
        topLevelNest.cacheKey = internString(topLevelNest.cacheKey);
        if (!topLevelNest.writes.empty())
            topLevelNests_.push_back(std::move(topLevelNest));
    }
}

LastWriteAnalysis::RelationsByStatement
LastWriteAnalysis::findReachingWrites(std::size_t scheduledStatement,
                                      const isl::map& accessRelation) const {
    // Large kernels repeat the same query for many arrays.
    thread_local ThreadCache<FlowResult> cache(2'000);
    RelationsByStatement reachingWrites;
    InternedAccess unresolvedAccess =
        internAccess(executionMaps_[scheduledStatement].apply_range(accessRelation));
    // A nest's writes kill those of earlier nests, so the search usually ends early.
    for (const TopLevelNest& topLevelNest : topLevelNests_ | std::views::reverse) {
        if (scheduledStatement < topLevelNest.node.begin || unresolvedAccess.relationId.empty())
            continue;
        const std::size_t relativeIndex =
            std::min(scheduledStatement, topLevelNest.node.end) - topLevelNest.node.begin;
        const FlowResult flowResult =
            cache.getOrCompute(topLevelNest.cacheKey + '?' + std::to_string(relativeIndex) +
                                   unresolvedAccess.relationId,
                               [&] {
                                   return computeFlow(topLevelNest, scheduledStatement,
                                                      unresolvedAccess.accessRelation);
                               });
        for (const auto& [writer, pairs] : flowResult.reachingWrites)
            reachingWrites.emplace(topLevelNest.node.begin + writer, pairs);
        unresolvedAccess = flowResult.unresolvedAccess;
    }
    return reachingWrites;
}

LastWriteAnalysis::InternedAccess LastWriteAnalysis::internAccess(const isl::map& accessRelation) {
    return {accessRelation,
            accessRelation.is_empty() ? "" : internString(formatIslObject(accessRelation))};
}

LastWriteAnalysis::FlowResult LastWriteAnalysis::computeFlow(const TopLevelNest& topLevelNest,
                                                             std::size_t scheduledStatement,
                                                             const isl::map& sinkAccess) const {
    std::vector<AccessOwner> owners{{&nest_, scheduledStatement}};
    owners.reserve(topLevelNest.writes.size() + 1); // isl keeps their addresses.
    isl_access_info* accessInfo =
        isl_access_info_alloc(sinkAccess.copy(), owners.data(), computeLevelBefore,
                              static_cast<int>(topLevelNest.writes.size()));
    for (const auto& [writer, writeRelation] : topLevelNest.writes)
        accessInfo = isl_access_info_add_source(accessInfo, writeRelation.copy(), 1,
                                                &owners.emplace_back(&nest_, writer));
    const std::unique_ptr<isl_flow, decltype(&isl_flow_free)> flow(
        isl_access_info_compute_flow(accessInfo), isl_flow_free);
    FlowDependences flowDependences;
    if (isl_flow_foreach(flow.get(), recordFlowDependence, &flowDependences) != isl_stat_ok)
        isl::exception::throw_last_error(getIslContext());
    FlowResult flowResult{.unresolvedAccess =
                              internAccess(isl::manage(isl_flow_get_no_source(flow.get(), 1)))};
    for (auto& [writer, pairs] : flowDependences)
        flowResult.reachingWrites.emplace(writer - topLevelNest.node.begin,
                                          isl::manage(isl_map_factor_range(pairs.release())));
    return flowResult;
}

} // namespace lw
