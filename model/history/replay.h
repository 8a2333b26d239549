#pragma once

#include "model/history/history.h"

namespace lw {

struct ReplayResult {
    History history;
    /// For each step of the current variant that no longer applies: the step, and why.
    std::vector<std::string> droppedSteps;
};

/// Replays `history` on `program`, a reloaded version of its file: applies every step that still
/// applies, in all branches and kernels. The kernel of the same name stays selected, if it still
/// exists.
ReplayResult replayHistory(const History& history, Program program);

} // namespace lw
