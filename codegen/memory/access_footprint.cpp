#include "codegen/memory/access_footprint.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lw {
namespace {

/// Whether the induction variables from `depth` inwards may change `subscript` only by multiples of
/// some stride above 1.
bool mayHaveSubscriptStride(const isl::aff& subscript, const PointEnumerator& enumerator,
                            std::size_t depth) {
    long commonStride = 0;
    for (std::size_t index = depth; index < enumerator.getDimensionCount(); ++index) {
        const isl::val coefficient =
            isl::manage(
                isl_aff_get_coefficient_val(subscript.get(), isl_dim_in, static_cast<int>(index)))
                .mul(enumerator.getStride(index));
        if (!coefficient.is_int())
            return true;
        commonStride = std::gcd(commonStride, toLong(coefficient));
    }
    return commonStride > 1 || involvesFloor(subscript);
}

void updateConstraintMetadata(ArrayRegion::LinearConstraint& constraint,
                              std::size_t& subscriptCount) {
    subscriptCount = 0;
    for (std::size_t dimension = 0; dimension < maxArrayRank; ++dimension)
        if (constraint.coefficients[dimension] != 0) {
            constraint.lastDimension = dimension;
            ++subscriptCount;
        }
}

} // namespace

AccessFootprint::AccessFootprint(std::shared_ptr<const PointEnumerator> enumerator,
                                 const isl::basic_set& points, std::size_t loopCount,
                                 const isl::multi_aff& accessFunction)
    : enumerator_(std::move(enumerator)), boundsByDepth_(loopCount + 1) {
    const std::size_t dimensionCount = enumerator_->getDimensionCount();
    isl::basic_set projection = callIsl(
        isl_basic_set_flatten,
        callIsl(isl_basic_map_wrap,
                callIsl(isl_basic_map_from_multi_aff, accessFunction).intersect_domain(points)));
    for (std::size_t depth = dimensionCount + 1; depth-- > 0;) {
        if (depth < dimensionCount)
            projection = projectOutCoordinate(projection, depth);
        if (depth <= loopCount)
            boundsByDepth_[depth].fixedBounds = extractBounds(projection, depth);
    }
    for (std::size_t depth = 0; depth <= loopCount; ++depth) {
        DepthBounds& depthBounds = boundsByDepth_[depth];
        for (int dimension = 0; std::cmp_less(dimension, accessFunction.size()); ++dimension) {
            const isl::aff subscript = accessFunction.at(dimension);
            depthBounds.lattices.push_back(
                mayHaveSubscriptStride(subscript, *enumerator_, depth)
                    ? Lattice(projectOutDimensions(
                          subscript.as_map().intersect_domain(points).wrap().flatten(), depth,
                          dimensionCount - depth))
                    : Lattice());
        }
        if (depth == loopCount)
            break;
        depthBounds.nextBounds = boundsByDepth_[depth + 1].fixedBounds;
        for (Bound& bound : depthBounds.nextBounds)
            bound.nextCoefficient = bound.outerTerms.extractCoefficient(depth);
        depthBounds.rangeBounds = eliminateNextVariable(depthBounds.nextBounds, depth);
    }
}

std::vector<AccessFootprint::Bound>
AccessFootprint::extractBounds(const isl::basic_set& set, std::size_t inductionVariableCount) {
    std::vector<Bound> bounds;
    for (LinearForm& form : extractConstraints(set)) {
        Bound& bound = bounds.emplace_back();
        for (std::size_t dimension = 0; dimension < maxArrayRank; ++dimension)
            bound.constraint.coefficients[dimension] =
                form.extractCoefficient(inductionVariableCount + dimension);
        updateConstraintMetadata(bound.constraint, bound.subscriptCount);
        bound.outerTerms = std::move(form);
    }
    return bounds;
}

/// One step of Fourier-Motzkin elimination. The induction variable's own bounds are omitted, since
/// both ends of the range lie within them.
std::vector<AccessFootprint::Bound>
AccessFootprint::eliminateNextVariable(std::vector<Bound> nextBounds, std::size_t depth) {
    std::erase_if(nextBounds, [](const Bound& bound) {
        return bound.subscriptCount == 0 && bound.nextCoefficient != 0;
    });
    nextBounds.push_back({.outerTerms = {0, {{depth, -1}}}, .nextCoefficient = 1});
    nextBounds.push_back({.outerTerms = {0, {{depth + 1, 1}}}, .nextCoefficient = -1});
    std::vector<Bound> projectedBounds;
    for (const Bound& lower : nextBounds) {
        if (lower.nextCoefficient == 0)
            projectedBounds.push_back(lower);
        for (const Bound& upper : nextBounds) {
            if (lower.nextCoefficient <= 0 || upper.nextCoefficient >= 0)
                continue;
            Bound& combinedBound = projectedBounds.emplace_back();
            for (const auto& [sourceBound, scale] : {std::pair{&lower, -upper.nextCoefficient},
                                                     std::pair{&upper, lower.nextCoefficient}}) {
                for (std::size_t dimension = 0; dimension < maxArrayRank; ++dimension)
                    combinedBound.constraint.coefficients[dimension] +=
                        scale * sourceBound->constraint.coefficients[dimension];
                combinedBound.outerTerms.constant += scale * sourceBound->outerTerms.constant;
                for (const LinearForm::Term term : sourceBound->outerTerms.terms)
                    combinedBound.outerTerms.terms.addTerm(term.index, term.coefficient, scale);
            }
            updateConstraintMetadata(combinedBound.constraint, combinedBound.subscriptCount);
        }
    }
    return projectedBounds;
}

