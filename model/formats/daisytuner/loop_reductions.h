// Recognizes the loops that the format writes as `reduce`.
#pragma once

#include "model/lifting/routine.h"

#include <map>
#include <set>

namespace lw::daisytuner {

/// Returns "add", "mul", "min" or "max" for each of `carriedVariables`. The result is empty unless
/// `loop` only accumulates into one fixed element of each of them.
std::map<std::size_t, std::string>
findLoopReductions(const Stmt& loop, const std::set<std::size_t>& carriedVariables);

} // namespace lw::daisytuner
