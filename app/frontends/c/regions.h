// Finds the loop nests of a file. Whether bounds are affine is not known here, so each nest lists
// the sub-nests to try if it cannot be lifted.
#pragma once

#include "app/frontends/c/main_file_index.h"
#include "model/support/json_input.h"

#include <clang/AST/ASTContext.h>

namespace lw {

/// Returns an array of candidates. Each has `function`, `lines` and `parts`, plus either `routine`
/// with its byte range and bindings, or `construct` with `construct_line`.
Json findNests(clang::ASTContext& context, const MainFileIndex& fileIndex,
               const PreprocessorLog& preprocessorLog);

} // namespace lw
