#pragma once

#include "model/kernel/kernel.h"
#include "model/kernel/violated_dependence.h"

namespace lw {

/// Why a dependence is only assumed: one of its accesses may not happen, or may go to another
/// element. Later enumerators leave less known about the access.
enum class MayAccessCause : std::uint8_t {
    None,
    Condition,
    UnknownElement,
    Aliasing,
    UnliftedCode
};

/// Such as "unlifted code".
std::string_view toString(MayAccessCause cause);

/// A set of value-based dependences, described in terms of the current schedule.
struct Dependence {
    std::size_t source = 0;
    std::size_t target = 0;
    std::size_t array = 0;
    DependenceKind kind = DependenceKind::Flow;
    /// For each loop around both statements: a number, or "+", "0+", "-", "0-" or "*" if it varies.
    std::vector<std::string> distance;
    std::string carryingLoop; ///< Empty for a loop-independent dependence.
    bool isViolated = false;
    /// Stands for the dependences on all scalars that are local to the unlifted statement `source`,
    /// of which `array` is the first.
    bool isOnUnliftedLocals = false;
    MayAccessCause mayAccessCause = MayAccessCause::None;
    auto operator<=>(const Dependence&) const = default;
};

/// Throws LimitExceeded if the solver's budget does not suffice.
std::vector<Dependence> computeDependences(const Variant& variant);

/// Returns the array's label, or a text such as "locals of S0".
std::string formatDependenceArray(const Kernel& kernel, const Dependence& dependence);

/// Such as "(0, 1, +)".
std::string formatDistance(const Dependence& dependence);

} // namespace lw
