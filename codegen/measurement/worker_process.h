#pragma once

#include "codegen/protocol/protocol.h"

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>

class QProcess;

namespace lw {

/// The kernel crashed, or the worker failed.
struct RunFailed : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The worker refused to load the code: it has inline assembly, or needs a symbol that is not
/// allowed.
struct ModuleRejected : RunFailed {
    using RunFailed::RunFailed;
};

/// The worker process died while it ran a kernel.
struct KernelCrashed : RunFailed {
    KernelCrashed(const std::string& message, int terminatingSignal)
        : RunFailed(message), signalNumber(terminatingSignal) {}
    int signalNumber;
};

/// A worker process, which the destructor kills. Use it only from the thread that created it.
class WorkerProcess {
public:
    WorkerProcess();
    ~WorkerProcess();
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;

    bool isAlive();
    void waitUntilReady();
    void sendRequest(const RunRequest& request);

    /// Returns the next report, or nullopt if none arrives within `timeout`. Throws RunFailed or
    /// InputError.
    std::optional<RunReport> pollReport(std::chrono::milliseconds timeout);

    /// A paused worker uses no processor time.
    void setPaused(bool shouldPause);

private:
    std::unique_ptr<QProcess> process_;
    long processId_ = 0; ///< QProcess resets its copy when the process exits.
    bool isReady_ = false;
    bool isPaused_ = false;
};

} // namespace lw
