#pragma once

#include "codegen/protocol/protocol.h"

#include <functional>

namespace lw {

/// Compiles and runs the request, reporting each stage from Running to Finished.
void executeRequest(const RunRequest& request,
                    const std::function<void(const RunReport&)>& sendReport);

} // namespace lw
