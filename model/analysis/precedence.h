// Ordering constraints between the statements of a loop, within one iteration of the enclosing
// loops.
#pragma once

#include "model/analysis/ordering.h"

namespace lw {

using PairVisitor = std::function<void(std::size_t source, std::size_t target, const isl::map&)>;

/// Visits the dependences between the scheduled statements of `loop` within one execution of it.
/// Call this and the function below within a budget.
void forEachDependenceWithin(const Variant& variant, ScheduleNode loop, const PairVisitor& visitor);

/// Returns the strongly connected components of the dependence graph of `loop`, in topological
/// order. Running them one after another preserves every dependence.
std::vector<std::vector<std::size_t>> findDependenceSccs(const Variant& variant, ScheduleNode loop);

} // namespace lw
