#pragma once

#include "model/kernel/parameters.h"
#include "model/kernel/violated_dependence.h"

namespace lw {

enum class Legality : std::uint8_t { Legal, Illegal, Unknown };

struct Verdict {
    Legality legality = Legality::Unknown;
    /// One for each source, target, array and kind, up to `maxViolations`.
    std::vector<ViolatedDependence> violations;
    std::string unknownReason; ///< The reason for Unknown, or an error other than a violation.
};

std::string_view toString(Legality legality);

Verdict checkLegality(const Variant& variant, std::size_t maxViolations = 100);

/// Describes `violation` in one or two sentences.
std::string describeViolation(const Kernel& kernel, const ViolatedDependence& violation);

/// Returns why the schedule is not legal, or "" if it is.
std::string describeVerdict(const Kernel& kernel, const Verdict& verdict);

} // namespace lw
