// The loops of the C that is timed, in a form that a writer of another language can print. Packs
// are arrays and copy loops, jammed and unrolled copies are written out, and accumulators are
// variables.
#pragma once

#include "model/lifting/passthrough_region.h"

namespace lw {

/// A loop over the lanes of one vector. It starts at 0, has at least one iteration and at most
/// `width`, and contains no other loop. Its iterations may run in lockstep.
struct LaneLoop {
    long width = 0;
    std::vector<std::size_t> localVariables; ///< The scalars that are private to each lane.
    bool isTransfer = false; ///< It moves or combines accumulators, and is no user's statement.
};

/// A variable that is neither an argument nor allocated is a register: a scalar, or a vector whose
/// one subscript is the lane. Its first assignment has no subscript and sets all lanes, and it is
/// dead after the block of that assignment.
struct GeneratedLoops {
    /// A loop's step is positive, and its condition is `inductionVariable <= bound`. If it `isMap`,
    /// each iteration allocates its `privateVariables`. Bounds and affine subscripts divide only
    /// with floord. The assumptions are the kernel's context.
    LoweredRoutine lowered;
    std::vector<std::size_t> allocations;      ///< The variables that are allocated once.
    std::map<std::size_t, LaneLoop> laneLoops; ///< By induction variable.
};

} // namespace lw
