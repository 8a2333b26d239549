#include "codegen/measurement/worker_process.h"

#include "codegen/protocol/openmp_registration.h"
#include "model/support/errors.h"

#include <QProcess>

#include <csignal>
#include <filesystem>

namespace lw {

WorkerProcess::WorkerProcess() : process_(std::make_unique<QProcess>()) {
    const std::filesystem::path executablePath =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / "loopwright-worker";
    process_->setProcessChannelMode(QProcess::ForwardedErrorChannel);
    process_->start(QString::fromStdString(executablePath.string()), {});
    if (!process_->waitForStarted())
        throw RunFailed("cannot start " + executablePath.string() + ": " +
                        process_->errorString().toStdString());
    processId_ = process_->processId();
}

WorkerProcess::~WorkerProcess() {
    process_->kill();
    process_->waitForFinished();
    removeOpenMpRegistration(processId_);
}

bool WorkerProcess::isAlive() {
    process_->waitForFinished(0);
    return process_->state() == QProcess::Running;
}

void WorkerProcess::waitUntilReady() {
    while (!isReady_)
        pollReport(std::chrono::seconds(1));
}

void WorkerProcess::sendRequest(const RunRequest& request) {
    process_->write(QByteArray::fromStdString(encodeMessage(request)));
    process_->waitForBytesWritten(0);
}

std::optional<RunReport> WorkerProcess::pollReport(std::chrono::milliseconds timeout) {
    if (!process_->canReadLine())
        process_->waitForReadyRead(static_cast<int>(timeout.count()));
    if (!process_->canReadLine()) {
        if (process_->state() != QProcess::Running)
            throw KernelCrashed(
                "the kernel crashed, perhaps on a subscript out of range or a division "
                "by zero, or its process was killed",
                process_->exitCode());
        return std::nullopt;
    }
    RunReport report = decodeReport(process_->readLine().toStdString());
    if (report.stage == RunReport::Stage::BadInput)
        throw InputError(report.errorMessage);
    if (report.stage == RunReport::Stage::Rejected)
        throw ModuleRejected(report.errorMessage);
    if (report.stage == RunReport::Stage::Failed)
        throw RunFailed(report.errorMessage);
    isReady_ = true;
    return report;
}

void WorkerProcess::setPaused(bool shouldPause) {
    if (shouldPause != isPaused_ && process_->state() == QProcess::Running)
        kill(static_cast<pid_t>(process_->processId()), shouldPause ? SIGSTOP : SIGCONT);
    isPaused_ = shouldPause;
}

} // namespace lw
