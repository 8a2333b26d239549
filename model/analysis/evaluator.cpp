#include "model/analysis/evaluator.h"

namespace lw {

AffineEvaluator::AffineEvaluator(const isl::aff& function, const Kernel& kernel,
                                 const ParameterValues& parameters)
    : AffineEvaluator(callIsl(isl_aff_align_params, function, (*kernel.context).space()),
                      parameters) {}

AffineEvaluator::AffineEvaluator(const isl::aff& function, const ParameterValues& parameters) {
    denominator_ = toLong(isl::manage(isl_aff_get_denominator_val(function.get())));
    numerator_ = {toLong(function.constant_val().mul(denominator_)),
                  getAffTerms(function, isl_dim_in, denominator_)};
    for (const auto& [index, coefficient] : getAffTerms(function, isl_dim_param, denominator_))
        if (index < parameters.size())
            numerator_.constant += coefficient * parameters[index];
    for (const auto& [index, coefficient] : getAffTerms(function, isl_dim_div, denominator_)) {
        floorCoefficients_.push_back(coefficient);
        floorTerms_.emplace_back(
            isl::manage(isl_aff_get_div(function.get(), static_cast<int>(index))), parameters);
    }
}

long AffineEvaluator::operator()(const std::vector<long>& point) const {
    long sum = numerator_(point);
    for (std::size_t index = 0; index < floorTerms_.size(); ++index)
        sum += floorCoefficients_[index] * floorTerms_[index](point);
    return floorDivide(sum, denominator_);
}

} // namespace lw
