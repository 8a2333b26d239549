#pragma once

#include "app/frontends/opencl/passes.h"
#include "model/formats/opencl/work_item.h"

namespace lw {

/// Translates the basic blocks of a canonicalized `kernel` to loops and branches. For an
/// unsupported construct, throws InputError with the construct and its line.
WorkItem translateKernel(llvm::Function& kernel, const FunctionAnalyses& analyses,
                         const std::vector<std::string>& localArguments);

} // namespace lw
