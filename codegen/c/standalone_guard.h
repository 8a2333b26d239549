// A kernel that is exported as a standalone function has no original loops to fall back on. It
// therefore checks the model's assumptions about its arguments, and traps if they do not hold.
#pragma once

#include "codegen/c/lowering.h"

namespace lw {

/// The source of `code`, which is `lowerToC(variant)`, with checks of the context, of products of
/// parameters and of overlap. An OpenCL launch also gets an entry that checks the launch sizes.
std::string guardStandaloneKernel(const Variant& variant, const GeneratedCode& code);

} // namespace lw
