// Enumerates and samples a convex set of integer points. The set is solved once, so that the range
// of each coordinate follows from the preceding coordinates in a few machine operations.
#pragma once

#include "model/analysis/array_region.h"
#include "model/analysis/evaluator.h"
#include "model/polyhedral/linear_form.h"

namespace lw {

using Point = std::vector<long>;

/// Returns the rational projection of `set` without `coordinate`. It may contain points that no
/// integer point projects to.
isl::basic_set projectOutCoordinate(const isl::basic_set& set, std::size_t coordinate);

/// The stride and offset of the last coordinate of a set.
class Lattice {
public:
    Lattice() = default;
    explicit Lattice(const isl::set& set);

    long getStride() const { return stride_; }

    /// Returns the residue of all values modulo the stride. `point` holds the preceding
    /// coordinates, and must have an entry for this one.
    long evaluateOffset(const Point& point) const { return offset_ ? (*offset_)(point) : 0; }
    void restrictRange(StridedRange& values, const Point& point) const;

private:
    long stride_ = 1;
    std::optional<AffineEvaluator> offset_;
};

/// A deterministic low-discrepancy sequence of points in the unit cube.
class QuasiRandomSequence {
public:
    explicit QuasiRandomSequence(std::size_t seed) : seed_(seed) {}

    void advance() { ++index_; }
    double operator[](std::size_t axis) const;

private:
    std::size_t seed_;
    std::size_t index_ = 0;
};

class PointEnumerator {
public:
    /// `set` must be bounded and have no parameters. Call within a budget.
    explicit PointEnumerator(const isl::basic_set& set);

    std::size_t getDimensionCount() const { return coordinates_.size(); }
    long getStride(std::size_t coordinate) const {
        return coordinates_[coordinate].lattice.getStride();
    }

    /// Returns the values of `coordinate`, given the preceding coordinates in `point`, which must
    /// be valid.
    StridedRange getValueRange(std::size_t coordinate, const Point& point) const;

    /// Whether the first `count` coordinates of `point` satisfy their strides.
    bool isOnLattice(const Point& point, std::size_t count) const;

    /// Sets the first `count` coordinates of `point`. Returns the weight of the sample, which is
    /// the number of points that it represents, or zero if some coordinate has no value.
    double samplePoint(const QuasiRandomSequence& sequence, std::size_t count, Point& point) const;

    /// The number of points: exact for a box, and otherwise estimated by sampling.
    double getPointCount() const { return pointCount_; }

private:
    struct Coordinate {
        std::vector<std::pair<long, LinearForm>> bounds; ///< Its coefficient, and the other terms.
        Lattice lattice;
    };

    std::vector<Coordinate> coordinates_;
    double pointCount_ = 0;
};

/// Like forEachPoint, but far quicker for a set without strides.
void enumeratePoints(const isl::set& set, const std::function<void(const Point&)>& visit);

/// Partitions `set` into disjoint convex sets.
std::vector<isl::basic_set> splitIntoConvexSets(const isl::set& set);

} // namespace lw
