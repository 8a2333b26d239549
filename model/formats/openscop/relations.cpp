#include "model/formats/openscop/relations.h"

#include "model/polyhedral/linear_form.h"
#include "model/support/errors.h"

#include <fmt/core.h>
#include <isl/constraint.h>
#include <isl/mat.h>

#include <algorithm>

namespace lw::openscop {
namespace {

/// Returns the rows of `part` that start with `kind`, without that column. The caller owns them.
isl_mat* buildIslMatrix(const ConstraintMatrix& part, long kind, std::size_t columnCount) {
    isl_mat* matrix = isl_mat_alloc(
        getIslContext(),
        std::ranges::count(part.rows, kind, [](const ConstraintRow& row) { return row.front(); }),
        columnCount);
    for (int rowIndex = 0; const ConstraintRow& row : part.rows) {
        if (row.front() != kind)
            continue;
        for (int column = 0; const long value : std::span(row).subspan(1))
            matrix = isl_mat_set_element_val(matrix, rowIndex, column++,
                                             isl_val_int_from_si(getIslContext(), value));
        ++rowIndex;
    }
    return matrix;
}

std::optional<long> findArrayIdentifier(const ConstraintMatrix& part) {
    for (const ConstraintRow& row : part.rows)
        if (row[0] == 0 && std::abs(row[1]) == 1 &&
            std::all_of(row.begin() + 2, row.end() - 1, std::logical_not()))
            return -row[1] * row.back();
    return std::nullopt;
}

} // namespace

isl::map convertToIslMap(const MatrixRelation& relation, const isl::space& parameterSpace) {
    if (const std::size_t parameterCount = getParameterNames(parameterSpace).size();
        relation.parameterCount != parameterCount)
        throw InputError(fmt::format("the relation has {} parameters, but the context has {}",
                                     relation.parameterCount, parameterCount),
                         {.line = relation.line});
    const isl::space space = parameterSpace.add_unnamed_tuple(relation.inputCount)
                                 .add_unnamed_tuple(relation.outputCount);
    isl::map result = isl::map::empty(space);
    for (const ConstraintMatrix& part : relation.parts) {
        const std::size_t columnCount = relation.outputCount + relation.inputCount +
                                        part.localCount + relation.parameterCount + 1;
        result = result.unite(isl::manage(isl_basic_map_from_constraint_matrices(
            space.copy(), buildIslMatrix(part, 0, columnCount),
            buildIslMatrix(part, 1, columnCount), isl_dim_out, isl_dim_in, isl_dim_div,
            isl_dim_param, isl_dim_cst)));
    }
    return result;
}

MatrixRelation convertToMatrices(RelationType type, const isl::map& relation) {
    MatrixRelation result{type, relation.range_tuple_dim(), relation.domain_tuple_dim(),
                          getParameterNames(relation.space()).size()};
    for (const isl::basic_set& part : splitIntoConvexSets(relation.reverse().wrap().flatten())) {
        FloorLinearizer linearizer(part.space());
        std::vector<FloorLinearizer::Constraint> constraints =
            linearizer.linearizeConstraints(part);
        constraints.append_range(linearizer.listFloorConstraints());
        result.parts.emplace_back(
            linearizer.getFloorCount(),
            linearizer.arrangeRows(constraints, FloorLinearizer::FloorPosition::AfterCoordinates));
    }
    return result;
}

MatrixRelation makeAffineRelation(RelationType type, const std::vector<std::vector<long>>& values,
                                  std::size_t inputCount, std::size_t parameterCount) {
    MatrixRelation relation{type, values.size(), inputCount, parameterCount};
    std::vector<ConstraintRow>& rows = relation.parts.emplace_back().rows;
    for (const std::vector<long>& value : values) {
        ConstraintRow& row = rows.emplace_back(values.size() + 1);
        row[rows.size()] = -1;
        row.append_range(value);
    }
    return relation;
}

long getArrayIdentifier(const MatrixRelation& access) {
    const std::optional<long> identifier =
        access.outputCount == 0 ? std::nullopt : findArrayIdentifier(access.parts.front());
    if (!identifier || std::ranges::any_of(access.parts, [&](const ConstraintMatrix& part) {
            return findArrayIdentifier(part) != identifier;
        }))
        throw InputError("the first output dimension of an access must equal the identifier of "
                         "one array",
                         {.line = access.line});
    return *identifier;
}

FloorLinearizer::FloorLinearizer(const isl::space& space)
    : coordinateCount_(checkIslSize(isl_space_dim(space.get(), isl_dim_set))),
      firstFloorColumn_(coordinateCount_ + getParameterNames(space).size() + 1) {}

FloorLinearizer::Form FloorLinearizer::linearize(const isl::aff& value) {
    Form form(firstFloorColumn_);
    for (const auto& term : getAffTerms(value, isl_dim_in))
        form[term.index] = term.coefficient;
    for (const auto& term : getAffTerms(value, isl_dim_param))
        form[coordinateCount_ + term.index] = term.coefficient;
    form.back() = toLong(value.constant_val());
    for (const auto& term : getAffTerms(value, isl_dim_div)) {
        const std::size_t column =
            getFloorColumn(isl::manage(isl_aff_get_div(value.get(), static_cast<int>(term.index))));
        form.resize(std::max(form.size(), column + 1));
        form[column] += term.coefficient;
    }
    return form;
}

std::vector<FloorLinearizer::Constraint>
FloorLinearizer::linearizeConstraints(const isl::basic_set& set) {
    const std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)> list(
        isl_basic_set_get_constraint_list(set.get()), isl_constraint_list_free);
    std::vector<Constraint> constraints(checkIslSize(isl_constraint_list_size(list.get())));
    for (int index = 0; Constraint& result : constraints) {
        const std::unique_ptr<isl_constraint, decltype(&isl_constraint_free)> constraint(
            isl_constraint_list_get_at(list.get(), index++), isl_constraint_free);
        result.isEquality = isTrue(isl_constraint_is_equality(constraint.get()));
        result.form = linearize(isl::manage(isl_constraint_get_aff(constraint.get())));
    }
    return constraints;
}

