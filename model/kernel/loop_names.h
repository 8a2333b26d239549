#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Creates a loop dimension for each of `inductionVariables`, named after the iterators that it
/// involves: `j` for j or i + j, `j_t` for floor(j / 32). The result starts with `outerDimensions`,
/// unchanged.
std::vector<LoopDimension>
createNamedLoopDimensions(const Statement& statement,
                          const std::vector<LoopDimension>& outerDimensions,
                          const std::vector<isl::aff>& inductionVariables);

/// Returns `i` for `i`, `i_t` and `i_tt`.
std::string stripTileSuffix(const std::string& name);

} // namespace lw
