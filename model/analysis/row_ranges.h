// Bounds on one subscript. They prove regions of one array disjoint, such as the fields of
// `u[3][n][n]`, without testing each pair of accesses.
#pragma once

#include "model/kernel/kernel.h"

#include <limits>

namespace lw {

struct RowRange {
    long first = std::numeric_limits<long>::min();
    long last = std::numeric_limits<long>::max();
};

inline bool rangesOverlap(RowRange lhs, RowRange rhs) {
    return lhs.first <= rhs.last && rhs.first <= lhs.last;
}

/// Returns, for each array, the subscript that indexes its rows: the one with the fewest overlaps
/// between accesses.
std::shared_ptr<const std::vector<unsigned>>
selectRowSubscripts(const std::shared_ptr<const Kernel>& kernel);

/// The result holds for all parameter values.
RowRange computeRowRange(const Relation& accessRelation, const Set& domain, unsigned subscript);

} // namespace lw
