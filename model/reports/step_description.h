// Steps in plain words.
#pragma once

#include "model/steps/step.h"

namespace lw {

/// Such as "Runs 16 iterations of j at once, in SIMD lanes."
std::string describeStepEffect(const Step& step);

/// One sentence for all of `steps`, such as "Tiles i and j, and runs i_t in parallel."
std::string summarizeSteps(const std::vector<Step>& steps);

/// Such as "a", "a and b" or "a, b and c".
std::string formatEnumeration(std::vector<std::string> items);

} // namespace lw
