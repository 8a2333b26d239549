// The reference module of a function: MLIR's own lowering to LLVM IR.
#pragma once

#include "app/frontends/mlir/lowered_function.h"
#include "model/support/json_input.h"

namespace lw {

/// Consumes the module that contains `function`. `request` is a reference request with two more
/// keys, whose values are indices of its arrays: "globals" by symbol, and "results" in order.
/// Throws InputError.
Json lowerFunctionReference(const LoweredFunction& function, const Json& request);

} // namespace lw
