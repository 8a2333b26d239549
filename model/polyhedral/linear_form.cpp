#include "model/polyhedral/linear_form.h"

#include <isl/mat.h>

#include <memory>

namespace lw {
namespace {

void appendConstraintRows(std::vector<LinearForm>& forms, isl_mat* ownedMatrix,
                          std::initializer_list<long> signs) {
    const std::unique_ptr<isl_mat, decltype(&isl_mat_free)> matrix(ownedMatrix, isl_mat_free);
    const int rowCount = static_cast<int>(checkIslSize(isl_mat_rows(ownedMatrix)));
    const int columnCount = static_cast<int>(checkIslSize(isl_mat_cols(ownedMatrix)));
    for (int row = 0; row < rowCount; ++row)
        for (const long sign : signs) {
            const auto getEntry = [&](int column) {
                return sign *
                       toLong(isl::manage(isl_mat_get_element_val(ownedMatrix, row, column)));
            };
            LinearForm& form = forms.emplace_back(LinearForm{getEntry(0)});
            for (int column = 1; column < columnCount; ++column)
                form.terms.addTerm(column - 1, getEntry(column));
        }
}

} // namespace

isl::val getAffCoefficient(const isl::aff& function, isl_dim_type type, int index) {
    return isl::manage(isl_aff_get_coefficient_val(function.get(), type, index));
}

LinearCombination<std::size_t> getAffTerms(const isl::aff& function, isl_dim_type type,
                                           long scale) {
    LinearCombination<std::size_t> terms;
    const int dimensionCount = static_cast<int>(checkIslSize(isl_aff_dim(function.get(), type)));
    for (int index = 0; index < dimensionCount; ++index)
        terms.addTerm(index, toLong(getAffCoefficient(function, type, index).mul(scale)));
    return terms;
}

std::vector<LinearForm> extractConstraints(const isl::basic_set& set) {
    const isl::basic_set setWithoutDivs = callIsl(isl_basic_set_remove_divs, set);
    const auto getMatrix = [&](auto function) {
        return function(setWithoutDivs.get(), isl_dim_cst, isl_dim_set, isl_dim_param, isl_dim_div);
    };
    std::vector<LinearForm> forms;
    appendConstraintRows(forms, getMatrix(isl_basic_set_equalities_matrix), {1, -1});
    appendConstraintRows(forms, getMatrix(isl_basic_set_inequalities_matrix), {1});
    return forms;
}

} // namespace lw
