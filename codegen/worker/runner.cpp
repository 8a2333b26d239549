#include "codegen/worker/runner.h"

#include "codegen/protocol/npy.h"
#include "codegen/protocol/statistics.h"
#include "codegen/worker/buffer.h"
#include "codegen/worker/kernel_call.h"
#include "codegen/worker/sampler.h"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <list>
#include <thread>
#include <utility>

// From libomp, whose header only Clang finds.
extern "C" void omp_set_num_threads(int);   // NOLINT(readability-identifier-naming)
extern "C" int omp_pause_resource_all(int); // NOLINT(readability-identifier-naming)

namespace lw {
namespace {

bool isChangedByRun(const ArraySpec& spec) {
    return spec.isWritten || spec.isScratch;
}

void refillModifiedBuffers(std::list<Buffer>& buffers) {
    for (Buffer& buffer : buffers)
        if (isChangedByRun(buffer.getSpec()))
            buffer.fillWithInputs();
}

/// Cached, since a kernel and its reference alternate, with different sizes and inputs each time.
const LoadedKernel& loadCachedKernel(const RunRequest& request) {
    constexpr std::size_t maxCachedKernels = 4;
    using Entry = std::pair<std::string, LoadedKernel>;
    static std::list<Entry> cache;
    const bool needsLineTable = request.samplingMode != SamplingMode::None;
    const auto isMatch = [&](const Entry& entry) {
        return entry.first == request.source &&
               (!needsLineTable || entry.second.getLineTable() != nullptr);
    };
    if (const auto cacheEntry = std::ranges::find_if(cache, isMatch); cacheEntry != cache.end())
        cache.splice(cache.begin(), cache, cacheEntry);
    else
        cache.emplace_front(request.source,
                            LoadedKernel(request.source, request.isLlvmIr, needsLineTable));
    if (cache.size() > maxCachedKernels)
        cache.pop_back();
    return cache.front().second;
}

/// Mapping and filling large arrays takes longer than a probe, so this reuses those of
/// `previousBuffers` that match `request`.
std::list<Buffer> prepareBuffers(const RunRequest& request, std::list<Buffer> previousBuffers) {
    std::list<Buffer> buffers;
    for (const ArraySpec& spec : request.arrays) {
        const bool isReused = !previousBuffers.empty() &&
                              previousBuffers.front().getSpec() == spec &&
                              previousBuffers.front().getGenerator() == request.generator;
        if (isReused)
            buffers.splice(buffers.end(), previousBuffers, previousBuffers.begin());
        else {
            previousBuffers.clear();
            buffers.emplace_back(spec, request.generator, buffers.size());
        }
        if (!isReused || isChangedByRun(spec))
            buffers.back().fillWithInputs();
    }
    return buffers;
}

std::vector<std::string> computeDigests(const std::list<Buffer>& buffers) {
    std::vector<std::string> digests;
    for (const Buffer& buffer : buffers)
        digests.push_back(buffer.getSpec().isWritten ? buffer.computeDigest() : "");
    return digests;
}

using ReportSender = std::function<void(const RunReport&)>;

/// Sends progress reports until the returned thread is destroyed. A shorter run than
/// timingBudgetSeconds gets none: it is repeated, and the median may be below its time.
std::jthread startProgressReports(const ReportSender& sendReport) {
    return std::jthread([&sendReport](const std::stop_token& stopToken) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any wakeCondition;
        while (!wakeCondition.wait_for(lock, stopToken, std::chrono::milliseconds(250),
                                       [&] { return stopToken.stop_requested(); }))
            if (const double seconds = readTimedRegionSeconds(); seconds > timingBudgetSeconds)
                sendReport({.stage = RunReport::Stage::Running, .elapsedSeconds = seconds});
    });
}

/// Runs one request, whose code is loaded and whose buffers are filled.
class RequestRunner {
public:
    RequestRunner(const RunRequest& request, const LoadedKernel& kernel, std::list<Buffer>& buffers,
                  const ReportSender& sendReport)
        : request_(request), kernel_(kernel), buffers_(buffers), sendReport_(sendReport) {
        for (const Buffer& buffer : buffers)
            arrays_.push_back(buffer.getBasePointer());
        if (request.samplingMode != SamplingMode::None)
            sampler_ = std::make_unique<Sampler>(*kernel.getLineTable(), request.samplingMode);
    }

