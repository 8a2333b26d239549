// Compiles only the marked region of a file to unoptimized LLVM IR. The region stays in its
// original function, with its declarations, but all other statements are removed.
#pragma once

#include <clang/Frontend/FrontendAction.h>

namespace lw {

/// The action prints a module for ReferenceModule::ir, or reports an error.
std::unique_ptr<clang::FrontendAction> createRegionEmitter();

} // namespace lw
