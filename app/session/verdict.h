// What the user is told about the legality of the current schedule.
#pragma once

#include "model/analysis/legality.h"
#include "model/history/history.h"

namespace lw {

/// One message for each violated dependence, and then the reason for an unknown verdict.
std::vector<std::string> listProblems(const Kernel& kernel, const Verdict& verdict);

/// The step from which on a dependence stays violated. Earlier steps may be illegal on their own,
/// as a fusion is before the shift that enables it.
struct BreakingStep {
    std::string text;
    std::size_t number = 0; ///< Counted from 1, among all steps of the current variant.
    std::size_t stepCount = 0;
    std::size_t node = 0; ///< The node whose edit contains the step.
};

/// `verdict` is that of the history's current variant. Returns the step that breaks its first
/// violated dependence, or nullopt if there is none or the original violates it too.
std::optional<BreakingStep> findBreakingStep(const History& history, const Verdict& verdict);

/// Such as `Step 2 of 3 breaks it: "reverse S0.i"`.
std::string describeBreakingStep(const BreakingStep& step);

/// Steps that make an illegal schedule legal if they are inserted before one of its edits.
struct ProposedRepair {
    std::string steps;
    std::string illegalEdit;
    std::size_t illegalNode = 0; ///< The node of `illegalEdit` in the history.

    /// The edit to put in place of `illegalEdit`.
    std::string getRepairedEdit() const { return steps + "; " + illegalEdit; }
};

/// `verdict` is that of the history's current variant. Empty unless it is illegal.
std::vector<ProposedRepair> proposeRepairs(const History& history, const Verdict& verdict);

/// Returns `script` if it is short. Otherwise returns its verbs, such as "sink, 2 × fuse, skew".
std::string summarizeRepair(const std::string& script);

} // namespace lw
