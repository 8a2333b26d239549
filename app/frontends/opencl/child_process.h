#pragma once

#include "model/support/json_input.h"

#include <functional>

namespace lw {

/// Returns the result of `compute`, which runs in a copy of this process with a limit on its
/// processor time. Throws InputError with the cause if that process fails, crashes or times out.
Json computeInChildProcess(const std::function<Json()>& compute);

} // namespace lw
