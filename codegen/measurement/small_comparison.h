// The comparison at small, irregular sizes, which expose errors in remainder loops and row lengths.
#pragma once

#include "codegen/measurement/compared_programs.h"
#include "codegen/measurement/worker_pool.h"

namespace lw {

struct SmallComparison {
    std::string mismatch; ///< The first differing element and its sizes. Empty if there is none.
    /// Whether some run gave finite, equal outputs without falling back to the original loops.
    bool isConclusive = false;
};

/// Whether running the kernel several times at these sizes takes a fraction of a second.
bool isQuickToRun(const Kernel& kernel, const ParameterValues& parameters);

/// Inputs for which the reference itself is undefined are skipped.
SmallComparison compareAtSizes(ComparedPrograms& programs,
                               const std::vector<ParameterValues>& sizes, WorkerPool& pool,
                               const WorkerPool::RunMonitor& monitor);

} // namespace lw
