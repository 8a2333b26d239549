#pragma once

#include <llvm/IR/Instructions.h>

#include <vector>

namespace lw {

using PhiWeb = std::vector<const llvm::PHINode*>;

/// Groups PHIs that feed each other, such as the `sum` of an outer loop and that of an inner loop,
/// if their live ranges do not interfere, so that one variable can hold them all.
std::vector<PhiWeb> coalescePhis(const PhiWeb& phis);

} // namespace lw
