// The straight-line code of lifted_bodies.h, and its folding into readable assignments.
#pragma once

#include "model/formats/polly/lifted_line.h"
#include "model/kernel/kernel.h"

namespace lw {

/// Converts `code` to a body. Each value is inlined at its use, unless it needs a local: to be used
/// twice, to be read before a later write, or to round a product. `code` must have no `input`
/// lines. Throws InputError.
Body foldStraightLineCode(const std::vector<LiftedLine>& code, const Kernel& kernel,
                          const Statement& statement);

} // namespace lw
