// Generates the C code that runs a nest in isolation: it initializes the nest's variables from the
// sizes and arrays of a run, starts and stops the timer, and copies the results back.
// region_markers.h shows its structure.
#pragma once

#include "model/formats/c/c_reference.h"
#include "model/formats/c/c_source.h"

namespace lw {

/// Returns `text` with `edit` applied and the harness around `nest`. Line numbers are preserved.
std::string insertHarness(std::string text, const Kernel& kernel, const CKernel& nest,
                          const RegionEdit& edit);

} // namespace lw
