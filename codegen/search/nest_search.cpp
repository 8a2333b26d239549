#include "codegen/search/nest_search.h"

#include "codegen/search/recipes.h"
#include "model/polyhedral/isl_context.h"
#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

constexpr double improvementRatio = 0.98; ///< A smaller gain is noise.
constexpr double cutoffFactor = 2.0;      ///< A run is stopped at this multiple of the best time.
constexpr double maxFirstRunSeconds = 60;
constexpr Budget candidateBuildBudget{30'000'000, std::chrono::seconds(5)};

using Mutation = std::pair<std::string, long>;

/// Recipe choices come first. Among numeric parameters, the higher-ranked options of all parameters
/// precede the lower-ranked ones.
std::optional<Mutation> chooseNextMutation(const std::vector<TuningParameter>& tuningParameters,
                                           const std::set<Mutation>& triedMutations) {
    constexpr double minWorkFraction = 0.02;
    double maxIterationCount = 0;
    for (const TuningParameter& parameter : tuningParameters)
        maxIterationCount = std::max(maxIterationCount, parameter.iterationCount);
    std::optional<Mutation> bestMutation;
    std::size_t bestRank = 0;
    for (const TuningParameter& parameter : tuningParameters)
        for (std::size_t optionIndex = 0;
             optionIndex < parameter.options.size() &&
             parameter.iterationCount >= minWorkFraction * maxIterationCount;
             ++optionIndex)
            if (const std::size_t rank =
                    parameter.isRecipe ? optionIndex / 2 : (optionIndex + 1) / 2;
                !triedMutations.contains({parameter.key, parameter.options[optionIndex]}) &&
                (!bestMutation || rank < bestRank)) {
                bestMutation = {parameter.key, parameter.options[optionIndex]};
                bestRank = rank;
            }
    return bestMutation;
}

TuningChoices extractRecipeChoices(const std::vector<TuningParameter>& tuningParameters,
                                   const TuningChoices& choices) {
    TuningChoices recipes;
    for (const TuningParameter& parameter : tuningParameters)
        if (parameter.isRecipe)
            recipes[parameter.key] = choices.contains(parameter.key) ? choices.at(parameter.key)
                                                                     : parameter.options.front();
    return recipes;
}

/// A candidate with steps must be clearly faster than the unchanged schedule.
double getRankingSeconds(const SearchCandidate& candidate) {
    return candidate.seconds * (candidate.steps.empty() ? improvementRatio : 1);
}

} // namespace

void NestSearch::startSearch(const std::stop_token& stopToken) {
    std::optional<Candidate> defaultCandidate = buildCandidate({});
    if (defaultCandidate && !defaultCandidate->steps.empty()) {
        seenScripts_.insert(formatScript(defaultCandidate->steps));
        evaluateCandidate(*defaultCandidate, maxFirstRunSeconds, stopToken);
    }
    const double cutoffSeconds =
        timedCandidates_.empty() ? maxFirstRunSeconds : cutoffFactor * getBestSeconds();
    const std::optional<double> startTime =
        cache_->findOrMeasureSeconds(makeNestKey(), {}, cutoffSeconds, [&] {
            return probe_.measureSeconds(searchContext_->startVariant, cutoffSeconds, stopToken);
        });
    ++candidateCount_;
    startSeconds_ = startTime.value_or(cutoffSeconds);
    seenScripts_.emplace();
    if (startTime || timedCandidates_.empty()) {
        const Candidate unchangedCandidate{.variant = searchContext_->startVariant,
                                           .seconds = startSeconds_};
        timedCandidates_.insert(timedCandidates_.empty() ||
                                        getBestSeconds() > improvementRatio * startSeconds_
                                    ? timedCandidates_.begin()
                                    : timedCandidates_.end(),
                                unchangedCandidate);
    }
    if (!incumbent_ && defaultCandidate) {
        incumbent_ = std::move(defaultCandidate);
        incumbent_->seconds = startSeconds_;
    }
}

void NestSearch::startFusedSearch(double unfusedSeconds, const std::stop_token& stopToken) {
    fusesNests_ = true;
    ++candidateCount_;
    seenScripts_.emplace();
    timedCandidates_.push_back(
        {.variant = searchContext_->startVariant, .seconds = unfusedSeconds});
    std::optional<Candidate> defaultCandidate = buildCandidate({});
    if (!defaultCandidate)
        return;
    seenScripts_.insert(formatScript(defaultCandidate->steps));
    evaluateCandidate(*defaultCandidate, cutoffFactor * unfusedSeconds, stopToken);
    if (!incumbent_) {
        incumbent_ = std::move(defaultCandidate);
        incumbent_->seconds = cutoffFactor * unfusedSeconds;
    }
}

bool NestSearch::tryNextCandidate(const std::stop_token& stopToken) {
    while (const std::optional<TuningChoices> choices = generateNextChoices())
        if (std::optional<Candidate> candidate = buildCandidate(*choices);
            candidate && seenScripts_.insert(formatScript(candidate->steps)).second) {
            evaluateCandidate(std::move(*candidate), cutoffFactor * getBestSeconds(), stopToken);
            return true;
        }
    return false;
}

