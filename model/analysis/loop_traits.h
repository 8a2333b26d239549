// Properties of the loops of a schedule. A property that the solver cannot prove is reported as
// false.
#pragma once

#include "model/kernel/kernel.h"

#include <map>

namespace lw {

/// Returns, for each loop of getLoops, whether it carries no dependence. Throws LimitExceeded if
/// the budget does not suffice.
std::vector<bool> findParallelLoops(const Variant& variant);

/// Keyed by a loop's first scheduled statement and its depth.
using CarriedArrays = std::map<std::pair<std::size_t, std::size_t>, std::set<std::size_t>>;

/// Returns the arrays on which each loop carries a dependence. The schedule may omit statements.
/// Call it within a budget.
CarriedArrays findCarriedArrays(const Variant& variant);

} // namespace lw
