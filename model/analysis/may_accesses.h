// Tells the dependences that certainly occur from those that the model only assumes, because it
// over-approximates an access.
#pragma once

#include "model/analysis/dependences.h"
#include "model/analysis/ordering.h"

namespace lw {

/// Returns None if some of `pairs`, a subset of those of `dependence`, access the same element
/// regardless of the data. Call it within a budget.
MayAccessCause findMayAccessCause(const std::shared_ptr<const Kernel>& kernel,
                                  const DependentPairs& dependence, const isl::map& pairs);

/// Returns, for each array, the unlifted statement to which it is local, if it is a scalar
/// temporary that no other statement accesses. The connectors of a tasklet in an unlifted map are
/// examples.
std::vector<std::optional<std::size_t>> findUnliftedLocalOwners(const Kernel& kernel);

} // namespace lw
