#include "codegen/measurement/measurer.h"

#include "codegen/measurement/input_selection.h"
#include "codegen/measurement/output_comparison.h"
#include "codegen/measurement/paired_timing.h"
#include "codegen/measurement/run_request.h"
#include "codegen/measurement/small_comparison.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/polyhedral/isl_context.h"
#include "model/support/errors.h"

#include <QThread>

#include <algorithm>

namespace lw {
namespace {

using Stage = Measurement::Stage;
using CheckStatus = Measurement::CheckStatus;

/// Runs the stages of one measurement.
class MeasurementRun {
public:
    MeasurementRun(WorkerPool& pool, SavedOutputs& referenceOutputs, const Variant& variant,
                   const RunOptions& options, std::stop_token stopToken,
                   const Measurer::ProgressCallback& onProgress)
        : pool_(pool), referenceOutputs_(referenceOutputs), variant_(variant), options_(options),
          stopToken_(std::move(stopToken)), onProgress_(onProgress),
          isOriginal_(isOriginalVariant(variant)) {
        result_.threadCount = usesThreads(variant.schedule) ? options.threadCount : 1;
        describeMeasuredVariant(result_, variant);
        result_.usesInputFiles = !options.inputFiles.empty();
        result_.parameters = options.parameters;
        publishProgress();
    }

    /// Times the schedule first, since the reference may be very slow. The original order is its
    /// own baseline: it is given the reference's time, and its generated code is run only for
    /// comparison.
    void runStages(ComparedPrograms& programs, const std::function<void()>& onBetweenTimings) {
        programs_ = &programs;
        result_.referenceKind = programs.getReferenceKind();
        result_.referenceNote = programs.getReferenceNote();
        result_.tolerance = programs.computeTolerance(options_.parameters);
        checkSubscriptsInInputs();
        timeCurrentSchedule();
        onBetweenTimings();
        if (isPending())
            compareSmallSizes();
        if (isPending())
            timeBaseline();
        if (isPending())
            compareTimedSize();
        if (isPending())
            checkExecutionOrder();
    }

    Measurement finishMeasurement() {
        result_.stage = Stage::Done;
        if (isPending())
            result_.checkStatus = CheckStatus::Verified;
        publishProgress();
        return result_;
    }

private:
    bool isPending() const { return result_.checkStatus == CheckStatus::Pending; }

    RunRequest prepareRequest(RunRequest request) const {
        request.generator = generator_;
        return withInputFiles(std::move(request), *variant_.kernel, options_);
    }

    /// The user's code does not check the bounds of indirect subscripts, but the model's code does.
    void checkSubscriptsInInputs() {
        if (options_.inputFiles.empty() || !programs_->hasUncheckedSubscripts())
            return;
        RunRequest request = prepareRequest(programs_->buildModelRequest(options_.parameters));
        request.isTimed = false;
        pool_.runReference(request, createRunMonitor({}));
    }

    RunRequest prepareScheduleRequest() {
        RunRequest request = prepareRequest(programs_->buildScheduleRequest(options_.parameters));
        for (std::size_t array = 0; array < options_.outputFiles.size(); ++array)
            request.arrays[array].outputFile = options_.outputFiles[array];
        if (result_.tolerance)
            scheduleOutputs_.assignOutputFiles(request);
        return request;
    }

    /// A baseline is sampled while it is timed, so that a slow one need not run again for a
    /// profile.
    RunRequest instrumentBaseline(RunRequest request) const {
        request.reportsProgress = true;
        if (programs_->canProfileBaseline())
            request.samplingMode = SamplingMode::FirstRun;
        return request;
    }

    FinishedRun runReference(const WorkerPool::RunMonitor& monitor) {
        RunRequest request = prepareRequest(programs_->buildReferenceRequest(options_.parameters));
        if (programs_->isReferenceTimed())
            request = instrumentBaseline(std::move(request));
        if (result_.tolerance)
            referenceOutputs_.assignOutputFiles(request);
        return {request, pool_.runReference(request, monitor)};
    }

    /// Runs the reference, unless that is an emulation or lacks the source's fast-math flags; then
    /// runs a separate baseline.
    FinishedRun runBaseline(const WorkerPool::RunMonitor& monitor) {
        if (programs_->isReferenceTimed())
            return *(referenceRun_ = runReference(monitor));
        const RunRequest request = instrumentBaseline(
            prepareRequest(programs_->buildBaselineRequest(options_.parameters)));
        return {request, pool_.runReference(request, monitor)};
    }

