#include "model/analysis/array_region.h"

#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

bool containsRegion(const ArrayRegion& outerRegion, const ArrayRegion& innerRegion,
                    std::size_t rank) {
    for (std::size_t dimension = 0; dimension < rank; ++dimension) {
        const StridedRange& outerRange = outerRegion.box[dimension];
        const StridedRange& innerRange = innerRegion.box[dimension];
        if (outerRange.last < innerRange.last || !outerRange.contains(innerRange.first) ||
            (outerRange.stride > 1 && innerRange.stride % outerRange.stride != 0))
            return false;
    }
    return outerRegion.constraints.empty() || outerRegion.constraints == innerRegion.constraints;
}

/// Returns the maximum of `sign` times the left side of `constraint` over the box, omitting the
/// term of `excludedDimension`.
long maximizeConstraint(const ArrayRegion::LinearConstraint& constraint, const ArrayRegion& region,
                        std::size_t excludedDimension, long sign) {
    long sum = sign * constraint.constant;
    for (std::size_t dimension = 0; dimension <= constraint.lastDimension; ++dimension)
        if (const long coefficient = sign * constraint.coefficients[dimension];
            dimension != excludedDimension)
            sum += coefficient *
                   (coefficient > 0 ? region.box[dimension].last : region.box[dimension].first);
    return sum;
}

/// Counts the cache lines of a union of regions. It partitions each dimension in turn into slabs,
/// each of which intersects a fixed set of regions.
class CacheLineCounter {
public:
    using RegionList = std::vector<const ArrayRegion*>;

    CacheLineCounter(const ArrayLayout& layout, long lineBytes, OperationCount& operationCount)
        : layout_(layout), lineBytes_(lineBytes), operationCount_(operationCount) {}

    /// The row's address is known only modulo `alignment`, since the row represents many rows.
    double countLines(const RegionList& regions, std::size_t dimension, long alignment) {
        std::vector<RegionRange> regionRanges;
        regionRanges.reserve(regions.size());
        for (const ArrayRegion* region : regions)
            if (const StridedRange range = region->getSubscriptRange(dimension, element_);
                !range.isEmpty())
                regionRanges.push_back({region, range});
        operationCount_ += 8 + 2 * std::ssize(regions);
        return dimension + 1 == layout_.getRank()
                   ? countLinesInRow(regionRanges, alignment)
                   : countLinesInSlabs(regionRanges, dimension, alignment);
    }

private:
    struct RegionRange {
        const ArrayRegion* region = nullptr;
        StridedRange range;
    };

    double countLinesInSlabs(const std::vector<RegionRange>& regionRanges, std::size_t dimension,
                             long alignment) {
        std::vector<long> boundaries;
        boundaries.reserve(2 * regionRanges.size());
        for (const RegionRange& regionRange : regionRanges)
            boundaries.insert(boundaries.end(),
                              {regionRange.range.first, regionRange.range.last + 1});
        std::ranges::sort(boundaries);
        boundaries.erase(std::ranges::unique(boundaries).begin(), boundaries.end());
        double lineCount = 0;
        std::vector<RegionRange> slabRanges;
        for (std::size_t boundaryIndex = 1; boundaryIndex < boundaries.size(); ++boundaryIndex) {
            slabRanges.clear();
            for (const RegionRange& regionRange : regionRanges)
                if (const StridedRange clampedRange = regionRange.range.clampToBounds(
                        boundaries[boundaryIndex - 1], boundaries[boundaryIndex] - 1);
                    !clampedRange.isEmpty())
                    slabRanges.push_back({regionRange.region, clampedRange});
            operationCount_ += std::ssize(regionRanges) / 2;
            // Regions with a row stride are counted separately, unless they select the same rows.
            const auto isDense = [](const RegionRange& regionRange) {
                return regionRange.range.stride == 1;
            };
            const bool hasDense = std::ranges::any_of(slabRanges, isDense);
            while (!slabRanges.empty()) {
                const StridedRange rows = hasDense ? StridedRange{boundaries[boundaryIndex - 1],
                                                                  boundaries[boundaryIndex] - 1}
                                                   : slabRanges.front().range;
                RegionList matchingRegions;
                std::erase_if(slabRanges, [&](const RegionRange& regionRange) {
                    const bool hasSameRows = hasDense || regionRange.range == rows;
                    if (hasSameRows)
                        matchingRegions.push_back(regionRange.region);
                    return hasSameRows;
                });
                lineCount += countLinesInSlab(matchingRegions, rows, dimension, alignment);
            }
        }
        return lineCount;
    }

