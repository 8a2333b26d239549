#include "app/window/document/recovery.h"

#include "app/session/files.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

namespace lw {
namespace {

QDir getRecoveryDirectory() {
    return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery";
}

QString getLockFilePath(const QString& path) {
    return path + ".lock";
}

} // namespace

CrashRecovery::CrashRecovery(const Document& document)
    : document_(document), recoveryPath_(getRecoveryDirectory().filePath(
                               QUuid::createUuid().toString(QUuid::WithoutBraces) + ".loopwright")),
      lockFile_(getLockFilePath(recoveryPath_)) {
    writeTimer_.setSingleShot(true);
    writeTimer_.setInterval(250);
    connect(&writeTimer_, &QTimer::timeout, this, &CrashRecovery::writeRecoveryFiles);
    connect(&document, &Document::savedStateChanged, this, [this] {
        if (!writeTimer_.isActive())
            writeTimer_.start();
    });
}

CrashRecovery::~CrashRecovery() {
    removeOwnFiles();
}

std::filesystem::path
CrashRecovery::getUnsavedSourcePath(const std::filesystem::path& recoveryPath) {
    return recoveryPath.string() + ".c";
}

void CrashRecovery::removeRecoveryFiles(const std::filesystem::path& recoveryPath) {
    QFile::remove(recoveryPath);
    QFile::remove(getUnsavedSourcePath(recoveryPath));
}

std::vector<std::filesystem::path> CrashRecovery::findOrphanedFiles() {
    std::vector<std::filesystem::path> paths;
    for (const QFileInfo& fileInfo :
         getRecoveryDirectory().entryInfoList({"*.loopwright"}, QDir::Files, QDir::Time)) {
        QLockFile lockFile(getLockFilePath(fileInfo.filePath()));
        lockFile.setStaleLockTime(0); // A lock is stale only if its owner has exited.
        if (lockFile.tryLock())
            paths.push_back(fileInfo.filesystemFilePath());
    }
    return paths;
}

void CrashRecovery::supersedeFile(const std::filesystem::path& recoveryPath) {
    supersededPath_ = recoveryPath;
    writeRecoveryFiles();
}

void CrashRecovery::writeRecoveryFiles() {
    const std::optional<std::string>& unsavedSource = document_.getUnsavedSource();
    if (!document_.isModified() && !unsavedSource) {
        removeOwnFiles();
        return;
    }
    getRecoveryDirectory().mkpath(".");
    QFile::setPermissions(getRecoveryDirectory().path(),
                          QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    if (!lockFile_.isLocked())
        lockFile_.tryLock();
    jobQueue_.appendJob(
        [path = std::filesystem::path(recoveryPath_.toStdString()),
         session = document_.snapshotSession(), unsavedSource,
         supersededPath = supersededPath_](const JobQueue::Job&) {
            saveSession(session, path);
            if (unsavedSource)
                writeFile(getUnsavedSourcePath(path), *unsavedSource);
            else
                QFile::remove(getUnsavedSourcePath(path));
            if (!supersededPath.empty())
                removeRecoveryFiles(supersededPath);
        },
        [this](const QString& errorMessage) {
            emit failed("Cannot write the crash recovery file. " + errorMessage);
        });
}

void CrashRecovery::removeOwnFiles() {
    jobQueue_.appendJob(
        [path = recoveryPath_.toStdString()](const JobQueue::Job&) { removeRecoveryFiles(path); },
        {});
}

} // namespace lw
