// What a search has built and timed. The search is a function of its timings, so a later search
// that starts with this cache returns to the same state without running code, and continues from
// there.
#pragma once

#include "codegen/search/candidate_builder.h"
#include "codegen/search/search_checkpoint.h"

namespace lw {

struct SearchCandidate {
    std::vector<Step> steps;
    Variant variant;
    TuningChoices choices;
    std::vector<TuningParameter> tuningParameters;
    double seconds = 0;
};

/// Keyed by the nest and the choices; nullopt if building the candidate exceeded a limit.
struct CandidateCache
    : std::map<std::pair<std::string, TuningChoices>, std::optional<SearchCandidate>> {};

class SearchCache {
public:
    /// With a `checkpoint`, calls `onReplayFinished` after the first timing that is not in it.
    SearchCache(const std::optional<SearchCheckpoint>& checkpoint,
                std::function<void()> onReplayFinished);

    /// Calls `buildCandidate` unless the nest `nestKey` has had a candidate with `choices`.
    std::optional<SearchCandidate>
    findOrBuildCandidate(const std::string& nestKey, const TuningChoices& choices,
                         const std::function<std::optional<SearchCandidate>()>& buildCandidate);

    /// Returns the time of the nest `nestKey` after `steps`, or nullopt if that exceeds
    /// `cutoffSeconds`. Calls `measureSeconds` unless the result is known.
    std::optional<double>
    findOrMeasureSeconds(const std::string& nestKey, const std::vector<Step>& steps,
                         double cutoffSeconds,
                         const std::function<std::optional<double>()>& measureSeconds);

    bool isReplaying() const { return isReplaying_; }
    void finishReplay();
    const SearchCheckpoint& getCheckpoint() const { return checkpoint_; }

private:
    SearchCheckpoint checkpoint_;
    std::function<void()> onReplayFinished_;
    bool isReplaying_;
};

} // namespace lw
