// Data races, and barriers that only some work-items of a group reach.
#pragma once

#include "model/kernel/work_groups.h"
#include "model/lifting/routine.h"

namespace lw {

struct Hazards {
    std::vector<ViolatedDependence> races;
    std::string divergence;
    /// Races that happen only for some data.
    std::vector<ViolatedDependence> possibleRaces;

    /// The parameter values, other than the analyzed ones, at which there is a race or divergence.
    std::optional<Set> otherHazardousValues;
    std::string otherHazardExample;
};

/// Finds the hazards at the parameter `values`. The kernels are lifted from the two routines of
/// GroupLoops; `barrierKernel` may be null. `workItem` tells which accesses are atomic. Call it
/// within a budget.
Hazards findHazards(const std::shared_ptr<const Kernel>& launchKernel, const Kernel* barrierKernel,
                    const Routine& workItem, const ParameterValues& values);

/// Such as "barrier on line 7".
std::string describeBarrier(const Statement& barrier);

} // namespace lw
