// The actions that need Clang or Polly: editing compiler options and the OpenCL launch
// configuration, attaching a source file, and opening or verifying a kernel with Polly.
#pragma once

#include "app/window/file_actions.h"
#include "views/common/banner.h"

namespace lw {

class CompilerActions : public QObject {
public:
    CompilerActions(QWidget& window, Banner& noticeBanner, Document& document,
                    FileActions& fileActions, const SourcePresenter& sourcePresenter);

    /// Edits the compiler options of the open file.
    void editCompilerOptions();
    void editLaunch();
    void attachSourceFile();
    /// Opens the source file again, through Polly or through Clang's AST.
    void reopenCompiledFile(bool throughPolly);
    void startImportVerification(const Importer& importer);

    /// The file that was compiled to the kernel, or an empty path if it cannot be reopened.
    std::filesystem::path getCompiledFilePath() const;

    /// Returns banner buttons that can fix the document's latest read error.
    std::vector<Banner::Button> takeErrorRecoveryButtons();

private:
    struct ReadAttempt {
        std::filesystem::path path;
        ReadOptions options;
        std::function<void(const ReadOptions&)> retry;
    };

    void showCompilerDialog(const ReadAttempt& attempt);
    void showLaunchDialog(const ReadAttempt& attempt);
    void presentLaunchNotes();
    void presentSourceNotes();
    void attachSourceFile(const std::filesystem::path& sourcePath, const ReadOptions& options);
    void showGeneratedLoops(const QString& title, const QString& loops);

    QWidget& window_;
    Banner& noticeBanner_;
    Document& document_;
    FileActions& fileActions_;
    /// The read of a source file that is in progress or has just failed.
    std::optional<ReadAttempt> pendingAttempt_;
    std::shared_ptr<const nlohmann::ordered_json>
        presentedDocument_; ///< The front-end output whose notes were shown.
    std::string presentedKernelName_;
    QString presentedSourceNotes_;
    JobQueue jobQueue_;
};

} // namespace lw
