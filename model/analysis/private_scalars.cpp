#include "model/analysis/private_scalars.h"

#include "model/kernel/schedule_export.h"

#include <algorithm>

namespace lw {
namespace {

std::optional<ScheduleNode> findPrivateScope(const Variant& variant, std::size_t array) {
    const Schedule& schedule = variant.schedule;
    std::vector<std::pair<std::size_t, isl::map>>
        uses; // A scheduled statement, and iteration -> element.
    for (std::size_t index = 0; index < schedule.scheduledStatements.size(); ++index)
        for (const Access& access :
             variant.kernel->statements[schedule.scheduledStatements[index].statement].accesses)
            if (access.array == array)
                uses.emplace_back(
                    index, (*access.accessRelation)
                               .intersect_domain(*schedule.scheduledStatements[index].instances));
    if (uses.empty())
        return std::nullopt;
    const std::size_t firstUse = uses.front().first;
    for (std::size_t depth = 0; depth < getCommonDepth(schedule, firstUse, uses.back().first);
         ++depth) {
        // Unrolled copies share one block, and so could not each have their variable.
        if (schedule.scheduledStatements[firstUse].loopDimensions[depth].isUnrolled)
            return std::nullopt;
        isl::map inductionVariableToElement;
        for (const auto& [scheduledStatement, elements] : uses) {
            const isl::map useRelation = elements.apply_domain(
                getInductionVariables(schedule.scheduledStatements[scheduledStatement], depth + 1)
                    .as_map());
            inductionVariableToElement = inductionVariableToElement.is_null()
                                             ? useRelation
                                             : inductionVariableToElement.unite(useRelation);
        }
        if (inductionVariableToElement.is_bijective())
            return getEnclosingLoop(schedule, firstUse, depth);
    }
    return std::nullopt;
}

} // namespace

std::vector<std::optional<ScheduleNode>> findLocalScopes(const Variant& variant) {
    std::vector<std::optional<ScheduleNode>> scopes;
    for (const Array& array : variant.kernel->arrays)
        scopes.push_back(array.storage == Storage::Private
                             ? findPrivateScope(variant, scopes.size())
                             : std::nullopt);
    return scopes;
}

} // namespace lw
