// Formats the parts of a vectorization report, for `info` and the window.
#pragma once

#include "model/vectorization/vectorization.h"

namespace lw {

std::string_view toString(LaneAccess::Pattern pattern);
std::string_view toString(LaneVariable::Role role);
std::string_view toString(VectorForm form);

/// Such as "vectorizable, 4 lanes (the widest that is safe)".
std::string formatVectorVerdict(const VectorReport& report);

/// Such as "strided by n".
std::string formatAccessPattern(const LaneAccess& access);

/// Such as "reduction (add)" or "dependent, distance 4, at most 4 lanes".
std::string formatVariableRole(const LaneVariable& variable);

/// Such as "float fma" or "double exp (per lane)".
std::string formatLaneOperation(const LaneOperation& operation);

} // namespace lw
