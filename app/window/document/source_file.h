// The C file behind the Source pane: decoding and encoding its text, and watching it for changes.
#pragma once

#include <QFileSystemWatcher>
#include <QTimer>

#include <filesystem>
#include <optional>

namespace lw {

/// Decodes `bytes`, with LF line endings. Invalid UTF-8 is read as Latin-1, which keeps every byte.
QString decodeSourceText(const std::string& bytes);

/// Encodes `text` with the encoding, byte-order mark and line endings of `referenceBytes`.
std::string encodeSourceText(QString text, const std::string& referenceBytes);

/// Returns the file's contents in the form of Program::text, or nullopt if it cannot be read.
std::optional<std::string> readSourceFile(const std::filesystem::path& path);

class SourceWatcher : public QObject {
    Q_OBJECT

public:
    SourceWatcher();

    void watchFiles(const std::filesystem::path& file,
                    const std::vector<std::filesystem::path>& headers);

signals:
    void sourceFileChanged();
    void headerChanged();

private:
    void refreshWatchedPaths();

    QStringList watchedPaths_;
    QString sourcePath_;
    bool hasHeaderChanged_ = false;
    QFileSystemWatcher watcher_;
    QTimer debounceTimer_;
};

} // namespace lw
