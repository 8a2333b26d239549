// Applies the bounds that C's arrays and pointers imply to the first subscript of each access.
#pragma once

#include "model/kernel/kernel.h"

#include <map>

namespace lw {

/// The first declared dimension of an array that is a complete object, as opposed to a pointer.
struct ObjectExtent {
    /// Earlier dimensions select the private copy of one loop iteration.
    std::size_t dimension = 0;
    long size = 0;
};

/// Restricts the context so that each must-access stays within its array's extent. `extents` is
/// keyed by array index. A statement that overruns an array whenever it executes gets an
/// unsupportedReason instead, which names the element.
void restrictToObjectBounds(Kernel& kernel, const std::map<std::size_t, ObjectExtent>& extents);

/// Extends each data-dependent first subscript to every index that another access reaches, since a
/// pointer may point into the middle of an object and a parameter's declared size is not a bound.
/// `accesses` lists the accesses with such a subscript, as (statement, access) indices.
void extendIndirectRanges(Kernel& kernel,
                          const std::set<std::pair<std::size_t, std::size_t>>& accesses);

} // namespace lw
