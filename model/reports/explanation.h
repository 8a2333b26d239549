// A script grouped by the nests of the schedule that it produces, with each nest's time.
// docs/explain.md describes the rules; explanation_text.h puts the result into words.
#pragma once

#include "model/reports/step_contribution.h"
#include "model/reports/step_scope.h"
#include "model/reports/time_profile.h"

namespace lw {

struct ExplainedStep {
    std::string text;
    std::string description;
    StepScope scope;
    std::optional<StepContribution> contribution;
};

/// Memory that the generated code uses beside the kernel's arguments.
struct TemporaryBuffer {
    enum class Purpose : std::uint8_t { ScratchArray, PrivateCopy, Pack, PartialResults };

    std::string name;
    Purpose purpose = Purpose::ScratchArray;
    double bytes = 0; ///< Of one copy.
    bool isPerThread = false;
    std::set<std::size_t> statements; ///< Those that access it.
};

struct TimeComparison {
    TimeEstimate original;
    TimeEstimate current;
};

struct ExplainedStatement {
    std::string code; ///< Its body on one line; empty if it was not lifted.
    std::optional<TimeComparison> times;
};

/// One top-level loop or statement, or several that hold parts of the same statements.
struct StepGroup {
    std::set<std::size_t> statements;
    std::vector<ScheduleNode> nodes;
    /// The hottest statement, or the most deeply nested one while there are no times.
    std::size_t mainStatement = 0;
    std::vector<std::size_t> stepIndices; ///< The steps that act on no other group.
    std::string summary;                  ///< What those steps do, in one sentence.
    std::vector<TemporaryBuffer> addedBuffers;
    std::optional<TimeComparison> times;
};

struct Explanation {
    Variant variant;
    std::vector<ExplainedStep> steps;
    std::vector<ExplainedStatement> statements; ///< One for each of the kernel's.
    /// In program order, or once they have times, by decreasing time in the original.
    std::vector<StepGroup> nests;
    StepGroup sharedGroup; ///< The steps and buffers that span several nests. It has no times.

    struct Profiles {
        TimeProfile original;
        TimeProfile current;
    };
    std::optional<Profiles> profiles;
};

/// Groups the steps of `replay`, and the `addedBuffers` of its last variant, by nest.
Explanation explainSteps(const StepReplay& replay,
                         const std::vector<TemporaryBuffer>& addedBuffers = {});

/// Gives the nests and statements their times, and sorts the nests. Does no isl work.
void assignTimes(Explanation& explanation, const Explanation::Profiles& profiles);

/// Returns the index of every step, those of the hottest nests first.
std::vector<std::size_t> listStepsByNest(const Explanation& explanation);

/// Returns the statements of `group` that take a notable share of either time, the hottest first.
/// Empty if it has only one statement or no times.
std::vector<std::size_t> listHotStatements(const Explanation& explanation, const StepGroup& group);

} // namespace lw
