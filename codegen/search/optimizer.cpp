#include "codegen/search/optimizer.h"

#include "codegen/search/independent_nests.h"
#include "codegen/search/nest_search.h"
#include "codegen/search/recipes.h"
#include "model/kernel/untimed_parts.h"
#include "model/polyhedral/isl_context.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "model/support/watchdog.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <ranges>

namespace lw {
namespace {

using Clock = std::chrono::steady_clock;

Clock::duration toClockDuration(double seconds) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

/// A stop source that is signalled when `parentToken` is, or at a deadline.
class SearchDeadline {
public:
    explicit SearchDeadline(const std::stop_token& parentToken)
        : parentCallback_(parentToken, [this] { stopSource_.request_stop(); }) {}

    void setDeadline(Clock::time_point deadline) { watchdog_.setDeadline(deadline); }

    /// Runs `operation` until it returns or is cancelled. Returns false in the second case.
    bool runUntilStopped(const std::function<void(const std::stop_token&)>& operation) const {
        try {
            const CancelScope scope(stopSource_.get_token());
            operation(stopSource_.get_token());
            return true;
        } catch (const Cancelled&) {
            return false;
        }
    }

private:
    std::stop_source stopSource_;
    std::stop_callback<std::function<void()>> parentCallback_;
    Watchdog watchdog_{[this] { stopSource_.request_stop(); }};
};

class ScheduleSearch {
public:
    ScheduleSearch(const SearchTimer& timer, const Variant& startVariant,
                   const SearchOptions& options, SearchCache& cache,
                   const std::function<void(const SearchResult&)>& onProgress)
        : options_(options), cache_(cache), onProgress_(onProgress),
          searchContext_{startVariant, options.runOptions.parameters,
                         detectHostMachine(options.runOptions.threadCount)} {
        if (!options.targetLoop)
            skippedStatements_ = findKeptBlasStatements(startVariant);
        const auto createNestSearch = [&](ScheduleNode node) {
            return NestSearch(searchContext_, cache, node,
                              TimingProbe(timer, startVariant,
                                          getStatements(startVariant.schedule, node),
                                          options.runOptions));
        };
        runWithinBudget(analysisBudget, "preparing the search", [&] {
            const TuningChoices defaultChoices;
            const CandidateBuilder builder(searchContext_, defaultChoices);
            const auto estimateWork = [&](ScheduleNode node) {
                return builder.getLoopInfo(builder.findHottestStatement(node))
                    ->estimateIterationCount();
            };
            std::vector<ScheduleNode> nodes =
                options.targetLoop ? std::vector{*options.targetLoop}
                                   : findIndependentNests(startVariant, skippedStatements_);
            std::erase_if(nodes, [omitted = findOmittedStatements(*startVariant.kernel),
                                  &startVariant](ScheduleNode node) {
                return std::ranges::includes(omitted, getStatements(startVariant.schedule, node));
            });
            std::ranges::sort(nodes, std::greater(), estimateWork);
            constexpr double minWorkFraction = 1e-3;
            for (const ScheduleNode node : nodes)
                if (estimateWork(node) >= minWorkFraction * estimateWork(nodes.front()))
                    nestSearches_.push_back(createNestSearch(node));
            for (const NestSearch& firstSearch : nestSearches_)
                for (const NestSearch& secondSearch : nestSearches_)
                    if (sharesStreamedArray(builder, firstSearch.getNode(), secondSearch.getNode()))
                        fusionPairs_.push_back({&firstSearch, &secondSearch,
                                                createNestSearch({firstSearch.getNode().begin,
                                                                  secondSearch.getNode().end, 0})});
        });
    }

    void exploreCandidates(const std::stop_token& stopToken) {
        std::list<NestSearch*> activeSearches;
        for (NestSearch& nestSearch : nestSearches_) {
            nestSearch.startSearch(stopToken);
            activeSearches.push_back(&nestSearch);
            reportProgress();
        }
        for (FusionPair& pair : fusionPairs_) {
            pair.fusedSearch.startFusedSearch(pair.getUnfusedSeconds(), stopToken);
            activeSearches.push_back(&pair.fusedSearch);
            reportProgress();
        }
        while (!activeSearches.empty()) {
            // Prefers the slowest nest, weighted by how many candidates it has had.
            const auto nextSearch =
                std::ranges::max_element(activeSearches, {}, [&](const NestSearch* nestSearch) {
                    constexpr double losingPairWeight = 0.25;
                    return nestSearch->getBestSeconds() / nestSearch->getCandidateCount() *
                           (isLosingPair(nestSearch) ? losingPairWeight : 1);
                });
            if (!(*nextSearch)->tryNextCandidate(stopToken))
                activeSearches.erase(nextSearch);
            reportProgress();
        }
    }