    double countLinesInSlab(const RegionList& regions, StridedRange rows, std::size_t dimension,
                            long alignment) {
        constexpr long maxSampleCount = 4;
        const auto isNonRectangular = [&](const ArrayRegion* region) {
            return std::ranges::any_of(region->constraints,
                                       [&](const ArrayRegion::LinearConstraint& constraint) {
                                           return constraint.lastDimension > dimension &&
                                                  constraint.coefficients[dimension] != 0;
                                       });
        };
        const long rowCount = rows.getCount();
        const long sampleCount =
            std::ranges::any_of(regions, isNonRectangular) ? std::min(rowCount, maxSampleCount) : 1;
        const long strideBytes = layout_.strides[dimension] * rows.stride;
        double linesPerRow = 0;
        for (long sample = 0; sample < sampleCount; ++sample) {
            element_[dimension] =
                rows.getAtFraction((static_cast<double>(sample) + 0.5) / sampleCount);
            linesPerRow += countLines(regions, dimension + 1,
                                      rowCount > 1 ? std::gcd(alignment, strideBytes) : alignment) /
                           static_cast<double>(sampleCount);
        }
        // Rows that lie close together share lines.
        return linesPerRow +
               static_cast<double>(rowCount - 1) *
                   std::min(linesPerRow, static_cast<double>(strideBytes) / lineBytes_);
    }

    double countLinesInRow(std::vector<RegionRange>& regionRanges, long alignment) {
        std::ranges::sort(regionRanges, {},
                          [](const RegionRange& regionRange) { return regionRange.range.first; });
        const long elementBytes = layout_.elementBytes;
        const long elementsPerLine = std::max(1L, lineBytes_ / elementBytes);
        double lineCount = 0;
        for (std::size_t index = 0; index < regionRanges.size();) {
            StridedRange mergedRange = regionRanges[index].range;
            for (++index; index < regionRanges.size() &&
                          regionRanges[index].range.first <= mergedRange.last + elementsPerLine;
                 ++index) {
                mergedRange.last = std::max(mergedRange.last, regionRanges[index].range.last);
                mergedRange.stride = std::min(mergedRange.stride, regionRanges[index].range.stride);
            }
            element_[layout_.getRank() - 1] = mergedRange.first;
            const long startAddress = layout_.getAddress(element_);
            const long alignmentUnitCount =
                (startAddress + (mergedRange.last - mergedRange.first) * elementBytes) / alignment -
                startAddress / alignment;
            lineCount += mergedRange.stride > elementsPerLine
                             ? static_cast<double>(mergedRange.getCount())
                             : 1 + static_cast<double>(alignmentUnitCount * alignment) / lineBytes_;
        }
        return lineCount;
    }

    const ArrayLayout& layout_;
    long lineBytes_;
    OperationCount& operationCount_;
    Subscripts element_{};
};

/// Calls `visit` on each row of `region` until it returns false.
template <class Visitor>
bool forEachRow(const ArrayRegion& region, std::size_t rank, std::size_t dimension,
                Subscripts& element, const Visitor& visit) {
    const StridedRange range = region.getSubscriptRange(dimension, element);
    if (dimension + 1 == rank) {
        element[dimension] = range.first;
        return range.isEmpty() || visit(range);
    }
    for (element[dimension] = range.first; element[dimension] <= range.last;
         element[dimension] += range.stride)
        if (!forEachRow(region, rank, dimension + 1, element, visit))
            return false;
    return true;
}

} // namespace

long StridedRange::getAtFraction(double fraction) const {
    const long memberCount = getCount();
    return first +
           stride * std::min(memberCount - 1,
                             static_cast<long>(fraction * static_cast<double>(memberCount)));
}

void StridedRange::applyConstraint(long coefficient, long constant) {
    if (coefficient > 0)
        *this =
            clampToBounds(coefficient == 1 ? -constant : -floorDivide(constant, coefficient), last);
    else if (coefficient < 0)
        last = std::min(last, coefficient == -1 ? constant : floorDivide(constant, -coefficient));
    else if (constant < 0)
        last = first - 1;
}

