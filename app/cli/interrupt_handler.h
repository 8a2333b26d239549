#pragma once

#include <csignal>

#include <array>
#include <functional>
#include <thread>

namespace lw {

/// While it exists, the first SIGINT or SIGTERM calls `onInterrupt` on another thread, and the
/// second ends the process. Child processes that the constructing thread starts meanwhile have both
/// signals blocked, so a terminal's Ctrl+C, which goes to the whole process group, leaves them
/// running. At most one may exist at a time.
class InterruptHandler {
public:
    explicit InterruptHandler(std::function<void()> onInterrupt);
    ~InterruptHandler();
    InterruptHandler(const InterruptHandler&) = delete;
    InterruptHandler& operator=(const InterruptHandler&) = delete;

private:
    std::array<int, 2> pipe_{};
    std::array<struct sigaction, 2> previousActions_{};
    sigset_t previousMask_{};
    std::thread listenerThread_;
};

} // namespace lw
