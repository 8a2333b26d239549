#pragma once

#include "model/formats/common/declared_execution.h"

namespace lw {

/// `GEMM` and `DOT` call BLAS if they have an implementation type, and `ml::MatMul` expands to a
/// `GEMM` that does. The other library nodes expand to sequential loops.
LibraryNodeExecution classifyDaisytunerLibraryNode(const nlohmann::ordered_json& node);

} // namespace lw
