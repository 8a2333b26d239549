#include "model/steps/references.h"

#include "model/steps/step.h"
#include "model/steps/step_parameters.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

/// Returns the scheduled statements that `reference`, such as "S1" or "S1@2", denotes.
std::vector<std::size_t> resolveScheduledStatements(const Variant& variant,
                                                    std::string_view reference) {
    const std::size_t atSignIndex = reference.rfind('@');
    const std::size_t statement = findStatement(*variant.kernel, reference.substr(0, atSignIndex));
    std::vector<std::size_t> matches;
    for (std::size_t index = 0; index < variant.schedule.scheduledStatements.size(); ++index)
        if (variant.schedule.scheduledStatements[index].statement == statement)
            matches.push_back(index);
    if (atSignIndex == std::string_view::npos)
        return matches;
    return {matches[checkRange(parseInteger(reference.substr(atSignIndex + 1)), 1,
                               std::ssize(matches)) -
                    1]};
}

/// For each scheduled statement: the depth of the loop around it that `reference` names, if any.
std::vector<std::optional<std::size_t>> findLoopDepths(const Variant& variant,
                                                       const std::string& reference) {
    const Schedule& schedule = variant.schedule;
    const std::size_t dotIndex = reference.rfind('.');
    std::vector<std::size_t> candidates(schedule.scheduledStatements.size());
    std::ranges::iota(candidates, 0);
    if (dotIndex != std::string::npos)
        candidates = resolveScheduledStatements(variant, reference.substr(0, dotIndex));

    std::vector<std::optional<std::size_t>> depths(schedule.scheduledStatements.size());
    std::vector<std::string> otherLoopNames;
    for (const std::size_t scheduledStatement : candidates)
        for (std::size_t depth = 0;
             const LoopDimension& loopDimension :
             schedule.scheduledStatements[scheduledStatement].loopDimensions) {
            if (loopDimension.name == reference.substr(dotIndex + 1)) {
                const ScheduleNode matchedLoop =
                    getEnclosingLoop(schedule, scheduledStatement, depth);
                for (std::size_t index = matchedLoop.begin; index < matchedLoop.end; ++index)
                    depths[index] = depth;
            } else if (!std::ranges::contains(otherLoopNames, loopDimension.name)) {
                otherLoopNames.push_back(loopDimension.name);
            }
            ++depth;
        }
    if (std::ranges::none_of(depths, &std::optional<std::size_t>::has_value))
        throw InputError(fmt::format("there is no loop {}; {}", quoteExcerpt(reference),
                                     otherLoopNames.empty()
                                         ? "there are no loops here"
                                         : "the loops are " + joinStrings(otherLoopNames, ", ")));
    return depths;
}

} // namespace

ScheduleNode resolveLoop(const Variant& variant, const std::string& reference) {
    const LoopChain loopChain = resolveLoopChain(variant, {reference});
    return getEnclosingLoop(variant.schedule, loopChain.scheduledStatement,
                            loopChain.depths.front());
}

ScheduleNode resolveNode(const Variant& variant, const std::string& reference) {
    const std::string name = reference.substr(0, reference.rfind('@'));
    const bool isStatement =
        std::ranges::any_of(variant.kernel->statements, [&](const Statement& statement) {
            return statement.label == name || statement.name == name;
        });
    if (!isStatement || reference.find('.', name.size()) != std::string::npos)
        return resolveLoop(variant, reference);
    const std::vector<std::size_t> matches = resolveScheduledStatements(variant, reference);
    if (matches.size() > 1)
        throw InputError(fmt::format("{0} is split; name one part, as in {0}@1", name));
    return {matches.front(), matches.front() + 1,
            variant.schedule.scheduledStatements[matches.front()].loopDimensions.size()};
}