    void timeCurrentSchedule() {
        const auto monitor = createRunMonitor([&](const RunReport& report) {
            if (report.stage != RunReport::Stage::Ready)
                result_.stage = Stage::TimingCurrent;
            if (!report.runSeconds.empty())
                result_.currentTiming = summarizeSamples(report.runSeconds);
        });
        RunReport timedReport;
        selectInputGenerator(options_, [&](InputGenerator generator) {
            generator_ = generator;
            if (isOriginal_) {
                timedReport = runBaseline(monitor).report;
            } else if (std::optional<RunRequest> fastMathRequest =
                           programs_->buildFastMathRequest(options_.parameters)) {
                timedReport =
                    pool_.runRequest(prepareRequest(*std::move(fastMathRequest)), monitor);
            } else {
                const RunRequest request = prepareScheduleRequest();
                timedReport = pool_.runRequest(request, monitor);
                scheduleRun_ = {request, timedReport};
            }
            return timedReport.outputClass;
        });
        result_.currentTiming = summarizeSamples(timedReport.runSeconds);
        if (timedReport.outputClass != OutputClass::NotFinite)
            return;
        recordFailure(CheckStatus::NotFinite,
                      "the outputs contain infinities or NaNs for all inputs that were tried");
        if (!scheduleRun_ && !options_.outputFiles.empty())
            runScheduleOnce();
    }

    FinishedRun runScheduleOnce() {
        RunRequest request = prepareScheduleRequest();
        request.isTimed = false;
        return {request, pool_.runRequest(request, createRunMonitor({}))};
    }

    /// Whether the schedule's code is the reference itself.
    bool isSelfComparison() const {
        return isOriginal_ && result_.referenceKind == ReferenceKind::Model;
    }

    void compareSmallSizes() {
        if (isSelfComparison())
            return;
        std::vector<ParameterValues> sizes =
            chooseEdgeCaseParameters(*getSourceKernel(variant_.kernel));
        std::erase_if(sizes, [&](const ParameterValues& values) {
            return !isQuickToRun(*variant_.kernel, values);
        });
        if (std::string mismatch =
                compareAtSizes(*programs_, sizes, pool_, createRunMonitor({})).mismatch;
            !mismatch.empty())
            recordFailure(CheckStatus::Mismatch, std::move(mismatch));
    }

    void timeBaseline() {
        result_.stage = Stage::TimingBaseline;
        publishProgress();
        result_.baselineTiming =
            isOriginal_
                ? result_.currentTiming
                : summarizeSamples(runBaseline(createRunMonitor([&](const RunReport& report) {
                                       if (report.stage == RunReport::Stage::Running)
                                           result_.baselineElapsedSeconds = report.elapsedSeconds;
                                   })).report.runSeconds);
    }

    void compareTimedSize() {
        const FinishedRun referenceRun =
            referenceRun_ ? *referenceRun_ : runReference(createRunMonitor({}));
        const FinishedRun scheduleRun = scheduleRun_ ? *scheduleRun_
                                        : isSelfComparison() && options_.outputFiles.empty()
                                            ? referenceRun
                                            : runScheduleOnce();
        result_.hasFallenBack = scheduleRun.report.hasFallenBack;
        const auto compareWithRun = [&](const FinishedRun& expectedRun) {
            return compareOutputs(*programs_, scheduleRun, expectedRun, result_.tolerance, pool_,
                                  createRunMonitor({}));
        };
        OutputDifference difference = compareWithRun(referenceRun);
        if (!difference.mismatch.empty() && referenceRun.request.threadCount > 1) {
            RunRequest sequentialRequest = referenceRun.request;
            sequentialRequest.threadCount = 1;
            sequentialRequest.isTimed = false;
            for (ArraySpec& spec : sequentialRequest.arrays)
                spec.outputFile.clear();
            difference = compareWithRun(
                {sequentialRequest, pool_.runReference(sequentialRequest, createRunMonitor({}))});
            if (difference.mismatch.empty())
                result_.referenceNote = "The source's own OpenMP loop has a data race: it gives "
                                        "other results on several threads than on one. The "
                                        "schedule was compared with the run on one thread.";
        }
        if (!difference.mismatch.empty() && generator_ != InputGenerator::Small &&
            !hasAllInputs(options_) && programs_->hasPartialOperations()) {
            generator_ = InputGenerator::Small;
            scheduleRun_.reset();
            referenceRun_.reset();
            compareTimedSize();
            return;
        }
        if (result_.tolerance)
            result_.maxError = difference.maxError;
        // Threads may combine their partial results in any order, so those need not be
        // reproducible.
        if (!difference.mismatch.empty())
            recordFailure(CheckStatus::Mismatch, difference.mismatch);
        else if (!result_.tolerance && !scheduleRun.report.isReproducible)
            recordFailure(CheckStatus::Mismatch, "the outputs change from run to run");
    }

