#include "codegen/search/candidate_builder.h"

#include "model/analysis/legality.h"
#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace lw {

void CandidateBuilder::appendStep(const Step& step) {
    const std::string script = script_ + formatStep(step) + '\n';
    if (!searchContext_->scriptCache.contains(script)) {
        std::optional<Variant> nextVariant;
        try {
            nextVariant = applyStep(variant_, step);
        } catch (const InputError&) {
            nextVariant.reset();
        }
        searchContext_->scriptCache[script] = {std::move(nextVariant)};
    }
    const std::optional<Variant>& nextVariant = searchContext_->scriptCache.at(script).variant;
    if (!nextVariant)
        throw RecipeNotApplicable();
    variant_ = *nextVariant;
    script_ = script;
    steps_.push_back(step);
}

bool CandidateBuilder::isLegal() const {
    std::optional<bool>& cachedLegality = searchContext_->scriptCache[script_].isLegal;
    if (!cachedLegality)
        cachedLegality = checkLegality(variant_, 0).legality == Legality::Legal;
    return *cachedLegality;
}

bool CandidateBuilder::tryApply(const std::function<void()>& transform) {
    CandidateBuilder checkpoint = *this;
    try {
        transform();
        if (isLegal())
            return true;
    } catch (const RecipeNotApplicable&) { // NOLINT(bugprone-empty-catch): rolled back below
    }
    *this = std::move(checkpoint);
    return false;
}

long CandidateBuilder::chooseOption(std::size_t statementIndex, std::size_t depth,
                                    const std::string& parameterName, std::vector<long> options) {
    std::set<long> distinctOptions;
    std::erase_if(options, [&](long option) { return !distinctOptions.insert(option).second; });
    const std::string key =
        fmt::format("{} {} {}", formatLoopReference(statementIndex, depth), depth, parameterName);
    const auto choiceEntry = choices_->find(key);
    const long value =
        choiceEntry != choices_->end() && distinctOptions.contains(choiceEntry->second)
            ? choiceEntry->second
            : options.front();
    tuningParameters_.push_back({key, std::move(options), parameterName == recipeParameterName,
                                 getLoopInfo(statementIndex)->estimateIterationCount()});
    return value;
}

std::shared_ptr<const StatementLoopInfo>
CandidateBuilder::getLoopInfo(std::size_t statementIndex) const {
    return getStatementLoopInfo(*variant_.kernel, getSchedule().scheduledStatements[statementIndex],
                                searchContext_->parameters);
}

std::size_t CandidateBuilder::findHottestStatement(ScheduleNode node) const {
    std::size_t hottestIndex = node.begin;
    for (std::size_t index = node.begin + 1; index < node.end; ++index) {
        const auto computeWeight = [&](std::size_t statementIndex) {
            return std::tuple(getLoopInfo(statementIndex)->estimateIterationCount(),
                              !getLoopInfo(statementIndex)->feedsNextStatement,
                              getLoopInfo(statementIndex)->accesses.size());
        };
        if (computeWeight(index) > computeWeight(hottestIndex))
            hottestIndex = index;
    }
    return hottestIndex;
}

const std::string& CandidateBuilder::getLoopName(std::size_t statementIndex,
                                                 std::size_t depth) const {
    return getSchedule().scheduledStatements[statementIndex].loopDimensions[depth].name;
}

std::size_t CandidateBuilder::findLoopDepth(std::size_t statementIndex,
                                            const std::string& loopName) const {
    const std::vector<LoopDimension>& loopDimensions =
        getSchedule().scheduledStatements[statementIndex].loopDimensions;
    return std::ranges::find(loopDimensions, loopName, &LoopDimension::name) -
           loopDimensions.begin();
}

std::string CandidateBuilder::formatLoopReference(std::size_t statementIndex,
                                                  const std::string& loopName) const {
    return formatStatementReference(variant_, statementIndex) + '.' + loopName;
}

void CandidateBuilder::reorderLoops(std::size_t statementIndex,
                                    const std::vector<std::string>& loopNames) {
    if (std::ranges::is_sorted(loopNames, {}, [&](const std::string& loopName) {
            return findLoopDepth(statementIndex, loopName);
        }))
        return;
    Step step{"reorder", {}};
    for (const std::string& loopName : loopNames)
        step.arguments.emplace_back(formatLoopReference(statementIndex, loopName));
    appendStep(step);
}

std::string CandidateBuilder::stripMineLoop(std::size_t statementIndex, const std::string& loopName,
                                            long size) {
    const std::size_t depth = findLoopDepth(statementIndex, loopName);
    appendStep({"stripmine", {formatLoopReference(statementIndex, loopName), size}});
    return this->getLoopName(statementIndex, depth);
}

} // namespace lw
