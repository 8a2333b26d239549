// Expressions written in SymEngine's syntax.
#pragma once

#include "model/expression/expression.h"
#include "model/formats/daisytuner/format_version.h"

namespace lw::daisytuner {

/// `names` has one entry per variable. Throws LimitExceeded if SymEngine cannot represent
/// `expression`.
std::string formatSymbolic(const Expression& expression,
                           const std::vector<std::string>& variableNames);

/// Rewrites each `floord` in `expression` with C's division. The divisors must be positive.
Expression expandFloorDivision(const Expression& expression);

/// An upper bound of `size` that needs no tasklet, since no tasklet runs before a declaration.
Expression computeDeclarableSize(const Expression& size, FormatVersion formatVersion);

} // namespace lw::daisytuner
