// MLIR files. They are read through the program loopwright-mlir, and written as text.
#pragma once

#include "model/formats/common/format_writer.h"
#include "model/formats/common/reference.h"
#include "model/history/exploration.h"
#include "model/support/json_input.h"

namespace lw {

/// The key under which the front end's output lists the functions.
inline constexpr const char* mlirFunctionsKey = "mlir_functions";

/// Each function that can be modelled becomes a kernel, the deepest nest first. For each other
/// function, a note gives the reason, and the loops in it that can be modelled become kernels.
/// Throws InputError, LimitExceeded or Cancelled.
Program openMlir(std::string text, const ReadOptions& options);

/// Like openMlir, from the front end's saved output, so that no tool is needed.
Program readMlir(Json frontendOutput);

/// Returns the front end's entry for the kernel `name`. Throws InputError.
const Json& findMlirKernel(const Program& program, const std::string& name);

/// Runs loopwright-mlir in `mode` on `input`. Throws InputError with MLIR's first error.
Json runMlirFrontend(const std::string& mode, const std::string& input, const ReadOptions& options);

/// Implements buildReference for MLIR programs.
std::optional<ReferenceModule> buildMlirReference(const Program& program, const Kernel& kernel,
                                                  const ToolRunner& runTool,
                                                  const std::stop_token& stopToken);

/// Writes the kernel's source MLIR file with a new body in its function or, failing that, a
/// standalone function. The variant must be legal. Throws LimitExceeded.
std::string writeMlir(const Exploration& exploration, const LoopGenerator& generateLoops);

} // namespace lw
