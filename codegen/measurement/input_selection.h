// Chooses the inputs of a timed run.
#pragma once

#include "codegen/measurement/run_options.h"
#include "codegen/protocol/protocol.h"

namespace lw {

/// Makes `request` load the arrays for which `options` names a file.
RunRequest withInputFiles(RunRequest request, const Kernel& kernel, const RunOptions& options);

/// Whether every array comes from a file, so that the generator has no effect.
bool hasAllInputs(const RunOptions& options);

/// Calls `runKernel` with one generator after another, until the outputs are normal. Its last call
/// has the generator to use.
void selectInputGenerator(const RunOptions& options,
                          const std::function<OutputClass(InputGenerator)>& runKernel);

} // namespace lw
