#pragma once

#include "model/formats/common/declared_execution.h"

namespace lw {

/// A matrix product calls BLAS unless its implementation is `pure`, which is DaCe's default.
LibraryNodeExecution classifyDaceLibraryNode(const nlohmann::ordered_json& node);

} // namespace lw
