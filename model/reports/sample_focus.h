// Moves the window of a sample to a violation or to selected dependences.
#pragma once

#include "model/reports/sample_window.h"

namespace lw {

/// Returns `request`, adjusted so that `violation` is in view. Axes that it names are kept.
SampleRequest focusOnViolation(SampleRequest request, const Kernel& kernel,
                               const ViolatedDependence& violation);

/// Returns `request`, with the axes and start values that it leaves open chosen to show its
/// `dependences`. One of their pairs becomes the witness. Call it within a budget.
SampleRequest focusOnDependences(SampleRequest request, const Variant& variant);

} // namespace lw