    void confirmBestCandidates(double budgetSeconds, const std::stop_token& stopToken) {
        std::vector<NestSearch*> sortedSearches = selectBestSearches();
        std::ranges::sort(sortedSearches, std::greater(), &NestSearch::getBestSeconds);
        for (NestSearch* selectedSearch : sortedSearches)
            selectedSearch->confirmBestCandidates(budgetSeconds, stopToken);
    }

    /// Discards the best candidate of the nest that made the result fail its check. With several
    /// changed nests, `passesCheck` tests each one's steps alone.
    void discardFailedCandidate(
        const std::function<bool(const std::vector<std::string>&)>& passesCheck) {
        std::vector<NestSearch*> changedSearches = selectBestSearches();
        std::erase_if(changedSearches,
                      [](const NestSearch* search) { return search->getBestSteps().empty(); });
        // If all others pass, the last one needs no test.
        const auto failedSearch = std::find_if(
            changedSearches.begin(), changedSearches.end() - 1, [&](const NestSearch* search) {
                return !passesCheck(formatSteps(search->getBestSteps()));
            });
        (*failedSearch)->discardBestCandidate();
    }

    SearchResult buildResult() {
        SearchResult result;
        Measurement& estimate = result.measurement;
        const Variant& startVariant = searchContext_.startVariant;
        estimate = {.stage = Measurement::Stage::TimingCurrent,
                    .threadCount = options_.runOptions.threadCount,
                    .parameters = options_.runOptions.parameters};
        describeMeasuredVariant(estimate, startVariant);
        if (!skippedStatements_.empty())
            result.skippedBlasCalls = formatBlasCalls(*startVariant.kernel, skippedStatements_);
        double totalSeconds = 0;
        for (const NestSearch* selectedSearch : selectBestSearches()) {
            result.steps.append_range(formatSteps(selectedSearch->getBestSteps()));
            totalSeconds += selectedSearch->getBestSeconds();
        }
        double startSeconds = 0;
        for (const NestSearch& nestSearch : nestSearches_) {
            result.candidateCount += nestSearch.getCandidateCount();
            startSeconds += nestSearch.getStartSeconds();
        }
        for (const FusionPair& pair : fusionPairs_)
            result.candidateCount += std::max(0, pair.fusedSearch.getCandidateCount() - 1);
        if (!options_.targetLoop && skippedStatements_.empty() &&
            std::ranges::all_of(nestSearches_, &NestSearch::hasStarted)) {
            estimate.currentTiming = {totalSeconds, 0, 1};
            estimate.baselineElapsedSeconds =
                startVariant.schedule == startVariant.kernel->originalSchedule ? startSeconds : 0;
        } else if (!result.steps.empty()) {
            result.partialSpeedup = startSeconds / totalSeconds;
        }
        return result;
    }

private:
    struct FusionPair {
        const NestSearch* first;
        const NestSearch* second;
        NestSearch fusedSearch;

        double getUnfusedSeconds() const {
            return first->getBestSeconds() + second->getBestSeconds();
        }
        double computeGain() const {
            constexpr double requiredTimeRatio = 0.95;
            return fusedSearch.hasStarted() && !fusedSearch.getBestSteps().empty()
                       ? requiredTimeRatio * getUnfusedSeconds() - fusedSearch.getBestSeconds()
                       : 0;
        }
    };

    void reportProgress() {
        if (onProgress_ && !cache_.isReplaying())
            onProgress_(buildResult());
    }

    bool isLosingPair(const NestSearch* search) const {
        return std::ranges::any_of(fusionPairs_, [&](const FusionPair& pair) {
            return &pair.fusedSearch == search && pair.computeGain() <= 0;
        });
    }

    /// Returns the searches of the pairs that gain most from fusion, and of the nests that are in
    /// none of those pairs.
    std::vector<NestSearch*> selectBestSearches() {
        std::vector<FusionPair*> profitablePairs;
        for (FusionPair& pair : fusionPairs_)
            if (pair.computeGain() > 0)
                profitablePairs.push_back(&pair);
        std::ranges::sort(profitablePairs, std::greater(), &FusionPair::computeGain);
        std::vector<NestSearch*> selectedSearches;
        std::set<const NestSearch*> coveredSearches;
        for (FusionPair* pair : profitablePairs)
            if (!coveredSearches.contains(pair->first) && !coveredSearches.contains(pair->second)) {
                coveredSearches.insert({pair->first, pair->second});
                selectedSearches.push_back(&pair->fusedSearch);
            }
        for (NestSearch& nestSearch : nestSearches_)
            if (nestSearch.hasStarted() && !coveredSearches.contains(&nestSearch))
                selectedSearches.push_back(&nestSearch);
        return selectedSearches;
    }

