#pragma once

#include "model/expression/expression.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// Returns iteration -> the value of `expression`, with C's rounding, if that is quasi-affine in
/// the iterators of `space` and in `parameters`.
std::optional<isl::pw_aff> toAffineValue(const Expression& expression,
                                         const std::vector<std::string>& parameters,
                                         const isl::space& space);

/// Returns the iterations for which `expression` is non-zero, if it is quasi-affine.
std::optional<isl::set> toAffineCondition(const Expression& expression,
                                          const std::vector<std::string>& parameters,
                                          const isl::space& space);

} // namespace lw
