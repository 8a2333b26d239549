// Proves with isl that two schedules run all instances in the same order.
#pragma once

#include "model/kernel/schedule.h"

namespace lw::recovery {

/// Returns one or two statements with instances that `lhs` and `rhs` order differently for some
/// parameter values, or an empty set if there are none. Annotations are ignored. Call it within a
/// budget.
std::set<std::size_t> findReorderedStatements(const Schedule& lhs, const Schedule& rhs);

} // namespace lw::recovery
