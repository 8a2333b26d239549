// The state from which a search continues without timing a candidate twice.
#pragma once

#include <map>
#include <memory>
#include <string>

namespace lw {

struct CandidateCache;

struct SearchCheckpoint {
    struct ProbeResult {
        double seconds = 0;
        bool isLowerBound = false; ///< The run was stopped after `seconds`.
    };

    /// Keyed by a hash of the nest and the candidate's steps.
    std::map<std::string, ProbeResult> probeResults;
    /// Only saves the time to build the candidates again; may be null. A running search modifies
    /// it.
    std::shared_ptr<CandidateCache> candidateCache;
};

} // namespace lw