    RunReport runAll() {
        sendReport_(report_);
        const double startTime = readClock();
        runOnce();
        if (request_.samplingMode == SamplingMode::FirstRun)
            sampler_->stopSampling();
        inspectOutputs();

        report_.stage = RunReport::Stage::Sampled;
        constexpr double reportIntervalSeconds = 0.25;
        double lastReportTime = startTime;
        while (request_.isTimed && report_.outputClass != OutputClass::NotFinite &&
               !hasEnoughRuns(readClock() - startTime)) {
            if (request_.isProbe ? report_.runSeconds.size() == 1
                                 : readClock() - lastReportTime > reportIntervalSeconds) {
                sendReport_(report_);
                lastReportTime = readClock();
            }
            refillModifiedBuffers(buffers_);
            // The first run also starts the threads, which a profile should not show.
            if (request_.samplingMode == SamplingMode::Repeated && report_.runSeconds.size() == 1)
                sampler_->discardSamples();
            runOnce();
        }
        if (sampler_) {
            sampler_->stopSampling();
            report_.lineSamples = sampler_->collectLineSamples();
            report_.sampleCount = sampler_->getSampleCount();
        }
        report_.isReproducible = report_.runSeconds.size() == 1 || request_.isProbe ||
                                 computeDigests(buffers_) == report_.digests;
        return report_;
    }

private:
    bool hasEnoughRuns(double secondsElapsed) const {
        if (request_.samplingMode == SamplingMode::Repeated)
            return sampler_->hasEnoughSamples(secondsElapsed);
        return (request_.isProbe ? hasEnoughProbeSamples : hasEnoughSamples)(report_.runSeconds,
                                                                             secondsElapsed);
    }

    TimedCall callWithProgress() {
        const std::jthread progressThread = request_.reportsProgress && report_.runSeconds.empty()
                                                ? startProgressReports(sendReport_)
                                                : std::jthread();
        return callKernel(kernel_, request_.sizes.data(), arrays_.data());
    }

    void runOnce() {
        // A slow baseline is paused whenever something else is timed. For one thread, CPU time
        // still gives the duration, but a multi-threaded run must be repeated.
        TimedCall call = callWithProgress();
        while (call.wasPaused && request_.threadCount > 1) {
            refillModifiedBuffers(buffers_);
            sendReport_(report_);
            call = callWithProgress();
        }
        report_.runSeconds.push_back(call.wasPaused ? call.threadSeconds : call.wallSeconds);
        report_.hasFallenBack = call.hasFallenBack;
    }

    void inspectOutputs() {
        if (!request_.isProbe)
            report_.digests = computeDigests(buffers_);
        for (const Buffer& buffer : buffers_) {
            report_.redZoneDigests.push_back(buffer.computeRedZoneDigest());
            if (buffer.getSpec().isWritten && !request_.isProbe)
                report_.outputClass = std::max(report_.outputClass, buffer.classifyOutput());
            if (!buffer.getSpec().outputFile.empty())
                writeNpy(buffer.getSpec().outputFile, buffer.getSpec(), buffer.getBytes());
        }
    }

    const RunRequest& request_;
    const LoadedKernel& kernel_;
    std::list<Buffer>& buffers_;
    const ReportSender& sendReport_;
    std::vector<void*> arrays_;
    std::unique_ptr<Sampler> sampler_;
    RunReport report_{RunReport::Stage::Running};
};

} // namespace

void executeRequest(const RunRequest& request,
                    const std::function<void(const RunReport&)>& sendReport) {
    static std::list<Buffer> probeBuffers;
    if (!request.isProbe)
        probeBuffers.clear();
    std::future<std::list<Buffer>> pendingBuffers = std::async(
        std::launch::async, prepareBuffers, std::cref(request), std::exchange(probeBuffers, {}));
    const LoadedKernel& kernel = loadCachedKernel(request);
    std::list<Buffer> buffers = pendingBuffers.get();
    omp_set_num_threads(request.threadCount);
    RunReport report = RequestRunner(request, kernel, buffers, sendReport).runAll();

    // Otherwise idle threads would keep spinning, and memory would be freed, during the next
    // measurement.
    constexpr int softPause = 1;
    omp_pause_resource_all(softPause);
    if (request.isProbe)
        probeBuffers.swap(buffers);
    buffers.clear();
    report.stage = RunReport::Stage::Finished;
    sendReport(report);
}

} // namespace lw