    const SearchOptions& options_;
    const SearchCache& cache_;
    const std::function<void(const SearchResult&)>& onProgress_;
    SearchContext searchContext_;
    std::set<std::size_t> skippedStatements_;
    std::vector<NestSearch> nestSearches_;
    std::vector<FusionPair> fusionPairs_;
};

/// Times and verifies the result of a search at full size.
class FinalCheck {
public:
    FinalCheck(const SearchTimer& timer, const Variant& startVariant, const SearchOptions& options,
               std::stop_token stopToken,
               const std::function<void(const SearchResult&)>& onProgress)
        : timer_(timer), startVariant_(startVariant), options_(options),
          stopToken_(std::move(stopToken)), onProgress_(onProgress) {}

    /// If it throws Cancelled, `result` holds a candidate that has not failed, with its estimate.
    void verifyResult(ScheduleSearch& search, SearchResult& result) const {
        selectVerifiedCandidate(search, result);
        if (result.steps.empty() || !isSlowerThanStart(result))
            return;
        result.steps.clear();
        result.measurement = {};
        result.measurement =
            result.startMeasurement ? *result.startMeasurement : measureResult(result);
        result.startMeasurement.reset();
    }

private:
    void selectVerifiedCandidate(ScheduleSearch& search, SearchResult& result) const {
        constexpr std::size_t maxRejectionCount = 4;
        for (;;) {
            result.measurement = measureResult(result);
            result.partialSpeedup.reset();
            if (result.steps.empty() || !isMismatch(result.measurement) ||
                result.rejectionReasons.size() == maxRejectionCount)
                return;
            search.discardFailedCandidate([this](const std::vector<std::string>& steps) {
                return !isMismatch(measureSteps(steps, {}));
            });
            const SearchResult runnerUp = search.buildResult();
            if (runnerUp.steps.empty())
                return;
            result.rejectionReasons.push_back(result.measurement.failureReason);
            result.steps = runnerUp.steps;
            result.measurement = runnerUp.measurement;
        }
    }

    /// The nests were timed separately, and may be slower together.
    bool isSlowerThanStart(SearchResult& result) const {
        if (startVariant_.schedule == startVariant_.kernel->originalSchedule)
            return computeSpeedup(result.measurement).value_or(1) < 1;
        if (!getVerifiedTiming(result.measurement))
            return false;
        const Measurement startMeasurement =
            options_.startMeasurement ? *options_.startMeasurement : measureStartVariant();
        const std::optional<TimingComparison> comparison =
            compareMeasurements(startMeasurement, result.measurement);
        if (comparison)
            result.startMeasurement = startMeasurement;
        return comparison && comparison->outcome == TimingComparison::Outcome::Slower;
    }

    /// A start variant that cannot be timed must not lose a verified result.
    Measurement measureStartVariant() const {
        RunOptions runOptions = options_.runOptions;
        runOptions.outputFiles.clear();
        try {
            return timer_.measureVariant(startVariant_, runOptions, stopToken_, {});
        } catch (const Cancelled&) {
            throw;
        } catch (const std::runtime_error&) {
            return {};
        }
    }

    Measurement measureResult(const SearchResult& result) const {
        return measureSteps(result.steps, [&](const Measurement& measurement) {
            if (onProgress_)
                onProgress_({.steps = result.steps,
                             .measurement = measurement,
                             .candidateCount = result.candidateCount,
                             .rejectionReasons = result.rejectionReasons});
        });
    }

    /// A candidate that crashes has failed its check.
    Measurement measureSteps(const std::vector<std::string>& steps,
                             const Measurer::ProgressCallback& onMeasurementProgress) const {
        try {
            return timer_.measureVariant(applyScript(startVariant_, joinStrings(steps, "\n")),
                                         options_.runOptions, stopToken_, onMeasurementProgress);
        } catch (const KernelCrashed& crash) {
            if (steps.empty())
                throw;
            return {.stage = Measurement::Stage::Done,
                    .checkStatus = Measurement::CheckStatus::Mismatch,
                    .failureReason = crash.what()};
        }
    }

