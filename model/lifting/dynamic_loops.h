// Gives a static upper bound to each loop whose exit depends on data, and predicates its body, as
// in Benabderrahmane et al., "The polyhedral model is more widely applicable than you think":
//
//     for (i = 0; i < end[r]; i++)          count = checked_index(max(end[r], 0), limit + 1);
//         body                         =>   for (i = 0; i < limit; i++) if (i < count) body
//
//     for (i = 0; i < n && a[i] > 0; i++)   active = 1;
//         body                         =>   for (i = 0; i < n; i++)
//                                               if (active = active && a[i] > 0) body
//
// A loop without an affine bound of its own gets the limit, a new integer argument. The run-time
// check traps if the loop would have needed more iterations.
#pragma once

#include "model/lifting/routine.h"

namespace lw {

inline constexpr const char* tripLimitName = "max_trip_count";
inline constexpr long defaultTripLimit = 128;

struct DynamicLoops {
    std::size_t loopCount = 0;
    /// The source locations of the loops that the limit bounds.
    std::vector<std::string> limitedLoopLocations;
};

/// The first `implicitIndexCount` variables are indices of loops around the routine. The limit is
/// assumed to be at least `minTripLimit`.
DynamicLoops boundDynamicLoops(Routine& routine, std::size_t implicitIndexCount, long minTripLimit);

} // namespace lw
