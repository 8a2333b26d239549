#pragma once

#include "model/lifting/grouping.h"

namespace lw {

/// Builds a kernel with a statement for each group, and an array for each variable that is neither
/// a local nor a parameter.
Kernel buildKernel(const std::vector<OperationGroup>& groups, FlatRoutine& operations,
                   const std::set<std::size_t>& flatArrays);

} // namespace lw