    /// Compares order-sensitive hashes, since sums and averages could hide a wrong order, and a
    /// tolerance could hide a lost term.
    void checkExecutionOrder() {
        if (isOriginal_ || (!result_.usesSyntheticBodies && !result_.tolerance))
            return;
        result_.stage = Stage::CheckingOrder;
        publishProgress();
        const auto buildHashingKernel = [&](const Kernel& kernel) {
            return std::make_shared<const Kernel>(
                withBudget(analysisBudget, "the order check",
                           [&] { return withOrderHashes(kernel, *variant_.kernel); }));
        };
        const auto buildUntimedRequest = [&](const Variant& variant, int threadCount) {
            RunRequest request = buildVariantRequest(variant, options_.parameters);
            request.threadCount = threadCount;
            request.isTimed = false;
            return request;
        };
        const RunReport actualReport = pool_.runRequest(
            buildUntimedRequest({buildHashingKernel(*variant_.kernel), variant_.schedule},
                                result_.threadCount),
            createRunMonitor({}));
        const RunReport expectedReport = pool_.runReference(
            buildUntimedRequest(
                makeBaselineVariant(buildHashingKernel(*getSourceKernel(variant_.kernel))), 1),
            createRunMonitor({}));
        // Scratch arrays come last and have no digests, however many each side has.
        if (const auto [actualIt, expectedIt] =
                std::ranges::mismatch(actualReport.digests, expectedReport.digests);
            expectedIt != expectedReport.digests.end() && actualIt != actualReport.digests.end())
            recordFailure(
                CheckStatus::Mismatch,
                variant_.kernel->arrays[expectedIt - expectedReport.digests.begin()].label +
                    " differs from the original's in the order check");
    }

    WorkerPool::RunMonitor createRunMonitor(const std::function<void(const RunReport&)>& onReport) {
        return {stopToken_, options_.timeoutSeconds,
                [this, onReport](const RunReport& report, double) {
                    const Stage previousStage = result_.stage;
                    if (onReport)
                        onReport(report);
                    // Each update repaints the window, on a core that the kernel may need.
                    if (result_.stage != previousStage ||
                        Clock::now() - lastPublishTime_ > std::chrono::milliseconds(250))
                        publishProgress();
                }};
    }

    void recordFailure(CheckStatus checkStatus, std::string failureReason) {
        result_.checkStatus = checkStatus;
        result_.failureReason = std::move(failureReason);
    }

    void publishProgress() {
        lastPublishTime_ = Clock::now();
        if (onProgress_)
            onProgress_(result_);
    }

    using Clock = std::chrono::steady_clock;

