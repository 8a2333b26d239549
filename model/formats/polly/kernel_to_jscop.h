#pragma once

#include "model/kernel/kernel.h"
#include "model/support/json_input.h"

namespace lw {

/// Returns JSCoP for a kernel from another format, with its original schedule. Bodies that
/// round-trip through text go under the `loopwright` key.
Json convertKernelToJscop(const Kernel& kernel);

} // namespace lw
