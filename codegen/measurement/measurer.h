#pragma once

#include "codegen/measurement/compared_programs.h"
#include "codegen/measurement/export_measurement.h"
#include "codegen/measurement/measurement.h"
#include "codegen/measurement/profiler.h"
#include "codegen/measurement/run_options.h"
#include "codegen/measurement/saved_outputs.h"
#include "codegen/measurement/worker_pool.h"
#include "model/reports/step_contribution.h"

namespace lw {

/// The number of cores that this process may use.
int countAvailableCores();

/// Times and verifies schedules. Not thread-safe; each measurement blocks the calling thread.
class Measurer {
public:
    using ProgressCallback = std::function<void(const Measurement&)>;

    /// For interactive use, where the next edit should not wait for a worker to start.
    void keepWorkersWarm();

    /// `variant` must be legal. Throws Cancelled, LimitExceeded, RunFailed or InputError.
    Measurement measureVariant(const Variant& variant, const RunOptions& options,
                               const std::stop_token& stopToken = {},
                               const ProgressCallback& onProgress = {});

    /// Times `exportedKernel`, which was read from an export of `variant`. `scheduleMeasurement` is
    /// that of `variant` with `options`, if there is one already. Throws Cancelled.
    ExportMeasurement measureExport(const Variant& variant,
                                    const std::shared_ptr<const Kernel>& exportedKernel,
                                    const RunOptions& options,
                                    std::optional<Measurement> scheduleMeasurement,
                                    const std::stop_token& stopToken = {});

    /// Divides the times of `measurement`, which must be finished and of `variant` with `options`,
    /// among the loops and statements. Throws like measureVariant.
    VariantProfile profileVariant(const Variant& variant, const RunOptions& options,
                                  const Measurement& measurement,
                                  const std::stop_token& stopToken = {});

    /// Times the last variant of `replay`, which must be legal, with and without step `stepIndex`.
    /// An error gives the kind Failed. Throws Cancelled.
    StepContribution measureContribution(const StepReplay& replay, std::size_t stepIndex,
                                         const RunOptions& options, InputGenerator generator,
                                         const std::stop_token& stopToken = {});

    /// Returns the minimum time of a few unverified runs, in seconds, or nullopt if the first run
    /// takes much longer than `cutoffSeconds`.
    std::optional<double> probeRunTime(const Variant& variant, const RunOptions& options,
                                       double cutoffSeconds, const std::stop_token& stopToken);

    /// Returns the minimum time of a few runs of `request`, which need not be a kernel.
    double measureMinSeconds(const RunRequest& request, const std::stop_token& stopToken);

    void clearBaselineCache() {
        pool_.clearReferenceCache();
        sourceReferences_.clear();
    }

private:
    SavedOutputs baselineOutputs_; ///< Must outlive `pool_`, whose paused worker may write to it.
    WorkerPool pool_;
    SourceReferenceCache sourceReferences_;
    bool keepsWorkersWarm_ = false;
};

} // namespace lw
