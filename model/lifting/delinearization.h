// Delinearizes arrays that are one-dimensional in the input file: A[M * i + j] => A[i][j], with
// rows of M elements.
#pragma once

#include "model/lifting/grouping.h"

namespace lw {

/// Rewrites the bodies and the variables' sizes, and returns the indices of the delinearized
/// variables.
std::set<std::size_t> delinearizeArrays(std::vector<OperationGroup>& groups,
                                        FlatRoutine& operations);

} // namespace lw
