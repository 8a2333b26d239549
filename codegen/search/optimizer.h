// Searches for a fast schedule among scripts of ordinary steps. docs/optimize.md says how.
#pragma once

#include "codegen/search/search_checkpoint.h"
#include "codegen/search/search_timer.h"

namespace lw {

struct SearchOptions {
    RunOptions runOptions;
    double budgetSeconds = 20; ///< Excludes the baseline and the final check.
    /// A loop of the start variant; nullopt for the whole kernel, except for the nests of its BLAS
    /// calls. The search cannot time those, so it cannot know that loops are faster.
    std::optional<ScheduleNode> targetLoop;
    /// Ends the search as if `budgetSeconds` had elapsed: the best candidate so far is still timed
    /// and checked.
    std::stop_token finishEarlyToken;
    /// Continues an earlier search with the same start variant, `runOptions` and `targetLoop`. The
    /// budget then starts after the first new timing, so that every continuation makes progress.
    std::optional<SearchCheckpoint> checkpoint;
    /// A verified measurement of the start variant, if one exists; saves timing it again.
    std::optional<Measurement> startMeasurement;
};

enum class SearchStatus : std::uint8_t {
    Running,
    Finished, ///< No candidate is left.
    TimedOut,
    Stopped,
};

/// "running", "finished", "timed_out" or "stopped".
std::string getSearchStatusName(SearchStatus status);

struct SearchResult {
    std::vector<std::string> steps; ///< To apply to the start variant. Empty if nothing was faster.
    /// During the search: estimates from short runs, with at most a lower bound on the speedup.
    Measurement measurement;
    int candidateCount = 0;
    /// While only some loops have been timed: a lower bound on their speedup over the start
    /// variant.
    std::optional<double> partialSpeedup;
    SearchStatus status = SearchStatus::Running;
    /// For each winner that gave way to a runner-up: why it failed the final check.
    std::vector<std::string> rejectionReasons;
    /// Set if there are `steps`, and the start variant is not the original.
    std::optional<Measurement> startMeasurement;
    SearchCheckpoint checkpoint;  ///< Empty in progress reports.
    std::string skippedBlasCalls; ///< Such as "MatMul (S0, S1)", if their nests were not searched.
};

/// Such as "The search ran out of time after 12 schedules.", followed by the rejected winners.
std::string describeSearchStatus(const SearchResult& result);

/// The headline of a search that ended without steps. Only a finished one "found nothing faster".
std::string describeEmptySearchResult(SearchStatus status);

/// Such as "at least 2.00× on part of the kernel". Empty without a `partialSpeedup`.
std::string formatPartialSpeedup(const SearchResult& result);

/// `startVariant` must be legal. If `stopToken` is signalled, returns the best result so far,
/// unverified. A winner that fails verification gives way to the runner-up. If none of the best few
/// passes, the result has a `failureReason` and no speedup, and its steps must not be adopted.
/// Throws as Measurer::measureVariant does.
SearchResult optimizeSchedule(const SearchTimer& timer, const Variant& startVariant,
                              const SearchOptions& options, const std::stop_token& stopToken = {},
                              const std::function<void(const SearchResult&)>& onProgress = {});

/// Searches with the run times that `measurer` measures.
SearchResult optimizeSchedule(Measurer& measurer, const Variant& startVariant,
                              const SearchOptions& options, const std::stop_token& stopToken = {},
                              const std::function<void(const SearchResult&)>& onProgress = {});

} // namespace lw
