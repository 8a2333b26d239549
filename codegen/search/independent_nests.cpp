#include "codegen/search/independent_nests.h"

#include <algorithm>

namespace lw {

std::optional<std::size_t> findProducedTemporary(const Variant& variant,
                                                 std::size_t statementIndex) {
    const std::vector<ScheduledStatement>& scheduledStatements =
        variant.schedule.scheduledStatements;
    const std::size_t depth = scheduledStatements[statementIndex].loopDimensions.size();
    if (statementIndex + 1 == scheduledStatements.size() ||
        scheduledStatements[statementIndex + 1].loopDimensions.size() != depth ||
        scheduledStatements[statementIndex + 1].sharedDepth == depth)
        return std::nullopt;
    const Kernel& kernel = *variant.kernel;
    const std::vector<Access>& accesses =
        kernel.statements[scheduledStatements[statementIndex].statement].accesses;
    const auto write = std::ranges::find(accesses, AccessKind::Write, &Access::kind);
    if (write == accesses.end() || kernel.arrays[write->array].storage != Storage::Scratch ||
        std::ranges::count(accesses, write->array, &Access::array) > 1)
        return std::nullopt;
    const auto writesArray = [&](const ScheduledStatement& otherStatement) {
        return std::ranges::any_of(
            kernel.statements[otherStatement.statement].accesses, [&](const Access& access) {
                return access.array == write->array && access.kind == AccessKind::Write;
            });
    };
    return std::ranges::count_if(scheduledStatements, writesArray) == 1
               ? std::optional(write->array)
               : std::nullopt;
}

std::vector<ScheduleNode> findIndependentNests(const Variant& variant,
                                               const std::set<std::size_t>& excludedStatements) {
    const Schedule& schedule = variant.schedule;
    std::vector<ScheduleNode> nests;
    for (const ScheduleNode node : getTopLevelNodes(schedule)) {
        const std::set<std::size_t> nodeStatements = getStatements(schedule, node);
        if (std::ranges::any_of(nodeStatements, [&](std::size_t statement) {
                return excludedStatements.contains(statement);
            }))
            continue;
        const auto connectedNest = std::ranges::find_if(nests, [&](ScheduleNode nest) {
            return (nest.end == node.begin && findProducedTemporary(variant, nest.end - 1)) ||
                   std::ranges::any_of(getStatements(schedule, nest), [&](std::size_t statement) {
                       return nodeStatements.contains(statement);
                   });
        });
        const std::size_t firstIndex =
            connectedNest == nests.end() ? node.begin : connectedNest->begin;
        nests.erase(connectedNest, nests.end());
        if (isLoop(schedule, node) || firstIndex < node.begin)
            nests.push_back({firstIndex, node.end, 0});
    }
    return nests;
}

} // namespace lw
