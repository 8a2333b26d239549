// Lowers a routine to what the format can express: a tasklet performs one operation, and a bound or
// a subset supports only some integer arithmetic.
#pragma once

#include "model/formats/daisytuner/format_version.h"
#include "model/lifting/routine.h"

namespace lw::daisytuner {

/// Returns `routine` with additional scalars, such that
/// - a value is an element, a constant, or one operation of `formatVersion` on those;
/// - such an operation has the type of its target, and is a Call even if it is an operator;
/// - `formatSymbolic` can format every subscript, bound and condition.
Routine lowerToTasklets(Routine routine, FormatVersion formatVersion);

} // namespace lw::daisytuner
