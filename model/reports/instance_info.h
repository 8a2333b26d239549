#pragma once

#include "model/analysis/legality.h"

namespace lw {

/// Returns lines that describe `instance`, the elements that it accesses, and the sources and sinks
/// of its dependences anywhere in the domain.
std::vector<std::string> describeInstance(const std::shared_ptr<const Kernel>& kernel,
                                          const StatementInstance& instance,
                                          const ParameterValues& parameters);

} // namespace lw
