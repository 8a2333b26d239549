#pragma once

#include "model/kernel/parameters.h"
#include "model/polyhedral/linear_form.h"

namespace lw {

/// Evaluates a quasi-affine function at fixed parameter values, in machine integers. A diagram
/// needs tens of thousands of values, for which isl's evaluation is too slow.
class AffineEvaluator {
public:
    AffineEvaluator(const isl::aff& function, const Kernel& kernel,
                    const ParameterValues& parameters);
    /// `parameters` are in the function's own order.
    explicit AffineEvaluator(const isl::aff& function, const ParameterValues& parameters = {});

    /// Rounds down, if the function has a denominator.
    long operator()(const std::vector<long>& point) const;

private:
    LinearForm numerator_; ///< Without the floor terms.
    long denominator_ = 1;
    std::vector<long> floorCoefficients_;
    std::vector<AffineEvaluator> floorTerms_;
};

} // namespace lw
