#pragma once

#include "model/expression/expression.h"

namespace lw {

bool involvesFloatingPoint(const Expression& expression);

/// Folds the integer constants that are computed in floating point, as in `(int)fmin(4.5, 9) & 15`,
/// so that they can be subscripts and bounds. Only operations that do not round are evaluated.
Expression foldIntegerConversions(const Expression& expression);

} // namespace lw
