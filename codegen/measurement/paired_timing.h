// Times a schedule with and without one step. The two alternate in one worker, so that a change in
// the machine's load or clock affects both.
#pragma once

#include "codegen/measurement/worker_pool.h"
#include "model/reports/step_contribution.h"

namespace lw {

/// The outputs are not verified. Throws like WorkerPool::runRequest.
StepContribution compareRunTimes(WorkerPool& pool, RunRequest requestWithStep,
                                 RunRequest requestWithoutStep, WorkerPool::RunMonitor monitor);

/// Decides whether the times differ by more than their noise. The vectors have one element for each
/// round, and must not be empty.
StepContribution summarizePairedTimes(const std::vector<double>& secondsWithStep,
                                      const std::vector<double>& secondsWithoutStep);

} // namespace lw
