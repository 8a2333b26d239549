// The code of one work-item, as loopwright-opencl outputs it. Launch sizes are constants in it.
#pragma once

#include "model/lifting/routine.h"

#include <array>

namespace lw {

/// For x, y and z.
using Extents = std::array<long, 3>;

/// The routine's first variables are the group's ids, and then the ids within the group.
inline constexpr std::array<const char*, 6> idNames{"gx", "gy", "gz", "lx", "ly", "lz"};
inline constexpr std::size_t firstLocalId = 3;

/// A barrier is a statement with this unsupported reason.
inline constexpr std::string_view barrierName = "barrier";

/// An atomic load or store is an assignment with Stmt::isReduction.
struct WorkItem {
    Routine routine;
    std::vector<std::size_t> localMemory;    ///< The variables that a group shares.
    std::vector<std::size_t> constantTables; ///< Initialized by the first statements.
};

} // namespace lw
