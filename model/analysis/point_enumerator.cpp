#include "model/analysis/point_enumerator.h"

#include <isl/mat.h>
#include <isl/stride_info.h>

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// Small enough that a sum of a few such values does not overflow.
constexpr long maxCoordinateValue = 1L << 60;

/// Only an existentially quantified variable or an equality can give a coordinate a stride.
bool mayHaveStrides(const isl::basic_set& set) {
    const std::unique_ptr<isl_mat, decltype(&isl_mat_free)> equalities(
        isl_basic_set_equalities_matrix(set.get(), isl_dim_cst, isl_dim_set, isl_dim_param,
                                        isl_dim_div),
        isl_mat_free);
    return checkIslSize(isl_basic_set_dim(set.get(), isl_dim_div)) > 0 ||
           checkIslSize(isl_mat_rows(equalities.get())) > 0;
}

/// Returns the fractional parts of the square roots of primes, which are linearly independent over
/// the rationals.
std::vector<double> computeIrrationalSteps() {
    constexpr std::size_t primeCount = 128;
    std::vector<int> primes;
    std::vector<double> fractions;
    for (int candidate = 2; primes.size() < primeCount; ++candidate)
        if (std::ranges::none_of(primes, [&](int prime) { return candidate % prime == 0; })) {
            primes.push_back(candidate);
            fractions.push_back(std::fmod(std::sqrt(candidate), 1));
        }
    return fractions;
}

void enumerateFromCoordinate(const PointEnumerator& enumerator, std::size_t coordinate,
                             Point& point, const std::function<void(const Point&)>& visit) {
    if (coordinate == enumerator.getDimensionCount()) {
        visit(point);
        return;
    }
    const StridedRange values = enumerator.getValueRange(coordinate, point);
    for (long value = values.first; value <= values.last; value += values.stride) {
        point[coordinate] = value;
        enumerateFromCoordinate(enumerator, coordinate + 1, point, visit);
    }
}

} // namespace

isl::basic_set projectOutCoordinate(const isl::basic_set& set, std::size_t coordinate) {
    return callIsl(isl_basic_set_remove_dims, callIsl(isl_basic_set_remove_divs, set), isl_dim_set,
                   coordinate, 1);
}

Lattice::Lattice(const isl::set& set) {
    const std::unique_ptr<isl_stride_info, decltype(&isl_stride_info_free)> strideInfo(
        isl_set_get_stride_info(set.get(), static_cast<int>(set.tuple_dim()) - 1),
        isl_stride_info_free);
    stride_ = std::max(1L, toLong(isl::manage(isl_stride_info_get_stride(strideInfo.get()))));
    if (stride_ > 1)
        offset_.emplace(isl::manage(isl_stride_info_get_offset(strideInfo.get())));
}

void Lattice::restrictRange(StridedRange& values, const Point& point) const {
    if (offset_)
        values.applyCongruence(stride_, (*offset_)(point));
}

double QuasiRandomSequence::operator[](std::size_t axis) const {
    static const std::vector<double> steps = computeIrrationalSteps();
    constexpr std::size_t seedSpacing = 7919;
    const double position =
        0.5 + static_cast<double>(seed_ * seedSpacing + index_) * steps[axis % steps.size()];
    return position - std::floor(position);
}

PointEnumerator::PointEnumerator(const isl::basic_set& set) : coordinates_(set.tuple_dim()) {
    const bool hasStrides = mayHaveStrides(set);
    isl::basic_set projection = set;
    for (std::size_t index = getDimensionCount(); index-- > 0;) {
        for (LinearForm& form : extractConstraints(projection))
            if (const long coefficient = form.extractCoefficient(index); coefficient != 0)
                coordinates_[index].bounds.emplace_back(coefficient, std::move(form));
        if (hasStrides)
            coordinates_[index].lattice = Lattice(keepLeadingDimensions(set, index + 1));
        projection = projectOutCoordinate(projection, index);
    }
    if (checkIslSize(isl_basic_set_dim(set.get(), isl_dim_div)) > 0) {
        // Lifted to extra coordinates with one value each, existentially quantified variables are
        // counted exactly.
        pointCount_ = PointEnumerator(callIsl(isl_basic_set_lift, set).flatten()).getPointCount();
        return;
    }
    constexpr int sampleCount = 1024;
    Point point(getDimensionCount());
    QuasiRandomSequence sequence(0);
    for (int index = 0; index < sampleCount; ++index, sequence.advance())
        pointCount_ += samplePoint(sequence, getDimensionCount(), point) / sampleCount;
}

StridedRange PointEnumerator::getValueRange(std::size_t coordinate, const Point& point) const {
    StridedRange values{-maxCoordinateValue, maxCoordinateValue};
    for (const auto& [coefficient, otherTerms] : coordinates_[coordinate].bounds)
        values.applyConstraint(coefficient, otherTerms(point));
    coordinates_[coordinate].lattice.restrictRange(values, point);
    return values;
}

bool PointEnumerator::isOnLattice(const Point& point, std::size_t count) const {
    for (std::size_t index = 0; index < count; ++index) {
        StridedRange singletonRange{point[index], point[index]};
        coordinates_[index].lattice.restrictRange(singletonRange, point);
        if (singletonRange.isEmpty())
            return false;
    }
    return true;
}

double PointEnumerator::samplePoint(const QuasiRandomSequence& sequence, std::size_t count,
                                    Point& point) const {
    double weight = 1;
    for (std::size_t index = 0; index < count; ++index) {
        const StridedRange values = getValueRange(index, point);
        if (values.isEmpty())
            return 0;
        point[index] = values.getAtFraction(sequence[index]);
        weight *= static_cast<double>(values.getCount());
    }
    return weight;
}

void enumeratePoints(const isl::set& set, const std::function<void(const Point&)>& visit) {
    Point point(set.tuple_dim());
    for (const isl::basic_set& convexSet : splitIntoConvexSets(set))
        if (mayHaveStrides(convexSet))
            forEachPoint(convexSet, visit);
        else
            enumerateFromCoordinate(PointEnumerator(convexSet), 0, point, visit);
}

std::vector<isl::basic_set> splitIntoConvexSets(const isl::set& set) {
    std::vector<isl::basic_set> convexSets;
    callIsl(isl_set_make_disjoint, callIsl(isl_set_compute_divs, set.coalesce()))
        .foreach_basic_set([&](const isl::basic_set& convexSet) {
            // Most existentially quantified variables turn out to be fixed, and would only make the
            // projections less precise.
            if (!convexSet.is_empty())
                convexSets.push_back(convexSet.detect_equalities());
        });
    return convexSets;
}

} // namespace lw
