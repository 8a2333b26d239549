// What one step contributes to a schedule, found by replaying the script without it.
#pragma once

#include "model/history/exploration.h"

#include <expected>

namespace lw {

/// A script with the variant before each step.
struct StepReplay {
    std::vector<std::string> steps;
    std::vector<Variant> variants; ///< The unedited one, and then the result of each step.
};

/// Takes the variants of the steps that `previousReplay` starts with too from there.
StepReplay replaySteps(const Exploration& exploration, const StepReplay& previousReplay = {});

struct StepContribution {
    enum class Kind : std::uint8_t {
        Measured,
        WithinNoise,
        LowerBound, ///< The run without the step was stopped after `secondsWithoutStep`.
        NeededByLaterStep,
        NeededForLegality,
        DefinesResults, ///< The kernel computes something else without the step.
        NoEffect,       ///< The script gives the same schedule without the step.
        Failed,
    };

    Kind kind = Kind::Failed;
    // Of the whole kernel, for the first three kinds.
    double secondsWithStep = 0;
    double secondsWithoutStep = 0;
    double noiseSeconds = 0; ///< The smallest difference that the measurement could detect.
    std::string detail;      ///< The later step that needs this one, or why the measurement failed.

    bool isTimed() const { return kind <= Kind::LowerBound; }
};

/// Returns the legal variant that the script gives without step `stepIndex`, or why there is
/// nothing to time.
std::expected<Variant, StepContribution> omitStep(const StepReplay& replay, std::size_t stepIndex);

} // namespace lw
