// Infers array shapes and default sizes from C declarations and subscripts.
#pragma once

#include "model/kernel/kernel.h"
#include "model/lifting/stmt_visitors.h"

namespace lw {

/// Renames same-named scalars that are private to different loops to `w`, `w_2` and so on.
void makeVariableNamesUnique(Routine& routine);

/// Adjusts the lengths of one-dimensional arrays:
/// - An argument of constant length loses that length if it has linearized subscripts, so that
/// lifting can delinearize them.
/// - A lookup table of unknown length whose subscripts are bytes gets a length of 256.
void inferArrayShapes(Routine& routine);

/// For each parameter that an array of constant size bounds, adds to Kernel::defaultParameterValues
/// the largest value at which all accesses are in bounds.
void inferDefaultSizes(Kernel& kernel);

} // namespace lw
