// Recognises a reduction from the structure of a body alone.
#pragma once

#include "model/analysis/reductions.h"

namespace lw {

/// Returns one Reduction for each assignment to `write`, provided that all of them combine values
/// with that of `read` by the same operation, and that no other store depends on `read`. Otherwise
/// returns none.
std::vector<Reduction> matchReductions(const Body& body, const std::vector<Access>& accesses,
                                       std::size_t read, std::size_t write);

} // namespace lw