std::optional<ArrayRegion> AccessFootprint::evaluateRegion(const std::vector<Bound>& bounds,
                                                           std::size_t depth, const Point& point,
                                                           const ArrayLayout& layout) const {
    if (!enumerator_->isOnLattice(point, depth))
        return std::nullopt;
    ArrayRegion region;
    for (std::size_t dimension = 0; const Interval range : layout.ranges)
        region.box[dimension++] = {range.first, range.last};
    for (const Bound& bound : bounds) {
        const long constant = bound.outerTerms(point);
        const std::size_t lastDimension = bound.constraint.lastDimension;
        if (bound.subscriptCount == 0 && constant < 0)
            return std::nullopt;
        if (bound.subscriptCount == 1)
            region.box[lastDimension].applyConstraint(bound.constraint.coefficients[lastDimension],
                                                      constant);
        else if (bound.subscriptCount > 1)
            region.constraints.push_back({bound.constraint.coefficients, constant, lastDimension});
    }
    for (std::size_t dimension = 0; const Lattice& lattice : boundsByDepth_[depth].lattices)
        lattice.restrictRange(region.box[dimension++], point);
    return region.tightenBox(layout.getRank()) ? std::optional(std::move(region)) : std::nullopt;
}

std::optional<ArrayRegion> AccessFootprint::getRegionAt(std::size_t depth, const Point& point,
                                                        const ArrayLayout& layout) const {
    return evaluateRegion(boundsByDepth_[depth].fixedBounds, depth, point, layout);
}

std::optional<ArrayRegion> AccessFootprint::getRegionOverRange(std::size_t depth, Point point,
                                                               Interval values,
                                                               const ArrayLayout& layout) const {
    const StridedRange clampedValues =
        enumerator_->getValueRange(depth, point).clampToBounds(values.first, values.last);
    if (clampedValues.isEmpty())
        return std::nullopt;
    point[depth] = clampedValues.first;
    point[depth + 1] = clampedValues.getAtFraction(1);
    return clampedValues.getCount() == 1
               ? getRegionAt(depth + 1, point, layout)
               : evaluateRegion(boundsByDepth_[depth].rangeBounds, depth, point, layout);
}

StridedRange AccessFootprint::findAccessingIterations(std::size_t depth, const Point& point,
                                                      const RowSegment& segment,
                                                      std::size_t rank) const {
    StridedRange values = enumerator_->getValueRange(depth, point);
    for (const Bound& bound : boundsByDepth_[depth].nextBounds) {
        const Subscripts& coefficients = bound.constraint.coefficients;
        const long innerCoefficient = coefficients[rank - 1];
        values.applyConstraint(
            bound.nextCoefficient,
            std::inner_product(coefficients.begin(), coefficients.begin() + rank - 1,
                               segment.firstElement.begin(), bound.outerTerms(point)) +
                innerCoefficient *
                    (innerCoefficient > 0 ? segment.lastColumn : segment.firstElement[rank - 1]));
        if (values.isEmpty())
            break;
    }
    return values;
}

std::optional<long> AccessFootprint::findFirstAccessingIteration(std::size_t depth, Point& point,
                                                                 const RowSegment& segment,
                                                                 StridedRange values,
                                                                 long direction) const {
    if (values.isEmpty())
        return std::nullopt;
    const std::vector<Lattice>& lattices = boundsByDepth_[depth + 1].lattices;
    const long step = direction * values.stride;
    long inductionValue = direction > 0 ? values.first : values.getAtFraction(1);
    for (std::size_t dimension = 0; dimension < lattices.size(); ++dimension) {
        const long stride = lattices[dimension].getStride();
        const long minSubscript = segment.firstElement[dimension];
        const long width = dimension + 1 == lattices.size() ? segment.lastColumn - minSubscript : 0;
        if (stride <= width + 1)
            continue;
        const auto computeOffsetAt = [&](long value) {
            point[depth] = value;
            return floorModulo(lattices[dimension].evaluateOffset(point) - minSubscript, stride);
        };
        const long offset = computeOffsetAt(inductionValue);
        if (offset <= width)
            continue;
        // Each iteration shifts the elements by the same amount, forwards or backwards.
        const long shiftPerStep =
            floorModulo(computeOffsetAt(inductionValue + step) - offset, stride);
        if (shiftPerStep == 0)
            continue;
        const long stepCount =
            2 * shiftPerStep <= stride
                ? (stride - offset + shiftPerStep - 1) / shiftPerStep
                : (offset - width + stride - shiftPerStep - 1) / (stride - shiftPerStep);
        inductionValue += step * stepCount;
    }
    return values.contains(inductionValue) ? std::optional(inductionValue) : std::nullopt;
}

} // namespace lw
