#include "app/window/document/measurement_scheduler.h"

#include "codegen/memory/ceiling_benchmarks.h"
#include "codegen/search/machine.h"
#include "model/analysis/legality.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

/// The user did not request an idle measurement, so it must not occupy a core for long.
constexpr double idleMeasurementTimeoutSeconds = 20;

} // namespace

MeasurementScheduler::MeasurementScheduler()
    : measurer_(std::make_unique<Measurer>()), jobQueue_([this] { measurer_.reset(); }) {
    idleTimer_.setSingleShot(true);
    idleTimer_.setInterval(1200);
    connect(&idleTimer_, &QTimer::timeout, this, &MeasurementScheduler::scheduleNextMeasurement);
    jobQueue_.startJob([this](const JobQueue::Job&) { measurer_->keepWorkersWarm(); });
}

void MeasurementScheduler::setRunOptions(RunOptions options) {
    const RunOptions previousOptions = std::exchange(runOptions_, std::move(options));
    if (previousOptions.parameters != runOptions_.parameters ||
        previousOptions.threadCount != runOptions_.threadCount ||
        previousOptions.inputFiles != runOptions_.inputFiles)
        emit runOptionsChanged();
}

void MeasurementScheduler::requestMeasurements(std::vector<Variant> urgentVariants,
                                               std::vector<Variant> idleVariants) {
    const auto makeKey = [this](const Variant& variant) { return makeCacheKey(variant); };
    if (!std::ranges::equal(urgentVariants, urgentVariants_, {}, makeKey, makeKey))
        isCancelled_ = false;
    urgentVariants_ = std::move(urgentVariants);
    idleVariants_ = std::move(idleVariants);
    // An idle measurement that timed out is repeated with the full timeout.
    for (const Variant& variant : urgentVariants_)
        if (const MeasurementResult* cachedResult = findResult(variant);
            cachedResult != nullptr && cachedResult->hasIdlePriority &&
            !cachedResult->errorMessage.isEmpty())
            resultCache_.erase(makeCacheKey(variant));
    idleTimer_.start();
    scheduleNextMeasurement();
}

void MeasurementScheduler::requestBackgroundMeasurements(const QObject* requester,
                                                         std::vector<Variant> variants) {
    backgroundVariants_[requester] = std::move(variants);
    scheduleNextMeasurement();
}

void MeasurementScheduler::setBackgroundTask(std::optional<BackgroundTask> task) {
    if (task && backgroundTask_ ? task->key == backgroundTask_->key : !task && !backgroundTask_)
        return;
    if (isBackgroundTaskRunning_)
        abortMeasurement();
    backgroundTask_ = std::move(task);
    scheduleNextMeasurement();
}

void MeasurementScheduler::setEnabled(bool isEnabled) {
    if (std::exchange(isEnabled_, isEnabled) == isEnabled)
        return;
    if (!isEnabled) {
        stopExclusiveJob();
        abortMeasurement();
    }
    scheduleNextMeasurement();
    emit resultsChanged();
}

MeasurementScheduler::VariantIdentity
MeasurementScheduler::computeIdentity(const Variant& variant) {
    return {fmt::format("{} {} {} {}", fmt::ptr(variant.kernel.get()), variant.unknownReason,
                        variant.schedule.nonInjectiveTimes.size(),
                        computeSignature(variant.schedule)),
            // The baseline has threads if the source has OpenMP directives.
            usesThreads(variant.schedule) ||
                usesThreads(getSourceKernel(variant.kernel)->originalSchedule)};
}

const MeasurementScheduler::MeasurementResult*
MeasurementScheduler::findResult(const VariantIdentity& identity) const {
    const auto it = resultCache_.find(makeCacheKey(identity));
    return it == resultCache_.end() ? nullptr : &it->second.second;
}

const MeasurementScheduler::MeasurementResult*
MeasurementScheduler::findResult(const std::shared_ptr<const Exploration>& exploration) const {
    if (!identityCache_.contains(exploration)) {
        std::erase_if(identityCache_,
                      [](const auto& entry) { return entry.first.use_count() == 1; });
        identityCache_[exploration] = computeIdentity(exploration->variant);
    }
    return findResult(identityCache_.at(exploration));
}