void NestSearch::confirmBestCandidates(double budgetSeconds, const std::stop_token& stopToken) {
    constexpr std::size_t finalistCount = 3;
    constexpr double maxFinalistRatio = 1.15;
    std::ranges::sort(timedCandidates_, {}, getRankingSeconds);
    std::vector<Candidate> retimedCandidates;
    for (const Candidate& candidate : timedCandidates_)
        if (retimedCandidates.size() < finalistCount &&
            getRankingSeconds(candidate) <= maxFinalistRatio * getBestSeconds())
            retimedCandidates.push_back(candidate);
    if (retimedCandidates.size() == 1)
        return;
    const bool isAffordable =
        getBestSeconds() * 1.5 * static_cast<double>(retimedCandidates.size()) < budgetSeconds;
    const TimingProbe probe = isAffordable ? probe_.withFullSize() : probe_;
    for (Candidate& candidate : retimedCandidates) {
        const double retimedSeconds =
            probe.measureSeconds(candidate.variant, cutoffFactor * candidate.seconds, stopToken)
                .value_or(cutoffFactor * candidate.seconds);
        candidate.seconds = probe_.isShortened() && isAffordable
                                ? retimedSeconds
                                : (candidate.seconds + retimedSeconds) / 2;
    }
    std::ranges::sort(retimedCandidates, {}, getRankingSeconds);
    std::ranges::move(retimedCandidates, timedCandidates_.begin());
}

void NestSearch::discardBestCandidate() {
    const double discardedSeconds = getBestSeconds();
    timedCandidates_.erase(timedCandidates_.begin());
    if (timedCandidates_.empty())
        timedCandidates_.push_back({.variant = searchContext_->startVariant,
                                    .seconds = std::max(startSeconds_, discardedSeconds)});
    std::ranges::sort(timedCandidates_, {}, getRankingSeconds);
}

std::string NestSearch::makeNestKey() const {
    return fmt::format("{} {} {} {}", node_.begin, node_.end, node_.depth, fusesNests_);
}

std::optional<NestSearch::Candidate>
NestSearch::buildCandidate(const TuningChoices& choices) const {
    return cache_->findOrBuildCandidate(makeNestKey(), choices, [&]() -> std::optional<Candidate> {
        try {
            return withBudget(candidateBuildBudget, "building a candidate schedule", [&] {
                CandidateBuilder builder(*searchContext_, choices);
                const ScheduleNode node = normalizeNest(builder, node_);
                if (fusesNests_)
                    builder.tryApply([&] { fuseNests(builder, node); });
                else
                    applyRecipes(builder, node);
                return Candidate{builder.getSteps(), builder.getVariant(), choices,
                                 builder.getTuningParameters()};
            });
        } catch (const LimitExceeded&) {
            return std::nullopt;
        }
    });
}

void NestSearch::evaluateCandidate(Candidate candidate, double cutoffSeconds,
                                   const std::stop_token& stopToken) {
    const std::optional<double> runSeconds = cache_->findOrMeasureSeconds(
        makeNestKey(), candidate.steps, cutoffSeconds, [&]() -> std::optional<double> {
            try {
                return probe_.measureSeconds(candidate.variant, cutoffSeconds, stopToken);
            } catch (const LimitExceeded&) {
                // Its code is too complex to generate, or its scratch arrays too large.
                return std::nullopt;
            }
        });
    ++candidateCount_;
    if (!runSeconds)
        return;
    candidate.seconds = *runSeconds;
    if (!incumbent_ || *runSeconds < improvementRatio * incumbent_->seconds) {
        hasImproved_ = incumbent_.has_value();
        incumbent_ = candidate;
    }
    timedCandidates_.insert(timedCandidates_.empty() ||
                                    *runSeconds < improvementRatio * getBestSeconds()
                                ? timedCandidates_.begin()
                                : timedCandidates_.end(),
                            std::move(candidate));
}

std::optional<TuningChoices> NestSearch::generateNextChoices() {
    while (incumbent_) {
        if (const std::optional<Mutation> mutation =
                chooseNextMutation(incumbent_->tuningParameters, triedMutations_)) {
            TuningChoices choices = incumbent_->choices;
            choices[mutation->first] = mutation->second;
            triedMutations_.insert(*mutation);
            return choices;
        }
        triedMutations_.clear();
        if (std::exchange(hasImproved_, false))
            continue;
        // Another recipe may have lost only because it was not tuned.
        tunedRecipes_.insert(
            extractRecipeChoices(incumbent_->tuningParameters, incumbent_->choices));
        incumbent_.reset();
        for (const Candidate& candidate : timedCandidates_)
            if (!candidate.tuningParameters.empty() &&
                !tunedRecipes_.contains(
                    extractRecipeChoices(candidate.tuningParameters, candidate.choices)) &&
                (!incumbent_ || candidate.seconds < incumbent_->seconds))
                incumbent_ = candidate;
    }
    return std::nullopt;
}

} // namespace lw
