#pragma once

#include "model/kernel/parameters.h"

#include <cstdint>
#include <string_view>

namespace lw {

enum class DependenceKind : std::uint8_t {
    Flow,   ///< A write, then a read.
    Anti,   ///< A read, then a write.
    Output, ///< Two writes.
};

constexpr std::string_view toString(DependenceKind kind) {
    switch (kind) {
    case DependenceKind::Flow: return "flow";
    case DependenceKind::Anti: return "anti";
    default: return "output";
    }
}

/// How a schedule violates a dependence.
enum class ViolationCause : std::uint8_t {
    Reversed,         ///< The target now runs first.
    EqualTime,        ///< The schedule gives both the same time.
    ParallelLoop,     ///< A parallel loop carries the dependence.
    VectorLoop,       ///< Both run in the same vector.
    PartialReduction, ///< One is a reduction with partial results that the other does not see.
    WorkGroupRace,    ///< Under any schedule: they belong to different work-groups.
    WorkItemRace,     ///< Likewise for work-items of one group with no barrier between them.
};

struct StatementInstance {
    std::size_t statement = 0;
    std::vector<long> iteration;
    auto operator<=>(const StatementInstance&) const = default;
};

/// Two iterations that access the same element, and whose order the schedule does not preserve.
struct ViolatedDependence {
    DependenceKind kind = DependenceKind::Flow;
    ViolationCause cause = ViolationCause::Reversed;
    StatementInstance source;
    StatementInstance target;
    std::size_t array = 0;
    std::vector<long> element;
    ParameterValues parameters;
    std::string loop; ///< The responsible loop; empty if the statement order is responsible.
};

/// A race is a defect of the kernel itself, which no step can remove.
inline bool isRace(const ViolatedDependence& violation) {
    return violation.cause == ViolationCause::WorkGroupRace ||
           violation.cause == ViolationCause::WorkItemRace;
}

} // namespace lw
