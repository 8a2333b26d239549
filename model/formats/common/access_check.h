// Checks the accesses of an SDFG for consistency. An SDFG has no source to compile as a reference,
// but it states each access more than once: at the node, in the memlets of the enclosing scopes,
// and as the array's shape. A misread index usually contradicts one of the others.
#pragma once

#include "model/lifting/routine.h"

#include <map>

namespace lw {

/// The first and the last subscript of each dimension.
using SubscriptBox = std::vector<std::pair<Expression, Expression>>;

struct MemletTable {
    struct Entry {
        std::size_t variable = 0;
        std::string description; ///< Such as `the memlet A[0:2] of map "scale"`.
    };

    std::vector<Entry> entries;
    std::optional<std::size_t> markerVariable; ///< The variable that marker assignments write.
};

/// Surrounds `body` with markers that say that its accesses to `entry.variable` are within the
/// union of `boxes`. The boxes are evaluated where the body starts.
void addMemletMarkers(Routine& routine, MemletTable& table, MemletTable::Entry entry,
                      const std::vector<SubscriptBox>& boxes, std::vector<Stmt>& body);

Routine removeMemletMarkers(Routine routine, const MemletTable& table);

struct InvalidAccess {
    std::string sourceLocation; ///< The JSON pointer of the node.
    std::string reason; ///< Such as `accesses A[2] when i=1, which is outside the memlet ...`.
};

/// Returns the first affine access that is outside its array's known sizes or its memlets for all
/// but very small parameter values. An access that is valid for some sizes only restricts those.
/// Call within an isl budget.
std::optional<InvalidAccess> findInvalidAccess(const Routine& routine, const MemletTable& table);

} // namespace lw
