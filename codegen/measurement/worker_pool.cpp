#include "codegen/measurement/worker_pool.h"

#include "model/support/errors.h"

#include <fmt/core.h>

#include <utility>

namespace lw {
namespace {

constexpr std::size_t spareWorkerCount = 2;
constexpr std::size_t maxCachedReferences = 64;

std::string makeSampleKey(RunRequest request) {
    request.samplingMode = SamplingMode::None;
    request.reportsProgress = false;
    for (ArraySpec& spec : request.arrays)
        spec.outputFile.clear();
    return encodeMessage(request);
}

} // namespace

RunReport WorkerPool::runRequest(const RunRequest& request, const RunMonitor& monitor) {
    Job job = startJob(request);
    return waitForJob(job, monitor);
}

RunReport WorkerPool::runReference(const RunRequest& request, const RunMonitor& monitor) {
    const std::string key = encodeMessage(request);
    if (const auto cacheEntry = referenceCache_.find(key); cacheEntry != referenceCache_.end())
        return cacheEntry->second;
    Job job = pausedJob_.worker && pausedKey_ == key && pausedJob_.worker->isAlive()
                  ? std::exchange(pausedJob_, {})
                  : startJob(request);
    if (referenceCache_.size() >= maxCachedReferences) {
        referenceCache_.clear();
        sampledReferenceKeys_.clear();
    }
    try {
        job.worker->setPaused(false);
        RunReport report = waitForJob(job, monitor);
        if (request.samplingMode == SamplingMode::FirstRun)
            sampledReferenceKeys_[makeSampleKey(request)] = key;
        return referenceCache_[key] = std::move(report);
    } catch (const Cancelled&) {
        job.worker->setPaused(true);
        pausedJob_ = std::move(job);
        pausedKey_ = key;
        throw;
    }
}

const RunReport* WorkerPool::findSampledReference(const RunRequest& request) const {
    const auto entry = sampledReferenceKeys_.find(makeSampleKey(request));
    return entry == sampledReferenceKeys_.end() ? nullptr : &referenceCache_.at(entry->second);
}

void WorkerPool::clearReferenceCache() {
    sampledReferenceKeys_.clear();
    referenceCache_.clear();
    pausedJob_ = {};
}

void WorkerPool::warmUpWorkers() {
    std::erase_if(idleWorkers_, [](const auto& worker) { return !worker->isAlive(); });
    while (idleWorkers_.size() < spareWorkerCount)
        idleWorkers_.push_back(std::make_unique<WorkerProcess>());
    for (const auto& worker : idleWorkers_)
        worker->waitUntilReady();
}

WorkerPool::Job WorkerPool::startJob(const RunRequest& request) {
    std::erase_if(idleWorkers_, [](const auto& worker) { return !worker->isAlive(); });
    if (idleWorkers_.empty())
        idleWorkers_.push_back(std::make_unique<WorkerProcess>());
    Job job{std::move(idleWorkers_.back())};
    idleWorkers_.pop_back();
    job.worker->sendRequest(request);
    return job;
}

RunReport WorkerPool::waitForJob(Job& job, const RunMonitor& monitor) {
    using Clock = std::chrono::steady_clock;
    for (Clock::time_point lastPollTime = Clock::now();
         job.latestReport.stage != RunReport::Stage::Finished;) {
        if (monitor.stopToken.stop_requested())
            throw Cancelled();
        std::optional<RunReport> report = job.worker->pollReport(std::chrono::milliseconds(5));
        const Clock::time_point now = Clock::now();
        job.secondsSinceReport +=
            std::chrono::duration<double>(now - std::exchange(lastPollTime, now)).count();
        if (report) {
            job.latestReport = std::move(*report);
            if (job.latestReport.elapsedSeconds == 0)
                job.secondsSinceReport = 0;
        }
        if (job.secondsSinceReport > monitor.timeoutSeconds)
            throw LimitExceeded(
                fmt::format("one run takes longer than the limit of {} s", monitor.timeoutSeconds));
        if (monitor.onReport)
            monitor.onReport(job.latestReport, job.secondsSinceReport);
    }
    if (idleWorkers_.size() < spareWorkerCount)
        idleWorkers_.push_back(std::move(job.worker));
    return job.latestReport;
}

} // namespace lw