std::vector<FloorLinearizer::Constraint> FloorLinearizer::listFloorConstraints() const {
    std::vector<Constraint> constraints;
    constraints.reserve(2 * floors_.size());
    for (std::size_t column = firstFloorColumn_; const Floor& floor : floors_) {
        Form remainder = floor.numerator;
        remainder.resize(++column);
        remainder.back() = -floor.denominator;
        constraints.emplace_back(false, remainder);
        std::ranges::transform(remainder, remainder.begin(), std::negate());
        remainder[firstFloorColumn_ - 1] += floor.denominator - 1;
        constraints.emplace_back(false, std::move(remainder));
    }
    return constraints;
}

std::vector<long> FloorLinearizer::arrangeColumns(Form form, FloorPosition position) const {
    form.resize(firstFloorColumn_ + floors_.size());
    const std::size_t target = position == FloorPosition::BeforeCoordinates ? 0 : coordinateCount_;
    std::rotate(form.begin() + static_cast<long>(target),
                form.begin() + static_cast<long>(firstFloorColumn_), form.end());
    return form;
}

std::vector<ConstraintRow> FloorLinearizer::arrangeRows(const std::vector<Constraint>& constraints,
                                                        FloorPosition position) const {
    std::vector<ConstraintRow> rows;
    for (const Constraint& constraint : constraints) {
        ConstraintRow row{constraint.isEquality ? 0 : 1};
        row.append_range(arrangeColumns(constraint.form, position));
        if (!std::ranges::contains(rows, row))
            rows.push_back(std::move(row));
    }
    return rows;
}

std::size_t FloorLinearizer::getFloorColumn(const isl::aff& quotient) {
    const isl::val denominator = isl::manage(isl_aff_get_denominator_val(quotient.get()));
    Floor floor{linearize(quotient.scale(denominator)), toLong(denominator)};
    const auto index =
        static_cast<std::size_t>(std::ranges::find(floors_, floor) - floors_.begin());
    if (index == floors_.size())
        floors_.push_back(std::move(floor));
    return firstFloorColumn_ + index;
}

std::vector<isl::basic_set> splitIntoConvexSets(const isl::set& set) {
    std::vector<isl::basic_set> parts;
    callIsl(isl_set_make_disjoint, callIsl(isl_set_compute_divs, set.coalesce()))
        .foreach_basic_set([&](const isl::basic_set& part) {
            if (!part.is_empty())
                parts.push_back(part);
        });
    if (parts.empty())
        parts.push_back(callIsl(isl_basic_set_empty, set.space()));
    return parts;
}

} // namespace lw::openscop
