// Parses the C text of a SCoP's statements, and chooses the element types that the format omits.
#pragma once

#include "model/history/program.h"

namespace lw::openscop {

/// `texts` has the body of each statement, if any, in terms of the kernel's names. An array has its
/// type in `declaredTypes`, which is indexed by name; or else int, if a body applies an integer
/// operator to it; or else double. Returns notes on those assumptions and on the bodies that were
/// rejected.
std::vector<ProgramNote> readBodies(Kernel& kernel,
                                    const std::vector<std::optional<std::string>>& texts,
                                    const std::map<std::string, ScalarType>& declaredTypes);

} // namespace lw::openscop
