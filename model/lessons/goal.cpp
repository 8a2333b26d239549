#include "model/lessons/goal.h"

#include "model/analysis/dependences.h"
#include "model/analysis/legality.h"
#include "model/analysis/loop_traits.h"
#include "model/polyhedral/isl_tools.h"
#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace lw {
namespace {

/// A scheduled statement that a goal applies to.
struct GoalTarget {
    std::size_t scheduledIndex = 0;
    std::vector<std::size_t> coordinates; ///< Of the goal's iterators, in its statement's domain.
};

using GoalTargets = std::vector<GoalTarget>;

GoalTargets findGoalTargets(const Variant& variant, const LessonGoal& goal) {
    std::set<std::size_t> namedStatements;
    for (const std::string& label : goal.statements)
        namedStatements.insert(findStatement(*variant.kernel, label));
    GoalTargets targets;
    for (const auto& [index, scheduled] :
         std::views::enumerate(variant.schedule.scheduledStatements)) {
        if (!namedStatements.empty() && !namedStatements.contains(scheduled.statement))
            continue;
        const Statement& statement = variant.kernel->statements[scheduled.statement];
        GoalTarget target{static_cast<std::size_t>(index)};
        for (const std::string& name : goal.iterators)
            if (const auto it = std::ranges::find(statement.iterators, name);
                it != statement.iterators.end())
                target.coordinates.push_back(it - statement.iterators.begin());
            else if (!namedStatements.empty())
                throw InputError(fmt::format("{} is not in a loop {}", statement.label, name));
        if (target.coordinates.size() == goal.iterators.size())
            targets.push_back(std::move(target));
    }
    if (targets.empty())
        throw InputError("no statement is in the loops " + joinStrings(goal.iterators, ", "));
    return targets;
}

/// Returns the differences between any two iterations that agree in the `loopCount` outermost
/// loops, for any parameter values.
isl::set computeIterationDeltas(const ScheduledStatement& scheduled, std::size_t loopCount) {
    const isl::set instances = *scheduled.instances;
    isl::map pairs = callIsl(isl_map_from_domain_and_range, instances, instances);
    for (const LoopDimension& loop : scheduled.loopDimensions | std::views::take(loopCount)) {
        const isl::map index = (*loop.scheduleFunction).as_map();
        pairs = pairs.intersect(index.apply_range(index.reverse()));
    }
    return pairs.deltas().project_out_all_params();
}

isl::val getMaxDelta(const isl::set& deltas, std::size_t coordinate) {
    return deltas.dim_max_val(static_cast<int>(coordinate));
}

/// Returns the number of outer loops whose indices determine the iterator `coordinate`.
std::size_t countDeterminingLoops(const ScheduledStatement& scheduled, std::size_t coordinate) {
    std::size_t loopCount = 0;
    while (loopCount < scheduled.loopDimensions.size() &&
           getMaxDelta(computeIterationDeltas(scheduled, loopCount), coordinate).is_pos())
        ++loopCount;
    return loopCount;
}

bool hasIteratorOrder(const ScheduledStatement& scheduled, const GoalTarget& target) {
    std::vector<std::size_t> loopCounts;
    loopCounts.reserve(target.coordinates.size());
    for (const std::size_t coordinate : target.coordinates)
        loopCounts.push_back(countDeterminingLoops(scheduled, coordinate));
    std::erase(loopCounts, 0U); // A peeled iteration has no position in the order.
    return std::ranges::adjacent_find(loopCounts, std::greater_equal()) == loopCounts.end();
}

/// Whether no iterator but the target's changes in the innermost loop.
bool hasInnermostIterator(const ScheduledStatement& scheduled, const GoalTarget& target) {
    if (scheduled.loopDimensions.empty())
        return true;
    const isl::set deltas = computeIterationDeltas(scheduled, scheduled.loopDimensions.size() - 1);
    for (std::size_t coordinate = 0; coordinate < deltas.tuple_dim(); ++coordinate)
        if (coordinate != target.coordinates.front() && getMaxDelta(deltas, coordinate).is_pos())
            return false;
    return true;
}

bool spansCoordinates(const isl::set& deltas, const std::vector<std::size_t>& coordinates) {
    std::vector<isl::aff> projection;
    projection.reserve(coordinates.size());
    for (const std::size_t coordinate : coordinates)
        projection.push_back(makeCoordinateAff(deltas.space(), coordinate));
    const isl::basic_set hull =
        callIsl(isl_basic_set_remove_divs,
                deltas.apply(makeMultiAff(deltas.space(), projection).as_map()).affine_hull());
    return isTrue(isl_basic_set_is_universe(hull.get()));
}

/// Whether some tile loop iterates over blocks that extend along each of the target's iterators,
/// but not as far as the domain does.
bool hasTiledIterators(const ScheduledStatement& scheduled, const GoalTarget& target) {
    const isl::set domainDeltas = computeIterationDeltas(scheduled, 0);
    std::size_t tileLoopCount = 0;
    for (std::size_t depth = 0; depth < scheduled.loopDimensions.size(); ++depth) {
        if (!involvesFloor(*scheduled.loopDimensions[depth].scheduleFunction) ||
            ++tileLoopCount < target.coordinates.size())
            continue;
        const isl::set tileDeltas = computeIterationDeltas(scheduled, depth + 1);
        const auto isShorterThanDomain = [&](std::size_t coordinate) {
            return getMaxDelta(tileDeltas, coordinate).lt(getMaxDelta(domainDeltas, coordinate));
        };
        if (std::ranges::all_of(target.coordinates, isShorterThanDomain) &&
            spansCoordinates(tileDeltas, target.coordinates))
            return true;
    }
    return false;
}

template <bool (*HasProperty)(const ScheduledStatement&, const GoalTarget&)>
bool checkEachTarget(const Variant& variant, const GoalTargets& targets) {
    return std::ranges::all_of(targets, [&](const GoalTarget& target) {
        return HasProperty(variant.schedule.scheduledStatements[target.scheduledIndex], target);
    });
}

/// Whether each target is in a loop that satisfies `isAccepted` and involves its iterator, if any.
bool hasEnclosingLoop(const Variant& variant, const GoalTargets& targets,
                      const std::function<bool(ScheduleNode)>& isAccepted) {
    return std::ranges::all_of(targets, [&](const GoalTarget& target) {
        const std::vector<LoopDimension>& loops =
            variant.schedule.scheduledStatements[target.scheduledIndex].loopDimensions;
        for (std::size_t depth = 0; depth < loops.size(); ++depth)
            if ((target.coordinates.empty() ||
                 involvesCoordinate(*loops[depth].scheduleFunction, target.coordinates.front())) &&
                isAccepted(getEnclosingLoop(variant.schedule, target.scheduledIndex, depth)))
                return true;
        return false;
    });
}

bool checkParallelGoal(const Variant& variant, const GoalTargets& targets) {
    return hasEnclosingLoop(variant, targets, [&](ScheduleNode loop) {
        return getLoopDimension(variant.schedule, loop).annotations.isParallel;
    });
}

bool checkVectorizedGoal(const Variant& variant, const GoalTargets& targets) {
    return hasEnclosingLoop(variant, targets, [&](ScheduleNode loop) {
        return getLoopDimension(variant.schedule, loop).annotations.vectorWidth > 0;
    });
}

bool checkIndependentGoal(const Variant& variant, const GoalTargets& targets) {
    const std::vector<ScheduleNode> loops = getLoops(variant.schedule);
    const std::vector<bool> isIndependent = findParallelLoops(variant);
    return hasEnclosingLoop(variant, targets, [&](ScheduleNode loop) -> bool {
        return isIndependent[std::ranges::find(loops, loop) - loops.begin()];
    });
}

bool checkFusedGoal(const Variant& variant, const GoalTargets& targets) {
    const auto getLoopCount = [&](const GoalTarget& target) {
        return variant.schedule.scheduledStatements[target.scheduledIndex].loopDimensions.size();
    };
    const std::size_t minLoopCount =
        std::ranges::min(targets | std::views::transform(getLoopCount));
    return targets.size() == 1 || getCommonDepth(variant.schedule, targets.front().scheduledIndex,
                                                 targets.back().scheduledIndex) >= minLoopCount;
}

bool checkPermutableGoal(const Variant& variant, const GoalTargets& targets) {
    std::set<std::size_t> statements;
    for (const GoalTarget& target : targets)
        statements.insert(variant.schedule.scheduledStatements[target.scheduledIndex].statement);
    const auto mayBeNegative = [](const std::string& distance) {
        return distance.contains('-') || distance == "*";
    };
    return std::ranges::none_of(computeDependences(variant), [&](const Dependence& dependence) {
        return statements.contains(dependence.source) && statements.contains(dependence.target) &&
               std::ranges::any_of(dependence.distance, mayBeNegative);
    });
}

template <Legality ExpectedLegality>
bool checkLegalityGoal(const Variant& variant, const GoalTargets& /*targets*/) {
    return checkLegality(variant, 1).legality == ExpectedLegality;
}

struct GoalDefinition {
    std::string_view property;
    std::string_view usage; ///< Of the arguments.
    bool takesStatements = true;
    std::size_t minIteratorCount = 0;
    std::size_t maxIteratorCount = 0;
    bool (*check)(const Variant&, const GoalTargets&) = nullptr;
    /// `{}` stands for the iterators, joined by `separator`, or for "a loop" if there are none.
    std::string_view description;
    std::string_view separator = " and ";
};

constexpr std::array<GoalDefinition, 10> goalDefinitions{{
    {"legal", "no arguments", false, 0, 0, checkLegalityGoal<Legality::Legal>,
     "the schedule is legal"},
    {"illegal", "no arguments", false, 0, 0, checkLegalityGoal<Legality::Illegal>,
     "a dependence is violated"},
    {"order", "two or more loops", true, 2, limits::maxDimensions,
     checkEachTarget<hasIteratorOrder>, "the loops are nested as {}", ", then "},
    {"innermost", "one loop", true, 1, 1, checkEachTarget<hasInnermostIterator>,
     "{} is the innermost loop"},
    {"tiled", "one or more loops", true, 1, limits::maxDimensions,
     checkEachTarget<hasTiledIterators>, "the nest is tiled along {}"},
    {"fused", "only statements", true, 0, 0, checkFusedGoal, "the loops are fused"},
    {"permutable", "only statements", true, 0, 0, checkPermutableGoal,
     "no dependence distance is negative"},
    {"independent", "at most one loop", true, 0, 1, checkIndependentGoal,
     "{} carries no dependence"},
    {"parallel", "at most one loop", true, 0, 1, checkParallelGoal, "{} runs in parallel"},
    {"vectorized", "at most one loop", true, 0, 1, checkVectorizedGoal, "{} is vectorized"},
}};

const GoalDefinition& getGoalDefinition(const LessonGoal& goal) {
    std::vector<std::string> properties;
    properties.reserve(goalDefinitions.size());
    for (const GoalDefinition& definition : goalDefinitions) {
        if (definition.property == goal.property)
            return definition;
        properties.emplace_back(definition.property);
    }
    throw InputError(fmt::format("unknown goal {}; expected one of {}", quoteExcerpt(goal.property),
                                 joinStrings(properties, ", ")),
                     goal.location);
}

bool isStatementLabel(std::string_view word) {
    return word.size() > 1 && word.front() == 'S' &&
           word.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

} // namespace

LessonGoal parseGoal(std::string_view text, const InputLocation& location) {
    LessonGoal goal{.location = location};
    std::istringstream words{std::string(text)};
    words >> goal.property;
    const GoalDefinition& definition = getGoalDefinition(goal);
    for (std::string word; words >> word;) {
        std::vector<std::string>& names = isStatementLabel(word) ? goal.statements : goal.iterators;
        if (!std::ranges::all_of(word, isIdentifierCharacter))
            throw InputError(quoteExcerpt(word) + " is not the name of a loop or a statement",
                             location);
        if (std::ranges::contains(names, word))
            throw InputError("the goal names " + quoteExcerpt(word) + " twice", location);
        names.push_back(word);
    }
    if (goal.iterators.size() < definition.minIteratorCount ||
        goal.iterators.size() > definition.maxIteratorCount ||
        (!definition.takesStatements && !goal.statements.empty()))
        throw InputError(fmt::format("the goal {} takes {}", goal.property, definition.usage),
                         location);
    return goal;
}

std::string describeGoal(const LessonGoal& goal) {
    const GoalDefinition& definition = getGoalDefinition(goal);
    const std::string clause = fmt::format(
        fmt::runtime(definition.description),
        goal.iterators.empty() ? "a loop" : joinStrings(goal.iterators, definition.separator));
    return goal.statements.empty()
               ? clause
               : fmt::format("{} for {}", clause, joinStrings(goal.statements, " and "));
}

bool meetsGoal(const Variant& variant, const LessonGoal& goal) {
    const GoalTargets targets = findGoalTargets(variant, goal);
    return withBudget(analysisBudget, "checking the goal",
                      [&] { return getGoalDefinition(goal).check(variant, targets); });
}

} // namespace lw
