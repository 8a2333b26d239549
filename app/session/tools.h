#pragma once

#include "model/formats/common/read_options.h"

namespace lw {

/// The ToolRunner. It may be called from any thread.
ToolResult runTool(const ToolRequest& request);

} // namespace lw
