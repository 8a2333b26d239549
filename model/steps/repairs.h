// Finds enabling steps that make an illegal edit legal.
#pragma once

#include "model/steps/step.h"

namespace lw {

/// Returns step sequences, such as `skew S0.j S0.i 1`, to apply to the legal `baseVariant`, after
/// which `intendedSteps` apply and give a legal schedule. The shortest comes first; none has a
/// redundant step.
std::vector<std::vector<Step>> findRepairs(const Variant& baseVariant,
                                           const std::vector<Step>& intendedSteps);

/// The same, with scripts as text.
std::vector<std::string> findRepairs(const Variant& baseVariant, const std::string& intendedScript);

} // namespace lw