void MeasurementScheduler::storeMeasurement(const Variant& variant,
                                            const Measurement& measurement) {
    if (makeCacheKey(variant) == runningKey_)
        abortMeasurement();
    resultCache_[makeCacheKey(variant)] = {variant.kernel,
                                           {.measurement = measurement, .isFinal = true}};
    scheduleNextMeasurement();
    emit resultsChanged();
}

void MeasurementScheduler::requestCeilings(std::vector<CeilingsKey> keys) {
    if (keys == requestedCeilings_)
        return;
    requestedCeilings_ = std::move(keys);
    scheduleNextMeasurement();
}

const MeasurementScheduler::CeilingsResult*
MeasurementScheduler::findCeilings(CeilingsKey key) const {
    const auto it = ceilingsCache_.find(key);
    return it == ceilingsCache_.end() ? nullptr : &it->second;
}

void MeasurementScheduler::setPaused(bool isPaused) {
    if (std::exchange(isPaused_, isPaused) == isPaused)
        return;
    if (isPaused)
        abortMeasurement();
    scheduleNextMeasurement();
    emit resultsChanged();
}

void MeasurementScheduler::startExclusiveJob(const QString& jobName,
                                             const ExclusiveJob& exclusiveJob,
                                             const JobQueue::ErrorHandler& onFinished) {
    abortMeasurement();
    exclusiveJobName_ = jobName;
    exclusiveJobStopSource_ = {};
    isCancelled_ = false;
    const auto finishJob = [this, onFinished](const QString& errorMessage) {
        exclusiveJobName_.clear();
        onFinished(errorMessage);
        scheduleNextMeasurement();
        emit resultsChanged();
    };
    jobQueue_.startJob(
        [this, exclusiveJob, finishJob,
         jobStopSource = exclusiveJobStopSource_](const JobQueue::Job& job) mutable {
            const std::stop_callback forwardStop(
                job.getStopToken(), [&jobStopSource] { jobStopSource.request_stop(); });
            if (shouldClearBaselines_.exchange(false))
                measurer_->clearBaselineCache();
            exclusiveJob(*measurer_, job, jobStopSource.get_token());
            job.postResult([finishJob] { finishJob({}); });
        },
        finishJob);
    emit resultsChanged();
}

void MeasurementScheduler::stopExclusiveJob() {
    exclusiveJobStopSource_.request_stop();
}

void MeasurementScheduler::cancelMeasurements() {
    stopExclusiveJob();
    isCancelled_ = true;
    abortMeasurement();
    emit resultsChanged();
}

void MeasurementScheduler::discardResults() {
    abortMeasurement();
    resultCache_.clear();
    ceilingsCache_.clear();
    shouldClearBaselines_ = true;
    isCancelled_ = false;
    emit resultsDiscarded();
    scheduleNextMeasurement();
    emit resultsChanged();
}

std::string MeasurementScheduler::makeCacheKey(const VariantIdentity& identity) const {
    return fmt::format("{} {} {} ", joinStrings(runOptions_.parameters, ","),
                       joinStrings(runOptions_.inputFiles, ","),
                       identity.usesThreads ? runOptions_.threadCount : 1) +
           identity.signature;
}

const Variant*
MeasurementScheduler::findFirstUnmeasured(const std::vector<Variant>& variants) const {
    const auto it = std::ranges::find_if(variants, [this](const Variant& variant) {
        const MeasurementResult* cachedResult = findResult(variant);
        return cachedResult == nullptr || !cachedResult->isFinal;
    });
    return it == variants.end() ? nullptr : &*it;
}

const Variant* MeasurementScheduler::findNextIdleVariant() const {
    for (const auto& [requester, variants] : backgroundVariants_)
        if (const Variant* variant = findFirstUnmeasured(variants))
            return variant;
    return findFirstUnmeasured(idleVariants_);
}

