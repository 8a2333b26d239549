#pragma once

#include "model/kernel/kernel.h"

#include <cstdint>
#include <string>

namespace lw {

/// The result of timing a suggested step against the current schedule.
struct SuggestionTiming {
    enum class Status : std::uint8_t {
        Untimed,
        Pending,
        Faster, ///< By more than the noise of the two measurements.
        WithinNoise,
        Slower,
        Failed,
    };

    Status status = Status::Untimed;
    /// The current time divided by the time with the step. Zero unless both were measured.
    double speedup = 0;
    std::string detail; ///< The measured speedup as text, or the reason why there is none.
    bool operator==(const SuggestionTiming&) const = default;
};

/// What most likely limits a variant's speed.
struct Bottleneck {
    enum class Kind : std::uint8_t {
        None,
        MemoryTraffic,   ///< Cache lines arrive too slowly from a level beyond L1.
        DependenceChain, ///< Each iteration of the innermost loop depends on an earlier one.
        ScalarCode,      ///< The innermost loop has a non-unit stride, so it is not vectorized.
        InstructionThroughput, ///< Loads, stores and other non-arithmetic instructions.
        Arithmetic,            ///< The kernel runs near the arithmetic peak.
    };

    Kind kind = Kind::None;
    std::string description;
    std::size_t scheduledIndex = 0; ///< The scheduled statement that has the bottleneck.
    /// A legal script that is likely to remove the bottleneck; may be empty.
    std::string suggestedStep;
    std::string expectedEffect;              ///< What suggestedStep would achieve.
    std::optional<Variant> suggestedVariant; ///< The result of suggestedStep.
    SuggestionTiming timing;
};

/// Returns what is known about the suggested step; empty if there is none. Only a step that was
/// measured as faster is recommended.
std::string describeSuggestion(const Bottleneck& bottleneck);

} // namespace lw
