// Runs report digests of their outputs. If those differ, this finds the first differing element.
#pragma once

#include "codegen/measurement/compared_programs.h"
#include "codegen/measurement/worker_pool.h"

namespace lw {

struct FinishedRun {
    RunRequest request;
    RunReport report;
};

struct OutputDifference {
    std::string mismatch; ///< Such as "A[0][3] is 2, but the source gives 1.5". Empty if none.
    double maxError = 0;  ///< Only with a tolerance.
};

/// Repeats a run if it did not save an array whose digest differs. Two NaNs count as equal.
OutputDifference compareOutputs(const ComparedPrograms& programs, FinishedRun scheduleRun,
                                FinishedRun referenceRun, std::optional<double> tolerance,
                                WorkerPool& pool, const WorkerPool::RunMonitor& monitor);

} // namespace lw