void MeasurementScheduler::scheduleNextMeasurement() {
    if (!isEnabled_ || isCancelled_ || hasExclusiveJob() || isPaused_)
        return;
    const Variant* urgentVariant = findFirstUnmeasured(urgentVariants_);
    const auto missingCeilings = std::ranges::find_if(
        requestedCeilings_, [this](CeilingsKey key) { return !ceilingsCache_.contains(key); });
    if (urgentVariant == nullptr && missingCeilings != requestedCeilings_.end()) {
        if (runningCeilingsKey_ != *missingCeilings)
            startCeilingsMeasurement(*missingCeilings);
        return;
    }
    const Variant* nextVariant =
        urgentVariant != nullptr || idleTimer_.isActive() ? urgentVariant : findNextIdleVariant();
    if (urgentVariant == nullptr && backgroundTask_ &&
        (!backgroundTask_->waitsUntilIdle || (nextVariant == nullptr && !idleTimer_.isActive()))) {
        if (!isBackgroundTaskRunning_)
            startBackgroundTask(*backgroundTask_);
    } else if (nextVariant == nullptr)
        abortMeasurement();
    else if (makeCacheKey(*nextVariant) != runningKey_ ||
             (urgentVariant != nullptr && resultCache_[runningKey_].second.hasIdlePriority))
        startMeasurement(*nextVariant, urgentVariant == nullptr);
}

void MeasurementScheduler::startMeasurement(const Variant& variant, bool isIdlePriority) {
    abortMeasurement();
    runningKey_ = makeCacheKey(variant);
    resultCache_[runningKey_] = {variant.kernel, {.hasIdlePriority = isIdlePriority}};
    RunOptions options = runOptions_;
    if (isIdlePriority)
        options.timeoutSeconds = idleMeasurementTimeoutSeconds;
    const auto recordResult = [this](const std::function<void(MeasurementResult&)>& updateResult) {
        MeasurementResult& result = resultCache_[runningKey_].second;
        updateResult(result);
        if (result.isFinal) {
            runningKey_.clear();
            scheduleNextMeasurement();
        }
        emit resultsChanged();
    };
    const auto measureVariant = [this, variant, options, recordResult](const JobQueue::Job& job) {
        if (shouldClearBaselines_.exchange(false))
            measurer_->clearBaselineCache();
        if (const Legality legality = checkLegality(variant, 0).legality;
            legality != Legality::Legal)
            throw InputError(std::string(toString(legality)));
        measurer_->measureVariant(
            variant, options, job.getStopToken(), [&](const Measurement& partialMeasurement) {
                job.postResult([recordResult, partialMeasurement] {
                    recordResult([&](MeasurementResult& result) {
                        result.measurement = partialMeasurement;
                        result.isFinal = partialMeasurement.stage == Measurement::Stage::Done;
                    });
                });
            });
    };
    jobQueue_.startJob(measureVariant, [recordResult](const QString& message) {
        recordResult([&](MeasurementResult& result) {
            result.errorMessage = message;
            result.isFinal = true;
        });
    });
}

void MeasurementScheduler::startCeilingsMeasurement(CeilingsKey key) {
    abortMeasurement();
    runningCeilingsKey_ = key;
    const auto recordResult = [this, key](const CeilingsResult& result) {
        ceilingsCache_[key] = result;
        runningCeilingsKey_.reset();
        scheduleNextMeasurement();
        emit resultsChanged();
    };
    jobQueue_.startJob(
        [this, key, recordResult](const JobQueue::Job& job) {
            job.postResult([recordResult, ceilings = measureCeilings(
                                              *measurer_, getHostCaches(), key.first, key.second,
                                              job.getStopToken())] { recordResult({ceilings}); });
        },
        [recordResult](const QString& message) { recordResult({std::nullopt, message}); });
}

void MeasurementScheduler::startBackgroundTask(const BackgroundTask& task) {
    abortMeasurement();
    isBackgroundTaskRunning_ = true;
    const auto finishTask = [this](const std::function<void()>& deliverResult) {
        isBackgroundTaskRunning_ = false;
        backgroundTask_.reset();
        deliverResult();
        scheduleNextMeasurement();
    };
    jobQueue_.startJob(
        [this, run = task.run, finishTask](const JobQueue::Job& job) {
            job.postResult([finishTask, deliverResult = run(*measurer_, job.getStopToken())] {
                finishTask(deliverResult);
            });
        },
        [onError = task.onError, finishTask](const QString& message) {
            finishTask([&] { onError(message); });
        });
}

void MeasurementScheduler::abortMeasurement() {
    if (std::exchange(isBackgroundTaskRunning_, false))
        jobQueue_.cancelJob();
    if (std::exchange(runningCeilingsKey_, std::nullopt))
        jobQueue_.cancelJob();
    if (runningKey_.empty())
        return;
    jobQueue_.cancelJob();
    resultCache_.erase(std::exchange(runningKey_, {}));
}

} // namespace lw