StridedRange StridedRange::clampToBounds(long minValue, long maxValue) const {
    StridedRange clampedRange{first, std::min(last, maxValue), stride};
    if (minValue > first)
        clampedRange.first =
            stride == 1 ? minValue : minValue + floorModulo(first - minValue, stride);
    return clampedRange;
}

void StridedRange::applyCongruence(long modulus, long residue) {
    first += floorModulo(residue - first, modulus);
    stride = modulus;
}

ArrayLayout::ArrayLayout(const ArrayShape& shape, long bytesPerElement, long startAddress)
    : baseAddress(startAddress), elementBytes(bytesPerElement), totalBytes(bytesPerElement) {
    if (shape.extents.size() > maxArrayRank)
        throw LimitExceeded(
            fmt::format("an array has {} dimensions; the memory model supports up to {} dimensions",
                        shape.extents.size(), maxArrayRank));
    for (std::size_t dimension = 0; dimension < shape.extents.size(); ++dimension)
        ranges.push_back(
            {shape.lowerBounds[dimension],
             shape.lowerBounds[dimension] + std::max(1L, shape.extents[dimension]) - 1});
    if (ranges.empty())
        ranges.push_back({0, 0});
    constexpr long maxAddress = 1L << 60;
    for (std::size_t dimension = getRank(); dimension-- > 0;) {
        strides[dimension] = totalBytes;
        if (__builtin_mul_overflow(totalBytes, ranges[dimension].last - ranges[dimension].first + 1,
                                   &totalBytes) ||
            totalBytes > maxAddress - baseAddress)
            throw LimitExceeded("at these sizes the arrays are larger than any address space");
    }
}

long ArrayLayout::getAddress(const Subscripts& element) const {
    long address = baseAddress;
    for (std::size_t dimension = 0; dimension < getRank(); ++dimension)
        address += (element[dimension] - ranges[dimension].first) * strides[dimension];
    return address;
}

std::vector<RowSegment> getLineSegments(const ArrayLayout& layout, long line, long lineBytes) {
    std::vector<RowSegment> segments;
    const std::size_t innerDimension = layout.getRank() - 1;
    const long endOffset = std::min(layout.totalBytes, (line + 1) * lineBytes - layout.baseAddress);
    for (long offset = std::max(0L, line * lineBytes - layout.baseAddress); offset < endOffset;) {
        RowSegment& segment = segments.emplace_back();
        long remainingOffset = offset;
        for (std::size_t dimension = 0; dimension <= innerDimension; ++dimension) {
            segment.firstElement[dimension] =
                layout.ranges[dimension].first + remainingOffset / layout.strides[dimension];
            remainingOffset %= layout.strides[dimension];
        }
        segment.lastColumn = std::min(layout.ranges[innerDimension].last,
                                      segment.firstElement[innerDimension] +
                                          (endOffset - offset - 1) / layout.elementBytes);
        offset +=
            (segment.lastColumn - segment.firstElement[innerDimension] + 1) * layout.elementBytes;
    }
    return segments;
}

bool ArrayRegion::tightenBox(std::size_t rank) {
    const auto isEmpty = [&] {
        return std::ranges::any_of(std::span(box).first(rank), &StridedRange::isEmpty);
    };
    for (int pass = 0; pass < 2 && !constraints.empty() && !isEmpty(); ++pass) {
        for (const LinearConstraint& constraint : constraints)
            for (std::size_t dimension = 0; dimension <= constraint.lastDimension; ++dimension)
                if (constraint.coefficients[dimension] != 0)
                    box[dimension].applyConstraint(
                        constraint.coefficients[dimension],
                        maximizeConstraint(constraint, *this, dimension, 1));
        std::erase_if(constraints, [&](const LinearConstraint& constraint) {
            return maximizeConstraint(constraint, *this, rank, -1) <= 0;
        });
    }
    return !isEmpty();
}

StridedRange ArrayRegion::getSubscriptRange(std::size_t dimension,
                                            const Subscripts& element) const {
    StridedRange range = box[dimension];
    for (const LinearConstraint& constraint : constraints)
        if (constraint.lastDimension == dimension)
            range.applyConstraint(constraint.coefficients[dimension],
                                  std::inner_product(element.begin(), element.begin() + dimension,
                                                     constraint.coefficients.begin(),
                                                     constraint.constant));
    return range;
}

