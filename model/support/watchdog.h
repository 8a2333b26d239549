#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace lw {

/// Calls `onTimeout` on a dedicated thread when a deadline expires.
class Watchdog {
public:
    using Clock = std::chrono::steady_clock;
    static constexpr Clock::time_point noDeadline = Clock::time_point::max();

    explicit Watchdog(std::function<void()> onTimeout);

    /// After this returns, `onTimeout` has either completed for the previous deadline or will never
    /// be called for it.
    void setDeadline(Clock::time_point deadline);

private:
    void monitorDeadline(const std::stop_token& stopToken);

    std::function<void()> onTimeout_;
    std::mutex mutex_;
    std::condition_variable_any deadlineChanged_;
    Clock::time_point deadline_ = noDeadline;
    std::jthread thread_;
};

} // namespace lw
