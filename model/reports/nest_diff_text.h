#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Returns the loop nest of `variant` as indented text, with a line for each loop, statement,
/// packed array and barrier.
std::vector<std::string> formatNestForDiff(const Variant& variant);

} // namespace lw
