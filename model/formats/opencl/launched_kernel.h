// Lifts one work-item and its launch to a kernel, and records its races and barrier divergence.
#pragma once

#include "model/formats/opencl/group_loops.h"
#include "model/lifting/lift.h"

#include <map>
#include <set>

namespace lw {

struct LaunchInfo {
    Grid grid;
    bool isGuessed = false;
    std::map<std::string, long> arguments; ///< Those that the user specified.
    bool assumesNoRaces = false;           ///< The user rules out the races that depend on data.
    /// The arguments that become constants, at their given or default values.
    std::set<std::string> constantArguments;
};

struct LaunchedKernel {
    LiftResult liftResult;
    bool hasDynamicLoops = false;
};

/// Throws InputError or LimitExceeded.
LaunchedKernel liftLaunchedKernel(WorkItem workItem, const LaunchInfo& launchInfo);

} // namespace lw
