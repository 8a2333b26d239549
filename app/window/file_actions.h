// Opening, saving and exporting files, with their confirmation dialogs.
#pragma once

#include "app/session/exporting.h"
#include "app/window/document/recovery.h"
#include "app/window/presenters/results_presenter.h"
#include "app/window/presenters/source_presenter.h"
#include "views/common/diagram.h"

namespace lw {

class FileActions : public QObject {
    Q_OBJECT

public:
    FileActions(QWidget& window, Banner& noticeBanner, Document& document,
                const MeasurementScheduler& scheduler, const SchedulePresenter& schedulePresenter,
                ResultsPresenter& resultsPresenter, SourcePresenter& sourcePresenter);

    /// Asks for confirmation first if unsaved work would be lost.
    void openFiles(const std::vector<std::filesystem::path>& paths, OpenOptions openOptions = {});
    void showOpenDialog();
    void showCompareDialog();
    void loadInputs();
    bool saveExploration();
    bool saveExplorationAs();
    /// Exports to the result of getDefaultExportTarget.
    void exportSchedule();
    void exportToTarget(const ExportTarget& target);
    void exportDiagram(const QString& name, const Diagram& diagram);

    /// Returns true if the work is saved, or the user agrees to discard it.
    bool confirmClose();

    void offerRecovery();

    /// Returns whether the current variant is legal, and shows a message if it is not.
    bool requireLegalSchedule();
    std::filesystem::path getDefaultDirectory() const;

    /// The .loopwright file that Save writes; empty until there is one.
    const std::filesystem::path& getSavePath() const { return savePath_; }

    static QStringList getRecentFiles();

    /// Stores the compiler `options` that were entered in the window as the defaults for `file`.
    static void storeCompilerOptions(const std::filesystem::path& file, const ReadOptions& options);
    /// Returns `options`, with the stored compiler options of `file` if it has none of its own.
    static ReadOptions loadCompilerOptions(const std::filesystem::path& file, ReadOptions options);

signals:
    /// `description` states what an export was verified against.
    void fileWritten(const QString& path, const QString& description = {});
    /// A message for the status bar.
    void progressReported(const QString& message);

private:
    void onOpened();
    /// Returns whether there are any.
    bool presentOpeningNotes(const Program& program);
    void presentInputError();
    void exportForImporter(const FormatWriter& writer);
    void exportWithDialog(const ExportTarget& target);
    void exportInBackground(const History& history, const ExportRequest& request);
    /// `message` has %1 for the file's name.
    void offerExportAgain(const std::filesystem::path& path, const QString& message);
    bool requireSourceSynchronized();
    bool confirmSyntheticBodies();
    void presentExportFailure(const QString& message);
    /// Returns a callback that marks the current variant as exported.
    std::function<void()> makeMarkExportedCallback();
    std::vector<std::filesystem::path> promptForOpenPaths(const QString& title);
    std::filesystem::path promptForSavePath(const QString& title, const QString& filters,
                                            const QString& name);

    QWidget& window_;
    Banner& noticeBanner_;
    Document& document_;
    const MeasurementScheduler& scheduler_;
    const SchedulePresenter& schedulePresenter_;
    ResultsPresenter& resultsPresenter_;
    SourcePresenter& sourcePresenter_;
    CrashRecovery recovery_;
    std::filesystem::path savePath_;
    std::filesystem::path recoveryPath_;
    std::string presentedInputError_;
    JobQueue jobQueue_;
};

} // namespace lw
