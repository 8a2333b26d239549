// Synchronizes the Source pane, the file on disk and the document. The kernel is reparsed as the
// user types; the file changes only when it is saved. Edits are never replaced without
// confirmation.
#pragma once

#include "app/window/document/source_file.h"
#include "app/window/presenters/schedule_presenter.h"

namespace lw {

class SourcePresenter : public QObject {
    Q_OBJECT

public:
    SourcePresenter(Document& document, const Panes& panes, SchedulePresenter& schedulePresenter);

    /// Returns whether the pane's text is now saved in a file.
    bool saveSource();
    /// Returns true if the edits are saved, or the user agrees to discard them.
    bool confirmClose();
    /// Restores unsaved edits after a crash.
    void restoreUnsavedSource(const std::string& bytes);

    /// The file that the pane edits; empty if there is none.
    std::filesystem::path getLinkedFile() const { return isLinked_ ? sourcePath_ : ""; }

    /// Whether the kernel was parsed from the text in the pane.
    bool isSynchronized() const;

signals:
    void fileWritten(const QString& path);
    void optionsRequested();
    /// Saving the edited source has replaced an export, whose generated code is gone.
    void exportRemoved(const std::filesystem::path& path);
    /// Another program has edited the source within an export.
    void exportOutdated(const std::filesystem::path& path);

private:
    bool isEdited() const;
    std::string getSourceBytes() const;
    void onOpened();
    void onTextEdited();
    void reparseIfChanged();
    void checkFileOnDisk();
    void reloadFromDisk();
    void keepEditorText();
    bool writeSourceFile(const std::filesystem::path& path);
    void onDocumentChanged();
    void presentReparseResult();
    void wrapSourceInFunction();
    void presentFileState();

    Document& document_;
    const Panes& panes_;
    SourceEditor& editor_;
    std::filesystem::path sourcePath_; ///< Empty for an example.
    /// Whether the pane edits `sourcePath_`. Text from a saved exploration is linked only if it
    /// equals the file's contents.
    bool isLinked_ = false;
    std::string savedBytes_; ///< The contents that the edits started from.
    QString savedText_;
    /// The file's contents on disk, while they conflict with `savedBytes_`.
    std::optional<std::string> conflictingBytes_;
    QString saveError_;
    SourceWatcher watcher_;
    QTimer reparseTimer_;
};

} // namespace lw
