// Infers array dimensions under which distinct subscripts address distinct memory locations.
#pragma once

#include "model/kernel/kernel.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// - Narrows the context to the parameter values that keep accesses within the known inner sizes,
///   as Polly's run-time check does. An array that always overruns a row is flattened instead.
/// - If `shouldDelinearize`, recovers `A[i][j]` from `A[1536 i + j]` where provably equivalent.
/// - Infers unknown inner sizes that do not depend on the parameters. For a kernel argument this is
///   an assumption about the caller's layout, and is made only if `shouldInferArgumentSizes`.
void inferArrayDimensions(Kernel& kernel, bool shouldDelinearize = true,
                          bool shouldInferArgumentSizes = true);

/// Whether splitting a subscript into `row` and `column` is evidence of two dimensions. A[2 i]
/// alone is no reason to make A[i][0].
bool isTwoDimensionalSplit(const isl::aff& row, const isl::aff& column);

struct RowMajorOffset {
    isl::aff offset;          ///< element -> its offset
    isl::val rowElementCount; ///< The product of the inner sizes that `offset` covers.
    bool isComplete = true;   ///< `offset` covers all the inner dimensions.
};

/// Linearizes the subscripts of `array` from `firstDimension` on, up to the first dimension whose
/// size is not constant. `space` is that of the array's elements.
RowMajorOffset computeRowMajorOffset(const Array& array, const isl::space& space,
                                     std::size_t firstDimension);

} // namespace lw
