#pragma once

#include "model/analysis/legality.h"
#include "model/analysis/memory_dependences.h"

namespace lw {

/// Returns one of `violatedPairs` and its element, at `displayParameters` if a pair exists there.
ViolatedDependence findWitness(const Variant& variant, const DependentPairs& dependence,
                               const ViolatedPairs& violatedPairs,
                               const ParameterValues& displayParameters);

} // namespace lw
