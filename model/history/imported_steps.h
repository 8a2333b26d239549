// Turns a schedule that steps did not produce into steps: its order through recoverSteps, and then
// its loop annotations and packs.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

struct ImportedSteps {
    std::vector<std::string> steps;
    Variant variant;         ///< The result of `steps`.
    bool isComplete = false; ///< No `schedule` step is among them.
    /// One sentence for each annotation or pack that no step reproduces.
    std::vector<std::string> omissions;
};

enum class IllegalAnnotations : std::uint8_t { Keep, Omit };

/// Returns the steps from `start` to the order of `target`, with the annotations of `annotated`.
/// That has the same order, but may have unnamed and redundant loops. Sets its own budgets.
ImportedSteps importSchedule(const Variant& start, const Schedule& target,
                             const Schedule& annotated, IllegalAnnotations illegalAnnotations);

/// Takes the annotations from `target`, and keeps illegal ones.
ImportedSteps importSchedule(const Variant& start, const Schedule& target);

/// Returns `steps`, which apply to `start`, with ordinary steps in place of `schedule` and
/// `autoschedule`. Such a step is kept if no ordinary steps express it, or if they would change the
/// meaning of the loop names in the remaining steps or in `laterScript`. Throws InputError.
std::vector<std::string> expandScheduleSteps(Variant start, const std::vector<std::string>& steps,
                                             const std::string& laterScript = {});

/// Whether one of `steps` is neither `schedule` nor `autoschedule`.
bool hasOrdinaryStep(const std::vector<std::string>& steps);

Schedule withoutAnnotations(Schedule schedule);

} // namespace lw
