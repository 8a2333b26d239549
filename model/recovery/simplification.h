// Rewrites a script into a better one that gives the same order and annotations.
#pragma once

#include "model/steps/step.h"

namespace lw::recovery {

/// Removes and merges steps. `steps` holds an equivalent script even if the budget runs out.
void shortenScript(const Variant& start, std::vector<Step>& steps);

/// If the script gives an illegal variant, swaps steps that commute, so that its longest legal
/// prefix grows. `steps` holds an equivalent script even if the budget runs out.
void postponeIllegalSteps(const Variant& start, std::vector<Step>& steps);

} // namespace lw::recovery
