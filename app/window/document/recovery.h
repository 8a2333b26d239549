// Crash recovery. Unsaved work is copied to a private file after each change, which is removed when
// the window closes normally. A remaining file that no running window has locked is from a crash.
#pragma once

#include "app/window/document/document.h"
#include "app/window/document/job_queue.h"

#include <QLockFile>
#include <QTimer>

namespace lw {

class CrashRecovery : public QObject {
    Q_OBJECT

public:
    explicit CrashRecovery(const Document& document);
    ~CrashRecovery() override;

    /// Lists the recovery files left by crashes, newest first.
    static std::vector<std::filesystem::path> findOrphanedFiles();

    /// Takes over the work in `recoveryPath`, and removes that file once this window has written
    /// its own copy.
    void supersedeFile(const std::filesystem::path& recoveryPath);

    /// The path of the Source pane's unsaved text, which exists only if there was any.
    static std::filesystem::path getUnsavedSourcePath(const std::filesystem::path& recoveryPath);
    static void removeRecoveryFiles(const std::filesystem::path& recoveryPath);

signals:
    void failed(const QString& message);

private:
    void writeRecoveryFiles();
    void removeOwnFiles();

    const Document& document_;
    QString recoveryPath_;
    QLockFile lockFile_;
    QTimer writeTimer_;
    std::filesystem::path supersededPath_;
    JobQueue jobQueue_; ///< Serializes all changes to the files.
};

} // namespace lw
