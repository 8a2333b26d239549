// Value-based dependences: a read is paired with the last write before it and the first write after
// it, and a write with the last write before it. A schedule violates one of these exactly when it
// violates some memory-based dependence, and there are few enough of them to draw.
#pragma once

#include "model/analysis/ordering.h"

namespace lw {

/// Computed once per thread. Call it within a budget.
std::shared_ptr<const std::vector<DependentPairs>>
getValueDependences(const std::shared_ptr<const Kernel>& kernel);

} // namespace lw
