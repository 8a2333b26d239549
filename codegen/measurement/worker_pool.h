// Runs requests in warm workers, one at a time.
#pragma once

#include "codegen/measurement/worker_process.h"

#include <functional>
#include <map>
#include <stop_token>

namespace lw {

class WorkerPool {
public:
    struct RunMonitor {
        std::stop_token stopToken;
        double timeoutSeconds = 0; ///< From one report to the next; progress does not count.
        /// Called many times per second with the latest report and its age in seconds.
        std::function<void(const RunReport&, double)> onReport;
    };

    /// Returns the final report. Throws Cancelled, LimitExceeded, RunFailed or InputError.
    RunReport runRequest(const RunRequest& request, const RunMonitor& monitor);

    /// Like runRequest, for a reference run. The report is cached, and cancellation only pauses the
    /// worker, so that a slow reference eventually finishes however often the user edits.
    RunReport runReference(const RunRequest& request, const RunMonitor& monitor);

    /// Returns the cached report of a reference run that was sampled with SamplingMode::FirstRun,
    /// and had the code, sizes and inputs of `request`. Null if there is none.
    const RunReport* findSampledReference(const RunRequest& request) const;

    void clearReferenceCache();

    /// Returns once two idle workers are ready: one for the next run, and one for when that is
    /// cancelled.
    void warmUpWorkers();

private:
    struct Job {
        std::unique_ptr<WorkerProcess> worker;
        RunReport latestReport;
        double secondsSinceReport = 0;
    };

    Job startJob(const RunRequest& request);
    RunReport waitForJob(Job& job, const RunMonitor& monitor);

    std::vector<std::unique_ptr<WorkerProcess>> idleWorkers_;
    std::map<std::string, RunReport> referenceCache_;
    /// For each makeSampleKey: a key of `referenceCache_`.
    std::map<std::string, std::string> sampledReferenceKeys_;
    std::string pausedKey_;
    Job pausedJob_;
};

} // namespace lw
