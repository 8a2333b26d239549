// The OpenCL runtime of a reference module, as C source. It shares no code with the translation to
// the model: ids and built-in functions follow the OpenCL C specification directly.
#pragma once

#include "app/frontends/opencl/launch.h"

namespace lw {

/// The prefix of the runtime's symbols.
inline constexpr const char* runtimePrefix = "loopwright_";

/// Defines `loopwright_entry`, and with the prefix `get_global_id` and its like, `allocate_frame`,
/// `set_handle`, `finish_item` and `get_local_memory`. It calls `start_item(sizes, arrays)` for
/// each work-item, and `resume_item(handle)` after each barrier.
std::string generateLaunchSource(const LaunchSizes& sizes, std::size_t localArgumentCount);

/// Defines `void SYMBOL(RESULT*, ARGUMENT*...)`, which takes vectors and scalars by address.
/// Returns none if `builtin` has a type or a name that is not supported.
std::optional<std::string> generateBuiltinSource(const llvm::Function& builtin,
                                                 const std::string& symbol);

} // namespace lw
