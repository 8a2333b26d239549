// Arrays whose declared strides are not dense and row-major. The kernel holds such an array as the
// row-major array that its memory is, so analyses, generated code and timing need no strides:
//
//     A[i, j], shape [M, N], strides [1, M + 2]   =>   A[j][i], sizes [N][M + 2]
//     A[i],    shape [N],    strides [3]          =>   A[3 * i], sizes [3 * N]
//     A[i],    shape [N],    strides [S]          =>   A[i][0], sizes [N][S]
//
// Writers and .npy files use the declared axes, which `Array::declaredLayout` records.
#pragma once

#include "model/lifting/lift.h"
#include "model/lifting/passthrough_region.h"

namespace lw {

/// Variable -> its stride in elements for each of `Variable::sizes`, over integer arguments.
using StrideTable = std::map<std::size_t, std::vector<Expression>>;

struct DeclaredLayout {
    std::vector<Expression> shape;   ///< By declared axis, over Parameters.
    std::vector<Expression> strides; ///< Likewise.
    std::vector<std::size_t> axes;   ///< The declared axis of each dimension in memory.
    /// Of those dimensions, and of one more whose subscript is 0 if the smallest stride is
    /// symbolic.
    std::vector<Expression> paddedSizes;
    long innermostScale = 1; ///< The smallest stride if it is constant. It scales its subscript.
};

/// The routine with its arrays in memory order: the one that `liftStrided` lifts.
Routine convertToMemoryOrder(Routine routine, const StrideTable& strides);

/// Like liftRoutine. Dense row-major entries of `strides` have no effect. Strides that are negative
/// or not multiples of each other give a dense array and a note. An assignment to an array whose
/// elements provably overlap becomes an unsupported statement.
LiftResult liftStrided(Routine routine, const StrideTable& strides);

/// Converts the subscripts and sizes of `loweredRoutine`, which came from `kernel`, back to the
/// declared axes. Returns the strides of the converted variables. A temporary has no strides for
/// the leading dimensions that privatize it.
StrideTable restoreDeclaredAxes(LoweredRoutine& loweredRoutine, const Kernel& kernel);

/// Raises `extents` to the padded sizes that `array.sizes` lacks because they are not affine.
void applyDeclaredExtents(const Array& array, const std::vector<long>& parameters,
                          std::vector<long>& extents);

/// The declared shape, and each axis's stride in a buffer of `extents`. Both are empty unless the
/// array is a strided argument.
std::pair<std::vector<long>, std::vector<long>>
evaluateDeclaredLayout(const Array& array, const std::vector<long>& parameters,
                       const std::vector<long>& extents);

/// Parameter -> its value in `shape`, for each declared size of `array` that is one parameter.
std::map<std::size_t, long> matchDeclaredShape(const Array& array, const std::vector<long>& shape);

} // namespace lw
