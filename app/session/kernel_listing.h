// The kernels of the open file, and the loops that are not modelled.
#pragma once

#include "model/formats/common/source_outline.h"
#include "model/history/history.h"

namespace lw {

struct ListedKernel {
    std::string name;
    std::size_t statementCount = 0;
    std::size_t editCount = 0;
    bool isCurrent = false;
    std::optional<KernelRange> range; ///< Only if the format has a source outline.
};

struct KernelListing {
    std::vector<ListedKernel> kernels; ///< In source order if they have ranges.
    /// Only if the format has a source outline.
    std::optional<std::vector<UnmodelledLoop>> unmodelledLoops;
    /// The program's notes, if they describe code that is not modelled.
    std::vector<ProgramNote> notes;
};

KernelListing listKernels(const History& history);

} // namespace lw
