// Measures variants in the background, one at a time, and caches the results.
#pragma once

#include "app/window/document/job_queue.h"
#include "codegen/measurement/measurer.h"
#include "model/history/exploration.h"
#include "model/reports/roofline.h"

#include <QTimer>

#include <atomic>
#include <unordered_map>

namespace lw {

class MeasurementScheduler : public QObject {
    Q_OBJECT

public:
    struct MeasurementResult {
        Measurement measurement;
        QString errorMessage; ///< Why the measurement is missing or incomplete.
        bool isFinal = false;
        bool hasIdlePriority = false;
    };

    MeasurementScheduler();

    /// Cached results are valid only for the parameter values, thread count and inputs that they
    /// were measured with.
    void setRunOptions(RunOptions options);
    const RunOptions& getRunOptions() const { return runOptions_; }

    /// Measures `urgentVariants` immediately, in order, and `idleVariants` once the user is idle.
    void requestMeasurements(std::vector<Variant> urgentVariants,
                             std::vector<Variant> idleVariants);

    /// Replaces the variants that are measured for `requester` once the user is idle. They precede
    /// the idle variants of requestMeasurements.
    void requestBackgroundMeasurements(const QObject* requester, std::vector<Variant> variants);

    /// Work for the measurer that yields to measurements. It starts again if one interrupts it.
    struct BackgroundTask {
        std::string key; ///< Tasks with equal keys do the same work.
        /// If set, it runs after the idle variants. Otherwise only urgent work precedes it.
        bool waitsUntilIdle = false;
        /// Runs on the measurer's thread, and returns what to call on the GUI thread.
        std::function<std::function<void()>(Measurer&, const std::stop_token&)> run;
        JobQueue::ErrorHandler onError;
    };

    /// Replaces the pending task. A task is removed just before its result or error is delivered.
    void setBackgroundTask(std::optional<BackgroundTask> task);

    /// While disabled, nothing is measured except by an exclusive job.
    void setEnabled(bool isEnabled);
    bool isEnabled() const { return isEnabled_; }

    /// Identifies a variant in the result cache. It is expensive to compute for a large kernel, so
    /// callers that query many variants should store it.
    struct VariantIdentity {
        std::string signature;
        bool usesThreads = false;
    };
    static VariantIdentity computeIdentity(const Variant& variant);

    /// Returns null unless the variant has been measured or is being measured.
    const MeasurementResult* findResult(const VariantIdentity& identity) const;
    const MeasurementResult* findResult(const Variant& variant) const {
        return findResult(computeIdentity(variant));
    }
    const MeasurementResult*
    findResult(const std::shared_ptr<const Exploration>& exploration) const;

    /// Caches a finished `measurement`, which must have been taken with the current run options.
    void storeMeasurement(const Variant& variant, const Measurement& measurement);

    using CeilingsKey = std::pair<ScalarType, int>; ///< The element type and the thread count.
    struct CeilingsResult {
        std::optional<Ceilings> ceilings;
        QString errorMessage;
    };

    /// Measures the roofline ceilings for `keys` after the urgent variants.
    void requestCeilings(std::vector<CeilingsKey> keys);
    const CeilingsResult* findCeilings(CeilingsKey key) const;

    /// Pausing aborts the running measurement, so that other work can use the cores.
    void setPaused(bool isPaused);
    bool hasUrgentMeasurements() const {
        return isEnabled_ && !isCancelled_ && findFirstUnmeasured(urgentVariants_) != nullptr;
    }

    /// Must return promptly once `stopToken` is signalled; may still post a result.
    using ExclusiveJob =
        std::function<void(Measurer&, const JobQueue::Job&, const std::stop_token& stopToken)>;

    /// Runs `exclusiveJob` with sole use of the measurer; all other measurements wait. `onFinished`
    /// receives the message of the exception that it threw, or an empty string. No other exclusive
    /// job may be running.
    void startExclusiveJob(const QString& jobName, const ExclusiveJob& exclusiveJob,
                           const JobQueue::ErrorHandler& onFinished);
    bool hasExclusiveJob() const { return !exclusiveJobName_.isEmpty(); }
    const QString& getExclusiveJobName() const { return exclusiveJobName_; }
    void stopExclusiveJob();

    /// Stops measuring until different variants are requested.
    void cancelMeasurements();
    bool isCancelled() const { return isCancelled_; }

    /// Discards all cached results, including baselines and ceilings, and measures again.
    void discardResults();

signals:
    void resultsChanged();
    void runOptionsChanged();
    void resultsDiscarded();

private:
    std::string makeCacheKey(const VariantIdentity& identity) const;
    std::string makeCacheKey(const Variant& variant) const {
        return makeCacheKey(computeIdentity(variant));
    }
    const Variant* findFirstUnmeasured(const std::vector<Variant>& variants) const;
    const Variant* findNextIdleVariant() const;
    void scheduleNextMeasurement();
    void startMeasurement(const Variant& variant, bool isIdlePriority);
    void startCeilingsMeasurement(CeilingsKey key);
    void startBackgroundTask(const BackgroundTask& task);
    void abortMeasurement();

    RunOptions runOptions_;
    std::vector<Variant> urgentVariants_;
    std::vector<Variant> idleVariants_;
    std::map<const QObject*, std::vector<Variant>> backgroundVariants_;
    /// Each entry keeps its kernel alive, because the kernel's address is part of the key.
    std::unordered_map<std::string, std::pair<std::shared_ptr<const Kernel>, MeasurementResult>>
        resultCache_;
    mutable std::unordered_map<std::shared_ptr<const Exploration>, VariantIdentity> identityCache_;
    std::string runningKey_;
    std::vector<CeilingsKey> requestedCeilings_;
    std::map<CeilingsKey, CeilingsResult> ceilingsCache_;
    std::optional<CeilingsKey> runningCeilingsKey_;
    std::optional<BackgroundTask> backgroundTask_;
    bool isBackgroundTaskRunning_ = false;
    bool isEnabled_ = true;
    bool isPaused_ = false;
    QString exclusiveJobName_;
    std::stop_source exclusiveJobStopSource_;
    bool isCancelled_ = false;
    std::atomic<bool> shouldClearBaselines_ = false;
    QTimer idleTimer_;
    std::unique_ptr<Measurer> measurer_; ///< Used only on the thread of `jobQueue_`.
    JobQueue jobQueue_;
};

} // namespace lw
