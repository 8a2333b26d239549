// The memory that a schedule needs beyond what the original schedule needs.
#pragma once

#include "model/kernel/parameters.h"
#include "model/reports/explanation.h"

namespace lw {

/// Lists the scratch arrays, private copies, packs and per-thread partial results of the generated
/// code, unless the original's has them at that size too. Empty for a kernel that has no code.
/// Throws LimitExceeded.
std::vector<TemporaryBuffer> findAddedBuffers(const Variant& variant,
                                              const ParameterValues& parameters);

} // namespace lw
