// Finds the shifts and skews that make all dependence distances in a loop non-negative.
#include "codegen/search/recipes.h"

#include "model/analysis/precedence.h"

#include <algorithm>

namespace lw {

std::optional<std::vector<long>> computeLegalShifts(const CandidateBuilder& builder,
                                                    ScheduleNode timeLoop, std::size_t depth,
                                                    long skew) {
    const std::vector<ScheduledStatement>& scheduledStatements =
        builder.getSchedule().scheduledStatements;
    std::vector<std::tuple<std::size_t, std::size_t, long>> shiftConstraints;
    bool isBounded = true;
    forEachDependenceWithin(
        builder.getVariant(), timeLoop,
        [&](std::size_t source, std::size_t target, const isl::map& dependence) {
            if (!isBounded)
                return;
            const isl::aff distance =
                computeDependenceDistance(scheduledStatements[source], scheduledStatements[target],
                                          depth)
                    .add(computeDependenceDistance(scheduledStatements[source],
                                                   scheduledStatements[target], timeLoop.depth)
                             .scale(skew));
            const isl::val minDistance = dependence.wrap().min_val(distance);
            isBounded = minDistance.is_int() && minDistance.gt(-100);
            if (isBounded)
                shiftConstraints.emplace_back(source - timeLoop.begin, target - timeLoop.begin,
                                              -toLong(minDistance));
        });
    for (std::size_t index = timeLoop.begin; index + 1 < timeLoop.end; ++index)
        if (const std::size_t localIndex = index - timeLoop.begin;
            builder.getLoopInfo(index)->feedsNextStatement)
            shiftConstraints.insert(shiftConstraints.end(), {{localIndex, localIndex + 1, 0},
                                                             {localIndex + 1, localIndex, 0}});
    std::vector<long> shifts(timeLoop.end - timeLoop.begin);
    for (std::size_t round = 0; isBounded && round <= shifts.size(); ++round) {
        const std::vector<long> previousShifts = shifts;
        for (const auto& [source, target, minOffset] : shiftConstraints)
            shifts[target] = std::max(shifts[target], shifts[source] + minOffset);
        if (shifts == previousShifts)
            return shifts;
    }
    return std::nullopt;
}

void alignWithTimeLoop(CandidateBuilder& builder, ScheduleNode timeLoop, std::size_t depth) {
    constexpr long maxSkew = 16;
    for (long skew = 0; skew <= maxSkew; ++skew) {
        const std::optional<std::vector<long>> shifts =
            computeLegalShifts(builder, timeLoop, depth, skew);
        if (!shifts)
            continue;
        for (std::size_t index = timeLoop.begin; const long shift : *shifts) {
            if (shift > 0)
                builder.appendStep({"shift", {builder.formatLoopReference(index, depth), shift}});
            ++index;
        }
        if (skew > 0)
            builder.appendStep(
                {"skew",
                 {builder.formatLoopReference(timeLoop.begin, depth),
                  builder.formatLoopReference(timeLoop.begin, timeLoop.depth), skew}});
        return;
    }
    throw RecipeNotApplicable();
}

} // namespace lw
