#include "app/session/files.h"

#include "app/session/lesson_file.h"
#include "app/session/tools.h"
#include "codegen/protocol/atomic_file.h"
#include "model/formats/formats.h"
#include "model/formats/registry.h"
#include "model/support/errors.h"
#include "model/support/limits.h"

#include <QFile>
#include <QFileInfo>
#include <QSaveFile>
#include <QTextStream>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

namespace lw {

namespace {

void checkFileSize(qint64 byteCount) {
    if (std::cmp_greater(byteCount, limits::maxFileBytes))
        throw LimitExceeded("the file is larger than " +
                            std::to_string(limits::maxFileBytes >> 20U) + " MiB (at least " +
                            std::to_string(byteCount) + " bytes)");
}

/// Reads `file`, decompressing gzip data, and stops just past limits::maxFileBytes.
QByteArray readDecompressed(QFile& file) {
    constexpr int chunkBytes = 1 << 20;
    if (file.handle() < 0) // A Qt resource.
        return file.readAll();
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzdopen(dup(file.handle()), "rb"),
                                                               gzclose);
    QByteArray bytes;
    for (int readCount = chunkBytes;
         readCount == chunkBytes && std::cmp_less_equal(bytes.size(), limits::maxFileBytes);) {
        bytes.resize(bytes.size() + chunkBytes);
        readCount = gzread(stream.get(), bytes.end() - chunkBytes, chunkBytes);
        int status = Z_OK;
        gzerror(stream.get(), &status);
        if (readCount < 0 || status != Z_OK)
            throw InputError("the file cannot be read, or its gzip data is damaged");
        bytes.chop(chunkBytes - readCount);
    }
    return bytes;
}

std::string decodeToUtf8(std::string bytes) {
    if (const QByteArrayView view(bytes);
        view.isValidUtf8() && !QStringConverter::encodingForData(view)) // No byte-order mark.
        return bytes;
    return QTextStream(QByteArray::fromStdString(bytes)).readAll().toStdString();
}

} // namespace

bool hasWideByteOrderMark(std::string_view bytes) {
    return QStringConverter::encodingForData(bytes).value_or(QStringConverter::Utf8) !=
           QStringConverter::Utf8;
}

std::string readBytes(const std::filesystem::path& path) {
    return withFileContext(path, [&] {
        QFile file(path);
        if (!file.open(QIODevice::ReadOnly))
            throw InputError(file.errorString().toStdString());
        checkFileSize(file.size());
        const QByteArray bytes = readDecompressed(file);
        checkFileSize(bytes.size());
        return bytes.toStdString();
    });
}

std::string readText(const std::filesystem::path& path) {
    return decodeToUtf8(readBytes(path));
}

std::shared_ptr<const Program> openProgram(const std::filesystem::path& path,
                                           const ReadOptions& options, Json* savedResults) {
    ReadOptions optionsWithRunner = options;
    optionsWithRunner.runTool = runTool;
    if (isLessonFile(path))
        return openLessonKernel(path, optionsWithRunner);
    std::string bytes = readBytes(path);
    const bool keepsRawBytes =
        !hasWideByteOrderMark(bytes) &&
        std::ranges::any_of(listFormats(), [&](const Format* format) {
            return format->needsRawBytes != nullptr && format->needsRawBytes(bytes, path);
        });
    return readProgram(keepsRawBytes ? std::move(bytes) : decodeToUtf8(std::move(bytes)), path,
                       optionsWithRunner, savedResults);
}

void requireWritable(const std::filesystem::path& path) {
    if (QSaveFile file(QString::fromStdString(path.string())); !file.open(QIODevice::WriteOnly))
        throw InputError(path.string() +
                         ": cannot write the file: " + file.errorString().toStdString());
}

void writeFile(const std::filesystem::path& path, const std::string& bytes) {
    writeFileAtomically(path.string(), {bytes});
}

std::string getFileExtension(const std::filesystem::path& path) {
    return QFileInfo(path).suffix().toLower().toStdString();
}

} // namespace lw