    static bool isMismatch(const Measurement& measurement) {
        return measurement.checkStatus == Measurement::CheckStatus::Mismatch;
    }

    const SearchTimer& timer_;
    const Variant& startVariant_;
    const SearchOptions& options_;
    std::stop_token stopToken_;
    const std::function<void(const SearchResult&)>& onProgress_;
};

} // namespace

std::string getSearchStatusName(SearchStatus status) {
    switch (status) {
    case SearchStatus::Finished: return "finished";
    case SearchStatus::TimedOut: return "timed_out";
    case SearchStatus::Stopped: return "stopped";
    default: return "running";
    }
}

std::string describeSearchStatus(const SearchResult& result) {
    const auto describeProgress = [&] {
        switch (result.status) {
        case SearchStatus::Finished: return "finished after";
        case SearchStatus::TimedOut: return "ran out of time after";
        case SearchStatus::Stopped: return "was stopped after";
        default: return "has timed";
        }
    };
    std::string text = fmt::format("The search {} {} schedule{}.", describeProgress(),
                                   result.candidateCount, result.candidateCount == 1 ? "" : "s");
    for (const std::string& reason : result.rejectionReasons)
        text +=
            fmt::format(" A winner failed its check and gave way to the runner-up: {}.", reason);
    if (!result.skippedBlasCalls.empty())
        text += fmt::format(" It leaves the loops of {} alone, since the file may run that through "
                            "BLAS. To search one of them anyway, optimize within that loop.",
                            result.skippedBlasCalls);
    return text;
}

std::string describeEmptySearchResult(SearchStatus status) {
    switch (status) {
    case SearchStatus::Finished: return "Found nothing faster";
    case SearchStatus::TimedOut: return "Ran out of time before finding a faster schedule";
    default: return "Stopped before finding a faster schedule";
    }
}

std::string formatPartialSpeedup(const SearchResult& result) {
    return result.partialSpeedup
               ? "at least " + formatSpeedup(*result.partialSpeedup) + " on part of the kernel"
               : "";
}

SearchResult optimizeSchedule(const SearchTimer& timer, const Variant& startVariant,
                              const SearchOptions& options, const std::stop_token& stopToken,
                              const std::function<void(const SearchResult&)>& onProgress) {
    constexpr double explorationFraction = 0.87;
    std::stop_source searchStop;
    const auto endSearch = [&searchStop] { searchStop.request_stop(); };
    const std::stop_callback onStop(stopToken, endSearch);
    const std::stop_callback onFinishEarly(options.finishEarlyToken, endSearch);
    SearchDeadline explorationDeadline(searchStop.get_token());
    Clock::time_point endTime;
    const auto startBudget = [&] {
        endTime = Clock::now() + toClockDuration(options.budgetSeconds);
        explorationDeadline.setDeadline(
            endTime - toClockDuration((1 - explorationFraction) * options.budgetSeconds));
    };
    SearchCache cache(options.checkpoint, startBudget);
    if (!cache.isReplaying())
        startBudget();
    ScheduleSearch search(timer, startVariant, options, cache, onProgress);
    const bool isFinished = explorationDeadline.runUntilStopped(
        [&](const std::stop_token& phaseToken) { search.exploreCandidates(phaseToken); });
    const SearchStatus unfinishedStatus =
        searchStop.stop_requested() ? SearchStatus::Stopped : SearchStatus::TimedOut;
    cache.finishReplay();
    SearchDeadline confirmationDeadline(searchStop.get_token());
    confirmationDeadline.setDeadline(endTime);
    confirmationDeadline.runUntilStopped([&](const std::stop_token& phaseToken) {
        search.confirmBestCandidates(std::chrono::duration<double>(endTime - Clock::now()).count(),
                                     phaseToken);
    });

    SearchResult result = search.buildResult();
    result.status = isFinished ? SearchStatus::Finished : unfinishedStatus;
    result.checkpoint = cache.getCheckpoint();
    try {
        FinalCheck(timer, startVariant, options, stopToken, onProgress)
            .verifyResult(search, result);
    } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): keep the estimate
    }
    return result;
}

SearchResult optimizeSchedule(Measurer& measurer, const Variant& startVariant,
                              const SearchOptions& options, const std::stop_token& stopToken,
                              const std::function<void(const SearchResult&)>& onProgress) {
    return optimizeSchedule(makeSearchTimer(measurer), startVariant, options, stopToken,
                            onProgress);
}

} // namespace lw
