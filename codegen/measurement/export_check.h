// The comparison that every export must pass before it is written.
#pragma once

#include "codegen/measurement/measurement.h"
#include "model/formats/common/read_options.h"
#include "model/history/history.h"

namespace lw {

struct ExportCheck {
    ReferenceKind referenceKind = ReferenceKind::None; ///< The weakest among the exported kernels.
    std::string mismatch;           ///< Names the kernel and the first differing element, if any.
    std::vector<std::string> notes; ///< Why `referenceKind` is weaker than usual.
};

/// Runs the history's current variant and its reference at a few small sizes, and the same for the
/// other kernels that a drop-in export of a C file replaces. The variants must be legal. Throws
/// Cancelled, InputError or RunFailed.
ExportCheck checkExport(const History& history, const ToolRunner& runTool,
                        const std::stop_token& stopToken = {});

/// Likewise for `exportedKernels`, which belong to one program.
ExportCheck checkExport(const std::vector<Exploration>& exportedKernels, const ToolRunner& runTool,
                        const std::stop_token& stopToken = {});

} // namespace lw
