// Local search for one independent nest of a kernel. It starts from the cost model's default
// choices and changes one at a time, first the recipes and then their numeric parameters, keeping
// each change that is faster.
#pragma once

#include "codegen/search/search_cache.h"
#include "codegen/search/timing_probe.h"

namespace lw {

class NestSearch {
public:
    NestSearch(SearchContext& searchContext, SearchCache& cache, ScheduleNode node,
               TimingProbe probe)
        : searchContext_(&searchContext), cache_(&cache), node_(node), probe_(std::move(probe)) {}

    /// Times the default candidate, and the start variant until it is known to be slower.
    void startSearch(const std::stop_token& stopToken);

    /// Starts a search that fuses the node's two nests, which take `unfusedSeconds` separately.
    void startFusedSearch(double unfusedSeconds, const std::stop_token& stopToken);

    /// Tries one more candidate. Returns false if there are none left.
    bool tryNextCandidate(const std::stop_token& stopToken);

    /// Times the best few candidates again, at full size if `budgetSeconds` allows.
    void confirmBestCandidates(double budgetSeconds, const std::stop_token& stopToken);

    /// Replaces the best candidate by the runner-up, or by the start variant if there is none.
    void discardBestCandidate();

    ScheduleNode getNode() const { return node_; }
    const std::vector<Step>& getBestSteps() const { return timedCandidates_.front().steps; }
    double getBestSeconds() const { return timedCandidates_.front().seconds; }
    /// A lower bound on the time of the start variant.
    double getStartSeconds() const { return startSeconds_; }
    int getCandidateCount() const { return candidateCount_; }
    bool hasStarted() const { return !timedCandidates_.empty(); }

private:
    using Candidate = SearchCandidate;

    std::string makeNestKey() const;
    std::optional<Candidate> buildCandidate(const TuningChoices& choices) const;
    void evaluateCandidate(Candidate candidate, double cutoffSeconds,
                           const std::stop_token& stopToken);
    std::optional<TuningChoices> generateNextChoices();

    SearchContext* searchContext_;
    SearchCache* cache_;
    ScheduleNode node_;
    TimingProbe probe_;
    bool fusesNests_ = false;
    std::vector<Candidate> timedCandidates_; ///< The best is first.
    std::optional<Candidate> incumbent_;     ///< The candidate that is being mutated.
    std::set<std::string> seenScripts_;
    int candidateCount_ = 0; ///< Excludes a candidate whose run was interrupted.
    std::set<std::pair<std::string, long>> triedMutations_; ///< In this round.
    bool hasImproved_ = false;                              ///< In this round.
    std::set<TuningChoices> tunedRecipes_;
    double startSeconds_ = 0;
};

} // namespace lw
