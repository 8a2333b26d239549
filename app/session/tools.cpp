#include "app/session/tools.h"

#include "model/support/errors.h"

#include <QDeadlineTimer>
#include <QProcess>
#include <sys/prctl.h>

#include <csignal>

namespace lw {

ToolResult runTool(const ToolRequest& request) {
    const std::filesystem::path executablePath =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / request.toolName;
    QStringList arguments;
    for (const std::string& argument : request.arguments)
        arguments.append(QString::fromStdString(argument));
    QProcess process;
    process.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGKILL); });
    process.start(QString::fromStdString(executablePath.string()), arguments);
    if (!process.waitForStarted())
        throw InputError("cannot start " + executablePath.string() + ": " +
                         process.errorString().toStdString());
    process.write(QByteArray::fromStdString(request.input));
    process.closeWriteChannel();
    constexpr int pollIntervalMilliseconds = 20;
    const QDeadlineTimer deadline(request.timeout);
    while (!process.waitForFinished(pollIntervalMilliseconds) &&
           process.state() == QProcess::Running) {
        if (!request.stopToken.stop_requested() && !deadline.hasExpired())
            continue;
        process.kill();
        process.waitForFinished();
        if (request.stopToken.stop_requested())
            throw Cancelled();
        throw LimitExceeded(request.toolName + " took more than " +
                            std::to_string(request.timeout / std::chrono::seconds(1)) + " s");
    }
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

} // namespace lw
