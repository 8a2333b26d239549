// A worker thread for one kind of slow job. Starting a job cancels the previous one, whose results
// are then never posted. Jobs that must not be cancelled are appended instead.
#pragma once

#include <QObject>

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

class QThread;

namespace lw {

class JobQueue : public QObject {
public:
    /// The handle through which a running job observes cancellation and posts results.
    class Job {
    public:
        Job(JobQueue& jobQueue, std::stop_token stopToken)
            : jobQueue_(jobQueue), stopToken_(std::move(stopToken)) {}

        const std::stop_token& getStopToken() const { return stopToken_; }

        /// Runs `onResult` on the GUI thread, unless the job is cancelled by then.
        void postResult(std::function<void()> onResult) const;

    private:
        JobQueue& jobQueue_;
        std::stop_token stopToken_;
    };

    using JobFunction = std::function<void(const Job&)>;
    using ErrorHandler = std::function<void(const QString&)>;

    /// `onThreadExit` runs on the worker thread just before it exits.
    explicit JobQueue(std::function<void()> onThreadExit = {});
    ~JobQueue() override;

    void startJob(JobFunction jobFunction, ErrorHandler onError = {});
    void cancelJob();
    /// Whether a job has yet to finish, or to deliver its results.
    bool isBusy() const { return unfinishedJobCount_ > 0; }

    /// Runs after the queued jobs. It cannot be cancelled, and the destructor waits for it.
    void appendJob(JobFunction jobFunction, ErrorHandler onError);

    /// Starts a job that calls `computeResult`, and posts its result to `onResult`.
    template <class ComputeFunction, class ResultHandler>
    void startComputation(const ComputeFunction& computeResult, const ResultHandler& onResult,
                          ErrorHandler onError = {}) {
        startJob(
            [=](const Job& job) {
                job.postResult([onResult, result = computeResult()]() mutable {
                    onResult(std::move(result));
                });
            },
            std::move(onError));
    }

private:
    void enqueueJob(std::stop_token stopToken, JobFunction jobFunction, ErrorHandler onError);
    void runWorkerLoop();

    std::mutex mutex_;
    std::condition_variable wakeCondition_;
    std::deque<std::function<void()>> pendingJobs_;
    int unfinishedJobCount_ = 0; ///< Used only on the GUI thread.
    bool isShuttingDown_ = false;
    std::stop_source latestJobStopSource_;
    std::unique_ptr<QThread> thread_;
};

} // namespace lw
