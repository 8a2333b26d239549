#pragma once

#include <llvm/IR/Function.h>

namespace lw {

/// Replaces each atomic read-modify-write operation with an atomic load, plain arithmetic and an
/// atomic store. That is equivalent because work-items run one at a time. Throws InputError for an
/// atomic operation that is not supported.
void expandAtomics(llvm::Function& kernel);

} // namespace lw
