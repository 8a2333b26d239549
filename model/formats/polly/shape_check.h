// A bare JSCoP file has no source to compare with, so its accesses are checked against its arrays.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// What the key "arrays" says about one of the kernel's arrays.
struct DeclaredShape {
    bool isMissing = false; ///< The file declares arrays, but not this one.
    std::vector<std::optional<Affine>> sizes;
};

/// Returns a note, with a witness, for each array that is undeclared or accessed outside its shape.
/// An inner size that only some parameter values overrun gets none, since inferArrayDimensions then
/// excludes those values. Call it before that function, and within a budget.
std::vector<std::string> checkDeclaredShapes(const Kernel& kernel,
                                             const std::vector<DeclaredShape>& shapes);

} // namespace lw
