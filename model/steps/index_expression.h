// The affine expressions that `shift` and `sink` take as arguments.
#pragma once

#include "model/kernel/kernel.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// Parses `text`, a quasi-affine expression in isl syntax of the parameters and the outermost
/// `depth` loops around `scheduledStatement`. Returns [their induction variables] -> its value,
/// rounded down. Throws InputError.
isl::aff parseIndexExpression(const Variant& variant, std::size_t scheduledStatement,
                              std::size_t depth, const std::string& text);

} // namespace lw
