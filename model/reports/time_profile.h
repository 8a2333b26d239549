// How the measured time of a schedule divides among its loops and statements.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// All fractions are of `totalSeconds`, and add up to 1.
struct TimeProfile {
    /// The code that was sampled.
    enum class Source : std::uint8_t {
        TimedCode,
        Model,           ///< The model's original order, instead of the user's source.
        SubsampledModel, ///< The same, with only some iterations of each outermost loop.
    };

    /// For each node of getScheduleNodes, without the nodes inside it. A loop's own time is that of
    /// its control, its packs and copies, and its barrier.
    std::vector<double> selfFractions;
    double setupFraction = 0; ///< Allocation and run-time checks, outside all nests.
    double unattributedFraction = 0;
    std::size_t sampleCount = 0;
    Source source = Source::TimedCode;
    double totalSeconds = 0;
    double relativeSpread = 0; ///< Of `totalSeconds`.
};

/// A part of a profile's time, with bounds that cover the sampling error and the timing's spread.
struct TimeEstimate {
    double fraction = 0;
    double seconds = 0;
    double minSeconds = 0;
    double maxSeconds = 0;
    bool isPrecise = false; ///< It rests on enough samples to be stated as a number.
};

/// Scales the fractions so that they add up to 1. If all are zero, all time is unattributed.
void normalizeFractions(TimeProfile& profile);

TimeEstimate estimateTime(const TimeProfile& profile, double fraction);

/// Returns the fraction of each of the kernel's statements. A loop's own time is divided among its
/// statements in proportion to theirs.
std::vector<double> computeStatementFractions(const TimeProfile& profile, const Variant& variant);

struct NodeTime {
    TimeEstimate current; ///< Including the nodes inside it.
    /// Of the node's statements in the original. Unknown if it has only a part of a split one.
    std::optional<TimeEstimate> original;
};

/// Returns one element for each node of getScheduleNodes. `originalProfile` is that of the source
/// kernel's original schedule.
std::vector<NodeTime> computeNodeTimes(const Variant& variant, const TimeProfile& currentProfile,
                                       const TimeProfile& originalProfile);

} // namespace lw
