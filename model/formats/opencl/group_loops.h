// Converts one work-item to a loop nest for the whole launch, as pocl does:
//
//     a = in[i]; tile[lx] = a;         for gx
//     barrier();                 =>      for lx: a[lx] = in[i]; tile[lx] = a[lx]
//     out[i] = a + tile[63 - lx];        barrier
//                                        for lx: out[i] = a[lx] + tile[63 - lx]
#pragma once

#include "model/formats/opencl/work_item.h"

namespace lw {

struct Grid {
    Extents groupCounts{1, 1, 1};
    Extents localSizes{1, 1, 1};

    long getGlobalSize(std::size_t axis) const { return groupCounts[axis] * localSizes[axis]; }
    long countWorkItems() const { return getGlobalSize(0) * getGlobalSize(1) * getGlobalSize(2); }
};

/// The kind of data-dependent condition that encloses a barrier.
enum class DataGuard : std::uint8_t { None, Uniform, Varying };

struct GroupLoops {
    /// Each barrier is an opaque statement outside the work-item loops, in the iterations in which
    /// the group may reach it.
    Routine launchRoutine;
    /// Only the barriers, inside the work-item loops. Empty if no divergence is possible.
    Routine barrierRoutine;
};

/// The unsupported reason that identifies a barrier under `guard` in either routine. It starts with
/// barrierName.
std::string getBarrierTag(DataGuard guard);

GroupLoops buildGroupLoops(const WorkItem& workItem, const Grid& grid);

} // namespace lw
