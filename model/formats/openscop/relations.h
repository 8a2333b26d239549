// Conversions between OpenScop's constraint matrices and isl.
#pragma once

#include "model/formats/openscop/scop.h"
#include "model/polyhedral/isl_tools.h"

namespace lw::openscop {

/// Returns input -> output. Throws InputError unless `relation` has as many parameters as
/// `parameterSpace`.
isl::map convertToIslMap(const MatrixRelation& relation, const isl::space& parameterSpace);

/// The floors of `relation` become local dimensions.
MatrixRelation convertToMatrices(RelationType type, const isl::map& relation);

/// The function whose output dimensions have `values`. Each value has the coefficients of the
/// inputs and of the parameters, and the constant.
MatrixRelation makeAffineRelation(RelationType type, const std::vector<std::vector<long>>& values,
                                  std::size_t inputCount, std::size_t parameterCount);

/// The constant in the first output dimension. Throws InputError unless all parts have the same.
long getArrayIdentifier(const MatrixRelation& access);

/// Makes quasi-affine functions linear, by introducing a variable for each distinct floor.
class FloorLinearizer {
public:
    /// The coefficients of the coordinates and of the parameters, the constant, and the
    /// coefficients of the floors, up to the last that is not zero.
    using Form = std::vector<long>;

    struct Constraint {
        bool isEquality = false;
        Form form;
    };

    /// All functions and sets must be on the set space `space`, with its parameters.
    explicit FloorLinearizer(const isl::space& space);

    std::size_t getFloorCount() const { return floors_.size(); }

    /// `value` must have integer coefficients.
    Form linearize(const isl::aff& value);

    /// The divs of `set` must be explicit.
    std::vector<Constraint> linearizeConstraints(const isl::basic_set& set);

    /// The two inequalities that define each floor.
    std::vector<Constraint> listFloorConstraints() const;

    enum class FloorPosition : std::uint8_t { BeforeCoordinates, AfterCoordinates };

    /// Returns the coefficients of the variables and of the parameters, and the constant. These two
    /// must be called after all floors have been introduced.
    std::vector<long> arrangeColumns(Form form, FloorPosition position) const;
    std::vector<ConstraintRow> arrangeRows(const std::vector<Constraint>& constraints,
                                           FloorPosition position) const;

private:
    struct Floor {
        Form numerator;
        long denominator = 1;
        bool operator==(const Floor&) const = default;
    };

    std::size_t getFloorColumn(const isl::aff& quotient);

    std::size_t coordinateCount_;
    std::size_t firstFloorColumn_;
    std::vector<Floor> floors_;
};

/// Returns disjoint convex sets, with explicit divs, whose union is `set`. There is at least one.
std::vector<isl::basic_set> splitIntoConvexSets(const isl::set& set);

} // namespace lw::openscop
