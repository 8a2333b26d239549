// How far the outputs of a schedule that uses fast-math options may deviate from the original's.
#pragma once

#include "codegen/protocol/protocol.h"
#include "model/kernel/parameters.h"

namespace lw {

/// Returns the maximum acceptable error, or nullopt if `variant` uses no fast-math option and must
/// match bit for bit.
std::optional<double> computeVariantTolerance(const Variant& variant,
                                              const ParameterValues& parameters);

/// The largest error to accept if the compiler itself may reassociate every reduction.
double computeFastMathTolerance(const Kernel& kernel, const ParameterValues& parameters);

/// Returns the maximum difference between `spec.outputFile` and `referenceFile`, relative to the
/// reference element or to the reference's mean magnitude, whichever is larger: a sum with
/// cancellation keeps the errors of its terms. Throws InputError.
double computeMaxError(const ArraySpec& spec, const std::string& referenceFile);

} // namespace lw
