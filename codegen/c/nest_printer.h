// Prints isl's loop AST as the functions of a C file.
#pragma once

#include "codegen/c/code_lines.h"

namespace lw {

/// Outlined functions come first, and the kernel function last.
CodeLines printFunctions(const Kernel& kernel, const TaskNest& nest, const CSignature& signature);

} // namespace lw
