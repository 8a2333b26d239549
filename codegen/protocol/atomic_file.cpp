#include "codegen/protocol/atomic_file.h"

#include "model/support/errors.h"

#include <QSaveFile>

#include <cerrno>

namespace lw {

void writeFileAtomically(const std::string& path, std::initializer_list<std::string_view> chunks) {
    const auto throwWriteError = [&](const QString& cause) {
        throw InputError(path + ": cannot write the file: " + cause.toStdString());
    };
    QSaveFile file(QString::fromStdString(path));
    // With buffering, Qt 6.4 commits the file even if the final flush fails on a full disk.
    if (!file.open(QIODevice::WriteOnly | QIODevice::Unbuffered))
        throwWriteError(file.errorString());
    for (const std::string_view chunk : chunks)
        if (file.write(chunk.begin(), std::ssize(chunk)) != std::ssize(chunk))
            throwWriteError(qt_error_string(errno));
    if (!file.commit())
        throwWriteError(file.errorString());
}

} // namespace lw
