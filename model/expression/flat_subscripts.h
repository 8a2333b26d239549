// The steps of delinearization that do not depend on how subscripts are represented:
// A[(i * N + j) * M + k] => A[i][j][k].
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace lw {

template <class Subscript>
struct RowAndColumn {
    Subscript row;
    Subscript column;
};

/// Splits the row-major `offset` into `rank` subscripts, and returns them outermost first. `rank`
/// must be positive. `splitDimension(offset, dimension)` is called from the innermost dimension
/// down to dimension 1. It returns an optional RowAndColumn for that dimension's size. If it
/// returns nullopt, the result has fewer than `rank` subscripts, and the first is the offset that
/// was not split.
template <class Subscript, class SplitDimension>
std::vector<Subscript> delinearizeOffset(Subscript offset, std::size_t rank,
                                         const SplitDimension& splitDimension) {
    std::vector<Subscript> subscripts;
    for (std::size_t dimension = rank; dimension-- > 1;) {
        std::optional<RowAndColumn<Subscript>> split =
            splitDimension(std::as_const(offset), dimension);
        if (!split)
            break;
        subscripts.push_back(std::move(split->column));
        offset = std::move(split->row);
    }
    subscripts.push_back(std::move(offset));
    std::ranges::reverse(subscripts);
    return subscripts;
}

/// Candidates for constant row lengths, longest first.
using RowLengths = std::set<long, std::greater<>>;

/// Calls `trySplit(rowLength, previousLength)` for each of `candidates` above 1 that divides
/// `previousLength`, which is the last length for which it returned true, or 0 before that.
template <class TrySplit>
void splitByRowLengths(const RowLengths& candidates, const TrySplit& trySplit) {
    long previousLength = 0;
    for (const long rowLength : candidates)
        if (rowLength > 1 && previousLength % rowLength == 0 && trySplit(rowLength, previousLength))
            previousLength = rowLength;
}

} // namespace lw
