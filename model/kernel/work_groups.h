// The launch geometry and synchronization of a kernel that runs as groups of work-items.
#pragma once

#include "model/kernel/violated_dependence.h"

namespace lw {

/// The source locations of the iterators over work-groups, and over the work-items of a group.
inline constexpr std::string_view workGroupSourceLocation = "groups";
inline constexpr std::string_view workItemSourceLocation = "work-items";

struct Barrier {
    /// A statement in the barrier's innermost loop, which runs directly after it or before it.
    std::size_t adjacentStatement = 0;
    bool isBefore = false;
    std::size_t depth = 0; ///< Enclosing loops: the adjacent statement's first iterators.
    std::string text;
};

struct WorkGroups {
    std::vector<long> globalSize;
    std::vector<long> localSize;
    bool isLaunchSizeAssumed = false;
    std::vector<Barrier> barriers;
    std::vector<std::size_t> localMemoryArrays; ///< Array indices.

    // If either of these is set, the kernel's behaviour is undefined and every schedule is illegal.
    std::vector<ViolatedDependence> races;
    std::string barrierDivergence;

    /// Describes a race that depends on data or on an assumed launch size, or that could not be
    /// ruled out.
    std::string unknownReason;

    bool hasUndefinedBehavior() const { return !races.empty() || !barrierDivergence.empty(); }
};

} // namespace lw
