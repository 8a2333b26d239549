#include "app/cli/interrupt_handler.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <system_error>

namespace lw {
namespace {

constexpr std::array interruptSignals{SIGINT, SIGTERM};

/// timeout(1) signals its child and then the process group, which must count as one interrupt.
constexpr auto duplicateSignalInterval = std::chrono::milliseconds(100);

std::atomic<int> signalPipe = -1;

void forwardSignal(int signalNumber) {
    const int savedErrno = errno;
    const auto byte = static_cast<char>(signalNumber);
    std::ignore = write(signalPipe, &byte, 1);
    errno = savedErrno;
}

/// Reads signal numbers from `fileDescriptor` until it reads 0.
void listenForSignals(int fileDescriptor, const std::function<void()>& onInterrupt) {
    std::optional<std::chrono::steady_clock::time_point> firstSignalTime;
    for (char signalNumber = 0; read(fileDescriptor, &signalNumber, 1) == 1 && signalNumber != 0;) {
        const auto now = std::chrono::steady_clock::now();
        if (!firstSignalTime) {
            firstSignalTime = now;
            onInterrupt();
        } else if (now - *firstSignalTime > duplicateSignalInterval) {
            std::signal(signalNumber, SIG_DFL);
            std::raise(signalNumber);
        }
    }
}

} // namespace

InterruptHandler::InterruptHandler(std::function<void()> onInterrupt) {
    if (pipe2(pipe_.data(), O_CLOEXEC) != 0)
        throw std::system_error(errno, std::generic_category(), "pipe2");
    signalPipe = pipe_[1];
    // Start the listener before the signals are blocked, so that one thread still receives them.
    listenerThread_ = std::thread(listenForSignals, pipe_[0], std::move(onInterrupt));
    struct sigaction action{};
    action.sa_handler = forwardSignal;
    action.sa_flags = SA_RESTART;
    sigset_t blockedSignals;
    sigemptyset(&blockedSignals);
    for (std::size_t index = 0; index < interruptSignals.size(); ++index) {
        sigaction(interruptSignals[index], &action, &previousActions_[index]);
        sigaddset(&blockedSignals, interruptSignals[index]);
    }
    pthread_sigmask(SIG_BLOCK, &blockedSignals, &previousMask_);
}

InterruptHandler::~InterruptHandler() {
    pthread_sigmask(SIG_SETMASK, &previousMask_, nullptr);
    for (std::size_t index = 0; index < interruptSignals.size(); ++index)
        sigaction(interruptSignals[index], &previousActions_[index], nullptr);
    forwardSignal(0);
    listenerThread_.join();
    for (const int fileDescriptor : pipe_)
        close(fileDescriptor);
}

} // namespace lw
