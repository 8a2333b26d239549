// Exports a schedule as OpenScop.
#pragma once

#include "model/history/exploration.h"

namespace lw::openscop {

/// For a kernel from an OpenScop file, returns that file with the SCoPs replaced whose schedules or
/// bodies have changed. For any other kernel, returns a file with one SCoP. Only the steps of
/// selectWritableSteps are written. Throws UnsupportedInput or LimitExceeded.
std::string writeScopFile(const Exploration& exploration);

} // namespace lw::openscop
