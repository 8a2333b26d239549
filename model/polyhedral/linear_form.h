// isl's affine functions and constraints in machine integers, for evaluation at many points.
#pragma once

#include "model/expression/linear_combination.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// constant + the sum of coefficient * point[index]
struct LinearForm {
    using Term = LinearCombination<std::size_t>::Term;

    long constant = 0;
    LinearCombination<std::size_t> terms;

    long operator()(const std::vector<long>& point) const {
        long sum = constant;
        for (const Term term : terms)
            sum += term.coefficient * point[term.index];
        return sum;
    }

    /// Removes the term of coordinate `index`, and returns its coefficient.
    long extractCoefficient(std::size_t index) { return terms.extractCoefficient(index); }
};

isl::val getAffCoefficient(const isl::aff& function, isl_dim_type type, int index);

/// Returns the coefficients of the dimensions of `type` in `function`, multiplied by `scale`, which
/// must make them integers.
LinearCombination<std::size_t> getAffTerms(const isl::aff& function, isl_dim_type type,
                                           long scale = 1);

/// Returns forms that are non-negative on `set`, which must have no parameters. Strides are
/// dropped.
std::vector<LinearForm> extractConstraints(const isl::basic_set& set);

} // namespace lw
