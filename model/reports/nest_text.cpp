#include "model/reports/nest_text.h"

#include "model/kernel/schedule_export.h"
#include "model/polyhedral/index_text.h"
#include "model/polyhedral/thread_cache.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

/// Display text gets only the small budget, and is cached because most steps leave it unchanged.
template <class Value>
Value getCachedDisplayValue(const std::string& key, const std::function<Value()>& computeValue) {
    thread_local ThreadCache<Value> cache(20'000);
    return cache.getOrCompute(key, [&] {
        try {
            return withBudget(detailBudget, "", computeValue);
        } catch (const LimitExceeded&) {
            return Value{"…"};
        }
    });
}

std::string formatIndexFunction(const Statement& statement, const Affine& scheduleFunction) {
    return getCachedDisplayValue<std::string>(
        joinStrings(statement.iterators, ",") + scheduleFunction.getText(), [&] {
            return IndexPrinter((*scheduleFunction).domain().space().universe_set(),
                                statement.iterators)
                .formatValue(*scheduleFunction);
        });
}

} // namespace

const NestTextBuilder::LoopText& NestTextBuilder::enterLoop(ScheduleNode loop) {
    enclosingLoops_.resize(loop.depth);
    std::vector<std::string> outerNames(loop.depth);
    std::ranges::transform(enclosingLoops_, outerNames.begin(), &LoopText::name);
    std::string key = joinStrings(outerNames, ",") + variant_.kernel->context.getText();
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const ScheduledStatement& scheduledStatement = variant_.schedule.scheduledStatements[index];
        key += scheduledStatement.instances.getText();
        for (std::size_t depth = 0; depth <= loop.depth; ++depth)
            key += scheduledStatement.loopDimensions[depth].scheduleFunction.getText();
    }
    return enclosingLoops_.emplace_back(
        chooseLoopName(loop), getCachedDisplayValue<LoopRange>(key, [&] {
            return computeLoopRange(computeInductionVariableValues(variant_.schedule, loop),
                                    outerNames, *variant_.kernel->context);
        }));
}

/// A fused loop has one name for each statement. Prefers the first that no other loop of the nest
/// would hide or be hidden by.
std::string NestTextBuilder::chooseLoopName(ScheduleNode loop) const {
    const std::vector<ScheduledStatement>& scheduledStatements =
        variant_.schedule.scheduledStatements;
    std::set<std::string> outerNames;
    for (const LoopText& outerLoop : enclosingLoops_)
        outerNames.insert(outerLoop.name);
    std::set<std::string> usedNames = outerNames;
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const std::vector<LoopDimension>& dimensions = scheduledStatements[index].loopDimensions;
        for (std::size_t depth = loop.depth + 1; depth < dimensions.size(); ++depth)
            usedNames.insert(dimensions[depth].name);
    }
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        if (const std::string& name = scheduledStatements[index].loopDimensions[loop.depth].name;
            !usedNames.contains(name))
            return name;
    return makeUniqueName(getLoopDimension(variant_.schedule, loop).name, outerNames);
}

/// Returns, for each loop, whether the guard refers to its index by name. That is the case for tile
/// loops and for the surplus loops of a sunk statement, unless an iterator has the same name.
std::vector<bool>
NestTextBuilder::findGuardVariables(const ScheduledStatement& scheduledStatement) const {
    const std::vector<std::string>& iterators =
        variant_.kernel->statements[scheduledStatement.statement].iterators;
    std::vector<bool> flags;
    flags.reserve(scheduledStatement.loopDimensions.size());
    for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions)
        flags.push_back(involvesFloor(*loopDimension.scheduleFunction));
    const bool hasSurplusLoops = std::ranges::count(flags, false) > std::ssize(iterators);
    for (std::size_t depth = 0; depth < flags.size(); ++depth)
        flags[depth] = (flags[depth] || hasSurplusLoops) &&
                       !std::ranges::contains(iterators, enclosingLoops_[depth].name);
    return flags;
}

std::string NestTextBuilder::formatGuard(const ScheduledStatement& scheduledStatement,
                                         const std::vector<bool>& isGuardVariable) const {
    // Both sets are over the iterators, followed by the guard variables.
    std::vector<std::string> names =
        variant_.kernel->statements[scheduledStatement.statement].iterators;
    const auto variableCount = static_cast<unsigned>(std::ranges::count(isGuardVariable, true));
    isl::set instances =
        callIsl(isl_set_add_dims, *scheduledStatement.instances, isl_dim_set, variableCount);
    const isl::space space = instances.space();
    isl::set displayedInstances = space.universe_set().intersect_params(*variant_.kernel->context);
    std::vector<isl::aff> loopIndices;
    for (std::size_t depth = 0; depth < isGuardVariable.size(); ++depth) {
        isl::aff& loopIndex = loopIndices.emplace_back(
            callIsl(isl_aff_add_dims, *scheduledStatement.loopDimensions[depth].scheduleFunction,
                    isl_dim_in, variableCount));
        if (isGuardVariable[depth]) {
            const isl::aff variable = makeCoordinateAff(space, names.size());
            instances = instances.intersect(variable.eq_set(loopIndex));
            loopIndex = variable;
            names.push_back(enclosingLoops_[depth].name);
        }
        if (const isl::set& range = enclosingLoops_[depth].range.indices; !range.is_null())
            displayedInstances =
                displayedInstances.intersect(range.preimage(makeMultiAff(space, loopIndices)))
                    .coalesce();
    }
    return displayedInstances.is_subset(instances)
               ? ""
               : IndexPrinter(displayedInstances, names).formatCondition(instances);
}

NestTextBuilder::StatementText NestTextBuilder::formatStatement(std::size_t scheduledIndex) const {
    const ScheduledStatement& scheduledStatement =
        variant_.schedule.scheduledStatements[scheduledIndex];
    const Statement& statement = variant_.kernel->statements[scheduledStatement.statement];
    const std::vector<bool> isGuardVariable = findGuardVariables(scheduledStatement);
    std::vector<std::string> indexFunctions;
    std::string key =
        fmt::format("if {}{}{}", joinStrings(statement.iterators, ","),
                    scheduledStatement.instances.getText(), variant_.kernel->context.getText());
    for (std::size_t depth = 0; depth < isGuardVariable.size(); ++depth) {
        const Affine& scheduleFunction = scheduledStatement.loopDimensions[depth].scheduleFunction;
        const LoopText& loop = enclosingLoops_[depth];
        key += fmt::format("{} in {}{}", loop.name, loop.range.text, scheduleFunction.getText());
        if (isGuardVariable[depth])
            continue;
        if (const std::string text = formatIndexFunction(statement, scheduleFunction);
            text != loop.name)
            indexFunctions.push_back(fmt::format("the index of loop {} is {}", loop.name, text));
    }
    return {joinStrings(indexFunctions, "; "), getCachedDisplayValue<std::string>(key, [&] {
                return formatGuard(scheduledStatement, isGuardVariable);
            })};
}

} // namespace lw
