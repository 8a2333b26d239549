// Resolves the launch sizes of a kernel, and lowers its work-item function calls (launch queries).
#pragma once

#include "model/formats/opencl/work_item.h"

#include <llvm/IR/Function.h>

#include <map>

namespace lw {

struct LaunchSizes {
    Extents globalSize{1, 1, 1};
    Extents localSize{1, 1, 1};
    std::size_t dimensionCount = 1;
    bool isInferred = false;
};

/// A call of get_global_id or the like, or a load of one of pocl's globals.
bool isLaunchQuery(const llvm::Instruction& instruction);

bool isBarrier(const llvm::Instruction& instruction);

/// Returns `globalSize` and `localSize`, with a default that suits `kernel` for each that is empty.
/// Throws InputError.
LaunchSizes resolveLaunchSizes(llvm::Function& kernel, const std::vector<long>& globalSize,
                               const std::vector<long>& localSize);

/// Replaces size queries by constants, and id queries by arithmetic on placeholder calls whose
/// range LLVM knows.
void lowerLaunchQueries(llvm::Function& kernel, const LaunchSizes& sizes);

/// If `value` is such a placeholder call, returns its index in idNames.
std::optional<std::size_t> getIdIndex(const llvm::Value& value);

} // namespace lw
