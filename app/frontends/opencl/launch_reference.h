// The reference module of a launch. It runs the kernel's original IR one work-item at a time. Each
// work-item is a coroutine, which a barrier suspends until the rest of its work-group has arrived.
#pragma once

#include "app/frontends/opencl/launch.h"
#include "model/support/json_input.h"

namespace lw {

/// Consumes the module of `kernel`, in which all calls must have been inlined. Throws InputError.
Json buildLaunchReference(llvm::Function& kernel, const LaunchSizes& sizes,
                          const std::vector<std::string>& localArguments, const Json& request);

} // namespace lw
