// Declarations of the kernel's local buffers.
#pragma once

#include "codegen/c/code_lines.h"

namespace lw {

/// Returns `body` between the declarations and the deallocations of the buffers in `bufferIndices`.
CodeLines declareBuffers(CodeLines body, const std::vector<std::size_t>& bufferIndices,
                         const TaskNest& nest, const CSignature& signature);

/// Returns the function parameter for a buffer. A register is passed by value.
CArgument makeBufferArgument(std::size_t bufferIndex, const TaskNest& nest,
                             const CSignature& signature);

} // namespace lw
