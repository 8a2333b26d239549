#include "app/window/document/source_file.h"

#include "app/session/files.h"
#include "model/formats/common/byte_order_mark.h"
#include "views/common/theme.h"

#include <QFileInfo>
#include <QRegularExpression>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

bool isUtf8(const std::string& bytes) {
    return QByteArrayView(bytes).isValidUtf8();
}

QString decodeUtf8OrLatin1(const std::string& bytes) {
    const QByteArrayView payload =
        QByteArrayView(bytes).sliced(static_cast<qsizetype>(getByteOrderMarkLength(bytes)));
    return isUtf8(bytes) ? QString::fromUtf8(payload) : QString::fromLatin1(payload);
}

const QRegularExpression& getLineEndingPattern() {
    static const QRegularExpression pattern(R"(\r\n?|\n)");
    return pattern;
}

/// Lines before the first change and after the last keep their endings from `referenceText`. Lines
/// in between get the ending of the first changed line.
QString restoreLineEndings(const QString& referenceText, const QString& text) {
    QStringList lineEndings;
    for (const QRegularExpressionMatch& match : getLineEndingPattern().globalMatch(referenceText))
        lineEndings << match.captured();
    const QStringList referenceLines = referenceText.split(getLineEndingPattern());
    QStringList lines = text.split('\n');
    const qsizetype commonPrefixLength =
        std::ranges::mismatch(lines, referenceLines).in1 - lines.begin();
    const qsizetype commonSuffixLength =
        std::mismatch(lines.rbegin(), lines.rend() - commonPrefixLength, referenceLines.rbegin(),
                      referenceLines.rend() - commonPrefixLength)
            .first -
        lines.rbegin();
    for (qsizetype lineIndex = 0; lineIndex + 1 < lines.size(); ++lineIndex) {
        const bool isAligned =
            lineIndex >= lines.size() - commonSuffixLength || lines.size() == referenceLines.size();
        const qsizetype referenceIndex = isAligned
                                             ? lineIndex + referenceLines.size() - lines.size()
                                             : std::min(lineIndex, commonPrefixLength);
        lines[lineIndex] += lineEndings.value(referenceIndex, lineEndings.back());
    }
    return lines.join(QString());
}

} // namespace

QString decodeSourceText(const std::string& bytes) {
    return decodeUtf8OrLatin1(bytes).replace("\r\n", "\n").replace('\r', '\n');
}

std::string encodeSourceText(QString text, const std::string& referenceBytes) {
    if (referenceBytes.contains('\r'))
        text = restoreLineEndings(decodeUtf8OrLatin1(referenceBytes), text);
    const bool isLatin1 = !isUtf8(referenceBytes) && std::ranges::all_of(text, [](QChar character) {
        return character.row() == 0;
    });
    return referenceBytes.substr(0, getByteOrderMarkLength(referenceBytes)) +
           (isLatin1 ? text.toLatin1() : text.toUtf8()).toStdString();
}

std::optional<std::string> readSourceFile(const std::filesystem::path& path) {
    if (!QFileInfo(path).isFile())
        return std::nullopt;
    try {
        const std::string bytes = readBytes(path);
        return hasWideByteOrderMark(bytes) ? readText(path) : bytes;
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

SourceWatcher::SourceWatcher() {
    // Editors save in several operations, and many replace the file, which removes the watch on it.
    debounceTimer_.setSingleShot(true);
    debounceTimer_.setInterval(100);
    connect(&watcher_, &QFileSystemWatcher::fileChanged, this, [this](const QString& path) {
        hasHeaderChanged_ |= path != sourcePath_;
        debounceTimer_.start();
    });
    connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, [this] {
        if (!watcher_.files().contains(sourcePath_))
            debounceTimer_.start();
    });
    connect(&debounceTimer_, &QTimer::timeout, this, [this] {
        refreshWatchedPaths();
        emit sourceFileChanged();
        if (std::exchange(hasHeaderChanged_, false))
            emit headerChanged();
    });
}

void SourceWatcher::watchFiles(const std::filesystem::path& file,
                               const std::vector<std::filesystem::path>& headers) {
    sourcePath_ = toQString(file.string());
    watchedPaths_.clear();
    if (!file.empty())
        watchedPaths_ << sourcePath_ << toQString(file.parent_path().string());
    for (const std::filesystem::path& header : headers)
        watchedPaths_ << toQString(header.string());
    refreshWatchedPaths();
}

void SourceWatcher::refreshWatchedPaths() {
    const QStringList activePaths = watcher_.files() + watcher_.directories();
    for (const QString& path : activePaths)
        if (!watchedPaths_.contains(path))
            watcher_.removePath(path);
    for (const QString& path : watchedPaths_)
        if (!activePaths.contains(path) && QFileInfo::exists(path))
            watcher_.addPath(path);
}

} // namespace lw
