#include "model/support/watchdog.h"

namespace lw {

Watchdog::Watchdog(std::function<void()> onTimeout)
    : onTimeout_(std::move(onTimeout)),
      thread_([this](const std::stop_token& stopToken) { monitorDeadline(stopToken); }) {}

void Watchdog::setDeadline(Clock::time_point deadline) {
    const std::scoped_lock lock(mutex_);
    deadline_ = deadline;
    deadlineChanged_.notify_one();
}

void Watchdog::monitorDeadline(const std::stop_token& stopToken) {
    std::unique_lock lock(mutex_);
    while (deadlineChanged_.wait(lock, stopToken, [&] { return deadline_ != noDeadline; }) &&
           !stopToken.stop_requested()) {
        const Clock::time_point awaitedDeadline = deadline_;
        if (deadlineChanged_.wait_until(lock, stopToken, awaitedDeadline,
                                        [&] { return deadline_ != awaitedDeadline; }) ||
            stopToken.stop_requested())
            continue;
        deadline_ = noDeadline;
        onTimeout_();
    }
}

} // namespace lw
