// One access over a convex set of iterations, solved once for every depth: which array elements it
// accesses while the outer induction variables are fixed.
#pragma once

#include "model/analysis/point_enumerator.h"

namespace lw {

/// Every Point argument holds the induction variables, and must have two more entries.
class AccessFootprint {
public:
    /// `points` is [induction variables, lanes] with `loopCount` induction variables, and
    /// `enumerator` is built from it. `accessFunction` is point -> subscripts. Neither may have
    /// parameters. Call within a budget.
    AccessFootprint(std::shared_ptr<const PointEnumerator> enumerator, const isl::basic_set& points,
                    std::size_t loopCount, const isl::multi_aff& accessFunction);

    const PointEnumerator& getEnumerator() const { return *enumerator_; }

    /// Returns the elements accessed while the first `depth` induction variables equal those of
    /// `point`.
    std::optional<ArrayRegion> getRegionAt(std::size_t depth, const Point& point,
                                           const ArrayLayout& layout) const;

    /// Like getRegionAt, with the next induction variable restricted to `values`.
    std::optional<ArrayRegion> getRegionOverRange(std::size_t depth, Point point, Interval values,
                                                  const ArrayLayout& layout) const;

    /// Returns the values of the induction variable at `depth` for which `segment` may be accessed.
    StridedRange findAccessingIterations(std::size_t depth, const Point& point,
                                         const RowSegment& segment, std::size_t rank) const;

    /// Returns the first of `values`, or the last if `direction` is -1, at which the strides of the
    /// inner loops do not skip `segment`. Modifies `point[depth]`.
    std::optional<long> findFirstAccessingIteration(std::size_t depth, Point& point,
                                                    const RowSegment& segment, StridedRange values,
                                                    long direction) const;

private:
    /// constraint.coefficients · element + outerTerms(point) + nextCoefficient * (the next
    /// induction variable) >= 0
    struct Bound {
        ArrayRegion::LinearConstraint constraint;
        std::size_t subscriptCount = 0;
        LinearForm outerTerms;
        long nextCoefficient = 0;
    };
    struct DepthBounds {
        std::vector<Bound> fixedBounds; ///< With `depth` induction variables fixed.
        std::vector<Bound> nextBounds;  ///< With one more, in nextCoefficient.
        /// With that one between point[depth] and point[depth + 1].
        std::vector<Bound> rangeBounds;
        std::vector<Lattice> lattices; ///< For each subscript.
    };

    static std::vector<Bound> extractBounds(const isl::basic_set& set,
                                            std::size_t inductionVariableCount);
    static std::vector<Bound> eliminateNextVariable(std::vector<Bound> nextBounds,
                                                    std::size_t depth);
    std::optional<ArrayRegion> evaluateRegion(const std::vector<Bound>& bounds, std::size_t depth,
                                              const Point& point, const ArrayLayout& layout) const;

    std::shared_ptr<const PointEnumerator> enumerator_;
    std::vector<DepthBounds> boundsByDepth_;
};

} // namespace lw
