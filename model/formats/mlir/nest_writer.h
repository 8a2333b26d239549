// Loops and branches as MLIR: `affine` where their bounds and conditions allow it, else `scf`.
#pragma once

#include "model/formats/common/generated_loops.h"
#include "model/formats/mlir/function_builder.h"

namespace lw {

/// The routine's arguments must already be bound in `builder`. Also allocates and frees the
/// temporaries.
void writeLoopNest(FunctionBuilder& builder, const GeneratedLoops& loops);

} // namespace lw
