// Decides whether two timings differ by more than their noise. docs/results.md gives the rule.
#pragma once

#include "codegen/protocol/statistics.h"

#include <cstdint>
#include <optional>
#include <string>

namespace lw {

struct TimingComparison {
    enum class Outcome : std::uint8_t { Faster, Slower, WithinNoise };

    double speedup = 1;        ///< The reference's time divided by the compared time.
    double relativeSpread = 0; ///< The two spreads combined, as a fraction of `speedup`.
    Outcome outcome = Outcome::WithinNoise;
};

TimingComparison compareTimings(const Timing& referenceTiming, const Timing& timing);

/// Such as "1.90× slower than the previous step", for the `referenceName` "the previous step".
std::string describeTimingChange(const TimingComparison& comparison,
                                 const std::string& referenceName);

/// Returns the index of the fastest timing, followed by those that are within noise of it. Empty if
/// no element has a timing.
std::vector<std::size_t> findFastestTimings(const std::vector<std::optional<Timing>>& timings);

} // namespace lw