LoopChain resolveLoopChain(const Variant& variant, const std::vector<std::string>& references) {
    const Schedule& schedule = variant.schedule;
    std::vector<LoopChain> chains(schedule.scheduledStatements.size());
    for (const std::string& reference : references)
        for (std::size_t index = 0;
             const std::optional<std::size_t>& depth : findLoopDepths(variant, reference)) {
            chains[index].scheduledStatement = index;
            if (depth)
                chains[index].depths.push_back(*depth);
            ++index;
        }
    std::erase_if(chains, [&](const LoopChain& loopChain) {
        return loopChain.depths.size() < references.size();
    });
    if (chains.empty())
        throw InputError("no statement lies inside all of " + joinStrings(references, ", "));

    const auto getInnermostLoop = [&](const LoopChain& loopChain) {
        return getEnclosingLoop(schedule, loopChain.scheduledStatement,
                                std::ranges::max(loopChain.depths));
    };
    const LoopChain& firstChain = chains.front();
    for (const LoopChain& otherChain : chains)
        if (getInnermostLoop(otherChain) != getInnermostLoop(firstChain))
            throw InputError(
                fmt::format("several loops match; name one through a statement, as in {} or {}",
                            formatLoopReference(variant, getInnermostLoop(firstChain)),
                            formatLoopReference(variant, getInnermostLoop(otherChain))));
    if (std::set(firstChain.depths.begin(), firstChain.depths.end()).size() < references.size())
        throw InputError("one loop is named twice in " + joinStrings(references, ", "));
    return firstChain;
}

std::vector<std::size_t> resolveQualifier(const Variant& variant,
                                          const std::string& loopReference) {
    const std::size_t dotIndex = loopReference.rfind('.');
    return dotIndex == std::string::npos
               ? std::vector<std::size_t>()
               : resolveScheduledStatements(variant, loopReference.substr(0, dotIndex));
}

std::size_t resolveReferenceStatement(const Variant& variant, const std::string& loopReference,
                                      ScheduleNode loop) {
    std::size_t referenceStatement = loop.begin;
    for (const std::size_t scheduledStatement : resolveQualifier(variant, loopReference))
        if (loop.contains(scheduledStatement))
            referenceStatement = scheduledStatement;
    return referenceStatement;
}

std::size_t findArray(const Kernel& kernel, const std::string& name) {
    const auto it = std::ranges::find_if(kernel.arrays, [&](const Array& array) {
        return array.label == name || array.name == name;
    });
    if (it == kernel.arrays.end())
        throw InputError("there is no scalar or array " + quoteExcerpt(name));
    return it - kernel.arrays.begin();
}

std::string formatNodeReference(const Variant& variant, ScheduleNode node) {
    return isLoop(variant.schedule, node) ? formatLoopReference(variant, node)
                                          : formatStatementReference(variant, node.begin);
}

std::string formatStatementReference(const Variant& variant, std::size_t scheduledStatement) {
    const std::vector<ScheduledStatement>& scheduledStatements =
        variant.schedule.scheduledStatements;
    const auto isSameStatement = [&](const ScheduledStatement& candidate) {
        return candidate.statement == scheduledStatements[scheduledStatement].statement;
    };
    const std::string& label =
        variant.kernel->statements[scheduledStatements[scheduledStatement].statement].label;
    if (std::ranges::count_if(scheduledStatements, isSameStatement) == 1)
        return label;
    return label + '@' +
           std::to_string(1 + std::count_if(scheduledStatements.begin(),
                                            scheduledStatements.begin() +
                                                static_cast<long>(scheduledStatement),
                                            isSameStatement));
}

std::string formatLoopReference(const Variant& variant, std::size_t scheduledStatement,
                                std::size_t depth) {
    return formatStatementReference(variant, scheduledStatement) + '.' +
           variant.schedule.scheduledStatements[scheduledStatement].loopDimensions[depth].name;
}

std::string formatLoopReference(const Variant& variant, ScheduleNode loop) {
    return formatLoopReference(variant, loop.begin, loop.depth);
}

} // namespace lw