long ArrayRegion::countElementsIn(std::span<const RowSegment> segments, std::size_t rank) const {
    long elementCount = 0;
    for (const RowSegment& segment : segments) {
        std::size_t dimension = 0;
        while (dimension + 1 < rank && getSubscriptRange(dimension, segment.firstElement)
                                           .contains(segment.firstElement[dimension]))
            ++dimension;
        if (dimension + 1 == rank)
            elementCount += getSubscriptRange(dimension, segment.firstElement)
                                .clampToBounds(segment.firstElement[dimension], segment.lastColumn)
                                .getCount();
    }
    return elementCount;
}

void addRegion(std::vector<ArrayRegion>& regions, ArrayRegion region, std::size_t rank) {
    if (std::ranges::any_of(regions, [&](const ArrayRegion& existingRegion) {
            return containsRegion(existingRegion, region, rank);
        }))
        return;
    std::erase_if(regions, [&](const ArrayRegion& existingRegion) {
        return containsRegion(region, existingRegion, rank);
    });
    regions.push_back(std::move(region));
}

double estimateLineCount(std::span<const ArrayRegion> regions, const ArrayLayout& layout,
                         long lineBytes, OperationCount& operationCount) {
    if (regions.empty())
        return 0;
    CacheLineCounter::RegionList regionPointers;
    regionPointers.reserve(regions.size());
    for (const ArrayRegion& region : regions)
        regionPointers.push_back(&region);
    const long arrayLineCount = (layout.totalBytes + lineBytes - 1) / lineBytes;
    return std::min(CacheLineCounter(layout, lineBytes, operationCount)
                        .countLines(regionPointers, 0, lineBytes),
                    static_cast<double>(arrayLineCount));
}

void ConflictingLines::addLine(long line) {
    if (!std::ranges::contains(lines, line))
        lines.push_back(line);
}

void ConflictingLines::addFromRegion(const ArrayRegion& region, const ArrayLayout& layout,
                                     long lineBytes, OperationCount& operationCount) {
    constexpr long operationsPerLine = 6;
    Subscripts minElement{};
    Subscripts maxElement{};
    long rowCount = 1;
    for (std::size_t dimension = 0; dimension < layout.getRank(); ++dimension) {
        minElement[dimension] = region.box[dimension].first;
        maxElement[dimension] = region.box[dimension].last;
        rowCount *= dimension + 1 < layout.getRank() ? region.box[dimension].getCount() : 1;
    }
    const long firstLine = layout.getAddress(minElement) / lineBytes;
    const long lastLine = layout.getAddress(maxElement) / lineBytes;
    if (rowCount <= operationsPerLine * ((lastLine - firstLine) / setCount + 1)) {
        addByRow(region, layout, lineBytes, operationCount);
        return;
    }
    for (long line = firstLine + floorModulo(setIndex - firstLine, setCount);
         line <= lastLine && !isLimitReached();
         line += setCount, operationCount += operationsPerLine)
        if (region.countElementsIn(getLineSegments(layout, line, lineBytes), layout.getRank()) > 0)
            addLine(line);
}

void ConflictingLines::addByRow(const ArrayRegion& region, const ArrayLayout& layout,
                                long lineBytes, OperationCount& operationCount) {
    const long elementBytes = layout.elementBytes;
    Subscripts element{};
    forEachRow(region, layout.getRank(), 0, element, [&](StridedRange row) {
        const long startAddress = layout.getAddress(element);
        const long strideBytes = row.stride * elementBytes;
        const long lastLine = (startAddress + (row.last - row.first) * elementBytes) / lineBytes;
        const long firstLine = startAddress / lineBytes;
        ++operationCount;
        for (long line = firstLine + floorModulo(setIndex - firstLine, setCount);
             line <= lastLine && !isLimitReached(); line += setCount, ++operationCount) {
            const bool isAccessed =
                strideBytes <= lineBytes || line == firstLine ||
                floorModulo(startAddress - line * lineBytes, strideBytes) < lineBytes;
            if (isAccessed)
                addLine(line);
        }
        return !isLimitReached();
    });
}

} // namespace lw
