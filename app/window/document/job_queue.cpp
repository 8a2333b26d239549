#include "app/window/document/job_queue.h"

#include "model/polyhedral/isl_context.h"

#include <QThread>
#include <sys/resource.h>
#include <unistd.h>

#include <utility>

namespace lw {

void JobQueue::Job::postResult(std::function<void()> onResult) const {
    QMetaObject::invokeMethod(
        &jobQueue_,
        [stopToken = stopToken_, onResult = std::move(onResult)] {
            if (!stopToken.stop_requested())
                onResult();
        },
        Qt::QueuedConnection);
}

JobQueue::JobQueue(std::function<void()> onThreadExit)
    : thread_(QThread::create([this, onThreadExit = std::move(onThreadExit)] {
          // Lower the priority, so that the GUI thread stays responsive when cores are scarce.
          setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + 5);
          runWorkerLoop();
          if (onThreadExit)
              onThreadExit();
      })) {
    thread_->start();
}

JobQueue::~JobQueue() {
    cancelJob();
    {
        const std::scoped_lock lock(mutex_);
        isShuttingDown_ = true;
    }
    wakeCondition_.notify_one();
    thread_->wait();
}

void JobQueue::startJob(JobFunction jobFunction, ErrorHandler onError) {
    cancelJob();
    latestJobStopSource_ = {};
    enqueueJob(latestJobStopSource_.get_token(), std::move(jobFunction), std::move(onError));
}

void JobQueue::appendJob(JobFunction jobFunction, ErrorHandler onError) {
    enqueueJob({}, std::move(jobFunction), std::move(onError));
}

void JobQueue::enqueueJob(std::stop_token stopToken, JobFunction jobFunction,
                          ErrorHandler onError) {
    ++unfinishedJobCount_;
    const std::scoped_lock lock(mutex_);
    pendingJobs_.emplace_back([job = Job(*this, std::move(stopToken)),
                               jobFunction = std::move(jobFunction), onError = std::move(onError)] {
        if (job.getStopToken().stop_requested())
            return;
        try {
            const CancelScope cancelScope(job.getStopToken());
            jobFunction(job);
        } catch (const std::exception& error) {
            if (onError)
                job.postResult([onError, message = QString(error.what())] { onError(message); });
        }
    });
    wakeCondition_.notify_one();
}

void JobQueue::cancelJob() {
    latestJobStopSource_.request_stop();
}

void JobQueue::runWorkerLoop() {
    while (true) {
        std::unique_lock lock(mutex_);
        wakeCondition_.wait(lock, [&] { return !pendingJobs_.empty() || isShuttingDown_; });
        if (pendingJobs_.empty())
            return;
        const std::function<void()> job = std::move(pendingJobs_.front());
        pendingJobs_.pop_front();
        lock.unlock();
        job();
        QMetaObject::invokeMethod(this, [this] { --unfinishedJobCount_; }, Qt::QueuedConnection);
    }
}

} // namespace lw
