// Finds the kernels of a file. A function that cannot be modelled is split at the operation that is
// the cause. The loops before and after that operation are then tried, and those inside it.
#pragma once

#include "app/frontends/mlir/lowered_function.h"
#include "model/support/json_input.h"

namespace lw {

/// Returns an entry for each kernel, with "routine" and "interface", and for each construct that is
/// not modelled, with "refusal" and "refused_at". `rejections` has those two keys for each kernel
/// that an earlier call returned and that could not be lifted, by its "id".
Json findKernels(const SourceFile& file, const Json& rejections);

/// Lowers the kernel whose entry has the "function_index" and the optional "region" of `request`.
/// Throws InputError or Refusal.
LoweredFunction lowerRequestedKernel(const SourceFile& file, const Json& request);

} // namespace lw