    WorkerPool& pool_;
    SavedOutputs& referenceOutputs_;
    const Variant& variant_;
    const RunOptions& options_;
    std::stop_token stopToken_;
    const Measurer::ProgressCallback& onProgress_;
    bool isOriginal_;
    Measurement result_;
    ComparedPrograms* programs_ = nullptr;
    std::optional<FinishedRun> scheduleRun_;
    std::optional<FinishedRun> referenceRun_;
    SavedOutputs scheduleOutputs_;
    InputGenerator generator_ = InputGenerator::Positive;
    Clock::time_point lastPublishTime_;
};

} // namespace

int countAvailableCores() {
    return QThread::idealThreadCount();
}

void Measurer::keepWorkersWarm() {
    keepsWorkersWarm_ = true;
    pool_.warmUpWorkers();
}

std::optional<double> Measurer::probeRunTime(const Variant& variant, const RunOptions& options,
                                             double cutoffSeconds,
                                             const std::stop_token& stopToken) {
    struct CutoffExceeded : std::exception {};
    // Killing a run requires starting a new worker, so a short run is allowed to finish.
    constexpr double workerRestartSeconds = 0.1;
    RunRequest request =
        withInputFiles(buildVariantRequest(variant, options.parameters), *variant.kernel, options);
    request.threadCount = usesThreads(variant.schedule) ? options.threadCount : 1;
    request.isProbe = true;
    const auto enforceCutoff = [&](const RunReport& report, double seconds) {
        if (report.stage == RunReport::Stage::Running &&
            seconds > cutoffSeconds + workerRestartSeconds)
            throw CutoffExceeded();
    };
    try {
        return std::ranges::min(
            pool_.runRequest(request, {stopToken, options.timeoutSeconds, enforceCutoff})
                .runSeconds);
    } catch (const CutoffExceeded&) {
        return std::nullopt;
    }
}

double Measurer::measureMinSeconds(const RunRequest& request, const std::stop_token& stopToken) {
    return std::ranges::min(
        pool_.runRequest(request, {stopToken, RunOptions().timeoutSeconds}).runSeconds);
}

Measurement Measurer::measureVariant(const Variant& variant, const RunOptions& options,
                                     const std::stop_token& stopToken,
                                     const ProgressCallback& onProgress) {
    return withSourceFallback(sourceReferences_, [&] {
        MeasurementRun measurementRun(pool_, baselineOutputs_, variant, options, stopToken,
                                      onProgress);
        ComparedPrograms programs(variant, options, sourceReferences_, stopToken);
        measurementRun.runStages(programs, [&] {
            if (keepsWorkersWarm_)
                pool_.warmUpWorkers(); // Between two timings, this disturbs neither.
        });
        return measurementRun.finishMeasurement();
    });
}

ExportMeasurement Measurer::measureExport(const Variant& variant,
                                          const std::shared_ptr<const Kernel>& exportedKernel,
                                          const RunOptions& options,
                                          std::optional<Measurement> scheduleMeasurement,
                                          const std::stop_token& stopToken) {
    try {
        if (!scheduleMeasurement)
            scheduleMeasurement = measureVariant(variant, options, stopToken);
    } catch (const DiagnosticError& error) {
        return {.unknownReason = error.what()};
    } catch (const RunFailed& error) {
        return {.unknownReason = error.what()};
    }
    return timeExportedKernel(pool_, variant, exportedKernel, options,
                              *std::move(scheduleMeasurement), stopToken);
}

VariantProfile Measurer::profileVariant(const Variant& variant, const RunOptions& options,
                                        const Measurement& measurement,
                                        const std::stop_token& stopToken) {
    if (keepsWorkersWarm_)
        pool_.warmUpWorkers();
    return withSourceFallback(sourceReferences_, [&] {
        ComparedPrograms programs(variant, options, sourceReferences_, stopToken);
        return collectProfile(pool_, programs, variant, options, measurement, stopToken);
    });
}

StepContribution Measurer::measureContribution(const StepReplay& replay, std::size_t stepIndex,
                                               const RunOptions& options, InputGenerator generator,
                                               const std::stop_token& stopToken) {
    const auto buildTimedRequest = [&](const Variant& variant) {
        RunRequest request = ComparedPrograms(variant, options, sourceReferences_, stopToken)
                                 .buildTimedRequest(options.parameters);
        request.generator = generator;
        return withInputFiles(std::move(request), *variant.kernel, options);
    };
    try {
        const std::expected<Variant, StepContribution> reducedVariant = omitStep(replay, stepIndex);
        if (!reducedVariant)
            return reducedVariant.error();
        if (keepsWorkersWarm_)
            pool_.warmUpWorkers();
        return withSourceFallback(sourceReferences_, [&] {
            return compareRunTimes(pool_, buildTimedRequest(replay.variants.back()),
                                   buildTimedRequest(*reducedVariant),
                                   {stopToken, options.timeoutSeconds});
        });
    } catch (const DiagnosticError& error) {
        return {.detail = error.what()};
    } catch (const RunFailed& error) {
        return {.detail = error.what()};
    }
}

} // namespace lw
