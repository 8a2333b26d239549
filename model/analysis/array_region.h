// Convex sets of array elements in machine integers, and the cache lines that they cover. Unless
// stated otherwise, the cost of an operation does not depend on the size of the set.
#pragma once

#include "model/kernel/parameters.h"
#include "model/support/integer_math.h"

#include <array>
#include <span>

namespace lw {

inline constexpr std::size_t maxArrayRank = 8;
using Subscripts = std::array<long, maxArrayRank>;

/// first, first + stride, ... up to last
struct StridedRange {
    long first = 0;
    long last = -1;
    long stride = 1;

    bool isEmpty() const { return last < first; }
    long getCount() const { return isEmpty() ? 0 : (last - first) / stride + 1; }
    bool contains(long value) const {
        return first <= value && value <= last && (stride == 1 || (value - first) % stride == 0);
    }
    /// Returns the member at relative position `fraction`, which is in [0, 1).
    long getAtFraction(double fraction) const;

    /// Keeps the members for which `coefficient * member + constant >= 0`.
    void applyConstraint(long coefficient, long constant);
    StridedRange clampToBounds(long minValue, long maxValue) const;
    /// Keeps the members that equal `residue` modulo `modulus`. Requires stride == 1.
    void applyCongruence(long modulus, long residue);

    bool operator==(const StridedRange&) const = default;
};

/// The row-major layout of an array in memory. A scalar has one subscript, which is zero.
struct ArrayLayout {
    long baseAddress = 0; ///< The address of the first element.
    long elementBytes = 8;
    std::vector<Interval> ranges;
    Subscripts strides{}; ///< In bytes.
    long totalBytes = 0;

    /// Throws LimitExceeded for too many subscripts, or more bytes than can be addressed.
    ArrayLayout(const ArrayShape& shape, long bytesPerElement, long startAddress);

    std::size_t getRank() const { return ranges.size(); }
    long getAddress(const Subscripts& element) const;
};

/// Consecutive elements of one row: from `firstElement` to the one whose last subscript is
/// `lastColumn`.
struct RowSegment {
    Subscripts firstElement{};
    long lastColumn = 0;
};

/// Returns the elements that cache line `line` holds.
std::vector<RowSegment> getLineSegments(const ArrayLayout& layout, long line, long lineBytes);

/// A box, intersected with linear constraints.
struct ArrayRegion {
    /// coefficients · element + constant >= 0
    struct LinearConstraint {
        Subscripts coefficients{};
        long constant = 0;
        std::size_t lastDimension = 0; ///< The last with a nonzero coefficient.
        bool operator==(const LinearConstraint&) const = default;
    };

    std::array<StridedRange, maxArrayRank> box;
    std::vector<LinearConstraint> constraints;

    /// Shrinks `box` to the constraints, and drops those that it then implies. Returns false if the
    /// region is empty.
    bool tightenBox(std::size_t rank);

    /// Returns the values of subscript `dimension`, given the preceding subscripts in `element`.
    StridedRange getSubscriptRange(std::size_t dimension, const Subscripts& element) const;

    long countElementsIn(std::span<const RowSegment> segments, std::size_t rank) const;
};

/// Adds `region` unless one of `regions` trivially contains it, and drops those that it contains.
void addRegion(std::vector<ArrayRegion>& regions, ArrayRegion region, std::size_t rank);

/// Counts the operations of an estimate, so that it stops at the same point on every machine.
using OperationCount = long;

/// Estimates how many cache lines the union of `regions` covers. Non-rectangular edges are sampled,
/// and the alignment of rows is averaged.
double estimateLineCount(std::span<const ArrayRegion> regions, const ArrayLayout& layout,
                         long lineBytes, OperationCount& operationCount);

/// The cache lines that map to one cache set.
struct ConflictingLines {
    long setCount = 1;
    long setIndex = 0;
    std::size_t lineLimit = 0;
    std::vector<long> lines;

    /// Adds the lines of `region` that map to setIndex, until there are lineLimit. Iterates over
    /// the region's rows or the set's lines, whichever are fewer.
    void addFromRegion(const ArrayRegion& region, const ArrayLayout& layout, long lineBytes,
                       OperationCount& operationCount);
    bool isLimitReached() const { return lines.size() >= lineLimit; }

private:
    void addByRow(const ArrayRegion& region, const ArrayLayout& layout, long lineBytes,
                  OperationCount& operationCount);
    void addLine(long line);
};

} // namespace lw
