#pragma once

#include "app/window/document/job_queue.h"
#include "model/formats/common/read_options.h"

#include <QDialog>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace lw {

/// Asks for what Clang needs to read a C file: flags, or compile_commands.json and an entry.
class CompilerDialog : public QDialog {
    Q_OBJECT

public:
    /// Browsing starts in the directory of `sourcePath`, which is also the base of relative paths.
    CompilerDialog(const ReadOptions& options, const std::filesystem::path& sourcePath,
                   QWidget* parent);

    ReadOptions getReadOptions() const;

private:
    void loadCompileEntries();
    void showIgnoredFlags();

    std::filesystem::path sourcePath_;
    std::filesystem::path sourceDirectory_;
    std::size_t entryNumber_;
    QFormLayout* formLayout_;
    QPlainTextEdit* includesEdit_;
    QPlainTextEdit* definitionsEdit_;
    QLineEdit* otherFlagsEdit_;
    QLineEdit* databaseEdit_;
    QLabel* ignoredFlagsLabel_;
    QComboBox* entryComboBox_;
    JobQueue jobQueue_;
};

} // namespace lw
