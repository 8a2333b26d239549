#pragma once

#include <llvm/IR/Function.h>

namespace lw {

/// Replaces calls of OpenCL's arithmetic, conversion, and vector load and store built-ins with
/// plain instructions and scalar math.h calls. Other calls are unchanged.
void expandBuiltins(llvm::Function& kernel);

} // namespace lw
