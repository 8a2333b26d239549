#include "app/window/file_actions.h"

#include "app/session/files.h"
#include "app/window/dialogs/export_dialog.h"
#include "model/formats/registry.h"
#include "model/lessons/lesson.h"
#include "model/support/text.h"
#include "views/common/banner.h"
#include "views/common/theme.h"

#include <QCheckBox>
#include <QClipboard>
#include <QDateTime>
#include <QFileDialog>
#include <QGuiApplication>
#include <QMessageBox>
#include <QPushButton>
#include <QSettings>
#include <QUrl>

#include <utility>

namespace lw {
namespace {

constexpr const char* checkingExportMessage = "Comparing the export's results with the original's…";
constexpr const char* recentFilesKey = "recentFiles";

QString makeOpenDialogFilters() {
    QStringList patterns;
    for (const Format* format : listFormats())
        for (const std::string& extension : format->extensions) {
            patterns << '*' + toQString(extension);
            if (format->writer && format->writer->importer != nullptr)
                patterns << patterns.back() + ".*";
        }
    patterns << QString('*') + lessonExtension;
    patterns.removeDuplicates();
    return QString("Kernels and explorations (%1 *%2);;All files (*)")
        .arg(patterns.join(' '), explorationExtension);
}

/// The filter for `target`, and then those of the other formats that any kernel can be written in.
QString makeExportDialogFilters(const ExportTarget& target, const QString& extension) {
    const auto makeFilter = [](const FormatWriter& writer, const QString& filterExtension) {
        return QString("%1 (*%2)").arg(toQString(writer.title), filterExtension);
    };
    QStringList filters{makeFilter(target.writer, extension)};
    for (const auto& [format, writer] : listExportTargets())
        if (&format != &target.format && writer.importer == nullptr && writer.acceptsAnyKernel())
            filters << makeFilter(writer, toQString(writer.extensions.front()));
    return filters.join(";;");
}

QString makeOptionsKey(const std::filesystem::path& file) {
    return "compilerOptions/" + QUrl::toPercentEncoding(QFileInfo(file).absoluteFilePath());
}

bool isExamplePath(const std::filesystem::path& path) {
    return path.string().starts_with(':');
}

void addRecentFile(const std::filesystem::path& path) {
    constexpr qsizetype maxRecentFiles = 6;
    QStringList recentPaths = FileActions::getRecentFiles();
    recentPaths.prepend(QFileInfo(path).absoluteFilePath());
    recentPaths.removeDuplicates();
    QSettings().setValue(recentFilesKey, recentPaths.mid(0, maxRecentFiles));
}

QString getSourceStem(const Document& document) {
    return QFileInfo(toQString(document.getHistory().getCurrentExploration().program->sourceName))
        .baseName()
        .section("___", 0, 0);
}

} // namespace

FileActions::FileActions(QWidget& window, Banner& noticeBanner, Document& document,
                         const MeasurementScheduler& scheduler,
                         const SchedulePresenter& schedulePresenter,
                         ResultsPresenter& resultsPresenter, SourcePresenter& sourcePresenter)
    : window_(window), noticeBanner_(noticeBanner), document_(document), scheduler_(scheduler),
      schedulePresenter_(schedulePresenter), resultsPresenter_(resultsPresenter),
      sourcePresenter_(sourcePresenter), recovery_(document) {
    connect(&document, &Document::opened, this, &FileActions::onOpened);
    connect(&document, &Document::changed, this, &FileActions::presentInputError);
    connect(&document, &Document::notesReported, this, [this](const QString& text) {
        noticeBanner_.showMessage(text, Banner::Severity::Info);
    });
    connect(&sourcePresenter, &SourcePresenter::exportRemoved, this, [this](const auto& path) {
        document_.markUnsaved();
        offerExportAgain(path, "%1 now has your edited source, without the exported code. The "
                               "steps are still in the history.");
    });
    connect(&sourcePresenter, &SourcePresenter::exportOutdated, this, [this](const auto& path) {
        offerExportAgain(path, "%1 was edited after its export. If the loops changed, the exported "
                               "code still computes the old ones.");
    });
    connect(&sourcePresenter, &SourcePresenter::fileWritten, this, [this](const QString& text) {
        const std::filesystem::path path = text.toStdString();
        addRecentFile(path);
        if (const Program& program = document_.getProgram();
            isExamplePath(program.path) &&
            path.extension() == std::filesystem::path(program.sourceName).extension())
            document_.renameSource(path);
    });
    connect(&resultsPresenter, &ResultsPresenter::inputsRequested, this, &FileActions::loadInputs);
    connect(&recovery_, &CrashRecovery::failed, this, [this](const QString& message) {
        noticeBanner_.showMessage(message, Banner::Severity::Warning);
    });
}

QStringList FileActions::getRecentFiles() {
    return QSettings().value(recentFilesKey).toStringList();
}

void FileActions::storeCompilerOptions(const std::filesystem::path& file,
                                       const ReadOptions& options) {
    QStringList storedValues{toQString(options.compileCommandsPath.string())};
    std::ranges::transform(options.compilerFlags, std::back_inserter(storedValues), toQString);
    QSettings().setValue(makeOptionsKey(file), storedValues);
    QSettings().setValue(makeOptionsKey(file) + "-entry", qulonglong{options.compileEntryNumber});
}

ReadOptions FileActions::loadCompilerOptions(const std::filesystem::path& file,
                                             ReadOptions options) {
    QStringList storedValues = QSettings().value(makeOptionsKey(file)).toStringList();
    if (storedValues.empty() || !options.compilerFlags.empty() ||
        !options.compileCommandsPath.empty() || options.compileEntryNumber != 1)
        return options;
    options.compileEntryNumber =
        QSettings().value(makeOptionsKey(file) + "-entry", 1).toULongLong();
    options.compileCommandsPath = storedValues.takeFirst().toStdString();
    for (const QString& flag : storedValues)
        options.compilerFlags.push_back(flag.toStdString());
    return options;
}

void FileActions::openFiles(const std::vector<std::filesystem::path>& paths,
                            OpenOptions openOptions) {
    if (paths.empty() || !confirmClose())
        return;
    openOptions.readOptions = loadCompilerOptions(paths.front(), openOptions.readOptions);
    document_.openFiles(paths, openOptions);
}

void FileActions::onOpened() {
    const Program& program = *document_.getHistory().getCurrentExploration().program;
    const bool isRecovered = program.path == recoveryPath_;
    savePath_ =
        !isRecovered && hasExtension(program.path, {explorationExtension}) ? program.path : "";
    noticeBanner_.hide();
    presentedInputError_.clear();
    if (isRecovered) {
        document_.markUnsaved();
        if (const auto unsavedSource =
                readSourceFile(CrashRecovery::getUnsavedSourcePath(recoveryPath_));
            unsavedSource && getFormat(program).editing)
            sourcePresenter_.restoreUnsavedSource(*unsavedSource);
        recovery_.supersedeFile(recoveryPath_);
        return;
    }
    if (!isExamplePath(program.path))
        addRecentFile(program.path);
    if (const std::string& resultsError = document_.getState().savedResultsError;
        !resultsError.empty())
        noticeBanner_.showMessage(toQString(resultsError), Banner::Severity::Warning);
    else if (!presentOpeningNotes(program))
        offerRecovery();
}

bool FileActions::presentOpeningNotes(const Program& program) {
    std::vector<std::string> notes;
    if (!getFormat(program).capabilities.listsNotesWithKernels)
        notes = listNoteMessages(program, document_.getVariant().kernel->name);
    std::vector<Banner::Button> buttons;
    if (const auto baselinePath = findSiblingBaseline(program);
        baselinePath &&
        document_.getHistory().getNodes().size() == 1 + program.entries.front().edits.size()) {
        notes.push_back(baselinePath->filename().string() +
                        " is in the same directory. Is it the original schedule?");
        buttons.push_back({"Use It as the Baseline",
                           [this, comparedPaths = std::vector{*baselinePath, program.path}] {
                               openFiles(comparedPaths);
                           }});
    }
    if (!notes.empty())
        noticeBanner_.showMessage(toQString(joinStrings(notes, " ")), Banner::Severity::Info,
                                  buttons);
    return !notes.empty();
}

void FileActions::presentInputError() {
    const std::string& errorMessage = document_.getState().inputError;
    if (std::exchange(presentedInputError_, errorMessage) != errorMessage && !errorMessage.empty())
        noticeBanner_.showMessage(toQString(errorMessage), Banner::Severity::Warning,
                                  {{"Load Inputs…", [this] {
                                        noticeBanner_.hide();
                                        loadInputs();
                                    }}});
}

std::vector<std::filesystem::path> FileActions::promptForOpenPaths(const QString& title) {
    std::vector<std::filesystem::path> paths;
    for (const QString& path : QFileDialog::getOpenFileNames(
             &window_, title, toQString(getDefaultDirectory().string()), makeOpenDialogFilters()))
        paths.emplace_back(path.toStdString());
    return paths;
}

void FileActions::showOpenDialog() {
    openFiles(promptForOpenPaths("Open"));
}

void FileActions::showCompareDialog() {
    if (const auto paths = promptForOpenPaths("Compare With"); !paths.empty())
        document_.addComparisonFiles(paths);
}

void FileActions::loadInputs() {
    const QString path =
        QFileDialog::getExistingDirectory(&window_, "Directory with NAME.npy for the Arrays",
                                          toQString(getDefaultDirectory().string()));
    if (!path.isEmpty())
        document_.setInputDirectory(path.toStdString());
}

bool FileActions::saveExploration() {
    if (savePath_.empty())
        return saveExplorationAs();
    try {
        saveSession(document_.snapshotSession(), savePath_);
    } catch (const std::exception& error) {
        noticeBanner_.showMessage(error.what(), Banner::Severity::Error);
        return false;
    }
    emit fileWritten(toQString(savePath_.string()));
    document_.markSaved();
    addRecentFile(savePath_);
    return true;
}

bool FileActions::saveExplorationAs() {
    const std::filesystem::path path =
        promptForSavePath("Save the Exploration", "Exploration (*.loopwright)",
                          getSourceStem(document_) + ".loopwright");
    if (path.empty())
        return false;
    const std::filesystem::path previousSavePath = std::exchange(savePath_, path);
    const bool isSaved = saveExploration();
    if (!isSaved)
        savePath_ = previousSavePath;
    return isSaved;
}

void FileActions::exportForImporter(const FormatWriter& writer) {
    const auto presentFile = [this, importer = writer.importer,
                              markExported =
                                  makeMarkExportedCallback()](const CheckedImport& checkedImport,
                                                              const std::filesystem::path& path) {
        const auto& [schedule, check] = checkedImport;
        if (schedule.omittedSteps.empty())
            markExported();
        std::vector lines{"Wrote " + path.string() + ", " + describeReference(check.referenceKind) +
                          '.'};
        lines.append_range(check.notes);
        const QString commands = toQString(importer->formatCommands(schedule.exploration, path));
        noticeBanner_.showMessage(
            toQString(joinStrings(lines, " ")), Banner::Severity::Success,
            {{"Copy the Commands for " + toQString(importer->name),
              [commands] { QGuiApplication::clipboard()->setText(commands); }}});
    };
    const auto showDialog = [this, &writer, presentFile](const CheckedImport& checkedImport) {
        emit progressReported({});
        auto* dialog = new ExportDialog(writer, checkedImport.schedule, scheduler_,
                                        getDefaultDirectory(), &window_);
        resultsPresenter_.setPriorityVariant(checkedImport.schedule.exploration.variant);
        connect(dialog, &QDialog::finished, this,
                [this] { resultsPresenter_.setPriorityVariant(std::nullopt); });
        connect(dialog, &ExportDialog::fileWritten, this,
                [presentFile, checkedImport](const std::filesystem::path& path) {
                    presentFile(checkedImport, path);
                });
        dialog->open();
    };
    emit progressReported(checkingExportMessage);
    jobQueue_.startJob(
        [showDialog, importer = writer.importer,
         history = document_.getHistory()](const JobQueue::Job& job) {
            job.postResult([showDialog,
                            checkedImport = prepareImport(history, *importer, job.getStopToken())] {
                showDialog(checkedImport);
            });
        },
        [this](const QString& message) { presentExportFailure(message); });
}

void FileActions::exportSchedule() {
    exportToTarget(getDefaultExportTarget(document_.getProgram()));
}

void FileActions::exportToTarget(const ExportTarget& target) {
    if (!requireSourceSynchronized() || !requireLegalSchedule())
        return;
    if (target.writer.importer != nullptr)
        exportForImporter(target.writer);
    else
        exportWithDialog(target);
}

bool FileActions::requireSourceSynchronized() {
    if (!sourcePresenter_.isSynchronized())
        noticeBanner_.showMessage(
            "The export would lack your latest edits to the source, which could not be read yet.",
            Banner::Severity::Warning);
    return sourcePresenter_.isSynchronized();
}

void FileActions::offerExportAgain(const std::filesystem::path& path, const QString& message) {
    const auto exportAgain = [this, path] {
        noticeBanner_.hide();
        if (requireSourceSynchronized() && requireLegalSchedule())
            exportInBackground(document_.getHistory(),
                               {getDefaultExportTarget(document_.getProgram()), path, false,
                                sourcePresenter_.getLinkedFile()});
    };
    noticeBanner_.showMessage(message.arg(toQString(path.filename().string())),
                              Banner::Severity::Warning, {{"Export Again", exportAgain}});
}

void FileActions::exportWithDialog(const ExportTarget& target) {
    const History history = document_.getHistory();
    const Program& program = *history.getCurrentExploration().program;
    const bool usesSyntheticBodies = needsSyntheticBodies(history, target);
    if (usesSyntheticBodies && !confirmSyntheticBodies())
        return;
    // The extension of a source file selects its language.
    const QString extension =
        toQString(program.format == &target.format && target.format.editing
                      ? std::filesystem::path(program.sourceName).extension().string()
                      : target.writer.extensions.front());
    const std::filesystem::path path = promptForSavePath(
        "Export " + toQString(target.writer.title), makeExportDialogFilters(target, extension),
        getSourceStem(document_) + "_scheduled" + extension);
    if (path.empty())
        return;
    // As on the command line, the file name selects the format.
    const ExportTarget namedTarget = findExportTarget(program, path).value_or(target);
    exportInBackground(history, {namedTarget.writer.importer == nullptr ? namedTarget : target,
                                 path, usesSyntheticBodies, sourcePresenter_.getLinkedFile()});
}

void FileActions::exportInBackground(const History& history, const ExportRequest& request) {
    const bool isOwnFormat =
        &request.target.format == history.getCurrentExploration().program->format;
    const auto presentResult = [this, isOwnFormat, history, path = request.path,
                                markExported =
                                    makeMarkExportedCallback()](const ExportResult& result) {
        if (isOwnFormat)
            markExported();
        if (result.hasOverwrittenSource) // The banner's notes refer to the overwritten file.
            noticeBanner_.hide();
        if (!result.check.notes.empty())
            noticeBanner_.showMessage(toQString(joinStrings(result.check.notes, " ")),
                                      Banner::Severity::Warning);
        emit fileWritten(toQString(path.string()), toQString(result.description));
        resultsPresenter_.timeExport(history.getCurrentExploration().variant, result,
                                     noticeBanner_);
    };
    emit progressReported(checkingExportMessage);
    jobQueue_.appendJob(
        [history, request, presentResult](const JobQueue::Job& job) {
            job.postResult(
                [presentResult, result = exportCode(history, request)] { presentResult(result); });
        },
        [this](const QString& message) { presentExportFailure(message); });
}

bool FileActions::confirmSyntheticBodies() {
    QMessageBox messageBox(
        QMessageBox::Warning, "Statements Without Bodies",
        "The open file describes the accesses of its statements, but not what they compute.",
        QMessageBox::Cancel, &window_);
    messageBox.setInformativeText(
        "Exported code would make the same accesses, and compute meaningless values. For the real "
        "statements, choose File ▸ Attach C or IR first.");
    messageBox.setCheckBox(new QCheckBox("Export with synthetic bodies"));
    QPushButton* acceptButton = messageBox.addButton("Export…", QMessageBox::AcceptRole);
    messageBox.setDefaultButton(acceptButton);
    acceptButton->setEnabled(false);
    connect(messageBox.checkBox(), &QCheckBox::toggled, acceptButton, &QWidget::setEnabled);
    messageBox.exec();
    return messageBox.clickedButton() == acceptButton;
}

void FileActions::presentExportFailure(const QString& message) {
    emit progressReported({});
    noticeBanner_.showMessage(message, Banner::Severity::Error);
}

std::function<void()> FileActions::makeMarkExportedCallback() {
    return [this, exportedExploration = document_.getCurrentExploration()] {
        if (document_.getCurrentExploration()->program->path ==
            exportedExploration->program->path) // Another file may be open by then.
            document_.markExported(*exportedExploration);
    };
}

void FileActions::exportDiagram(const QString& name, const Diagram& diagram) {
    const std::filesystem::path path = promptForSavePath(
        "Export a Diagram", "SVG (*.svg);;PNG (*.png);;PDF (*.pdf)",
        getSourceStem(document_) + '-' + name.toLower().replace(' ', '-') + ".svg");
    if (path.empty())
        return;
    jobQueue_.appendJob(
        [=, this](const JobQueue::Job& job) {
            writeFile(path, encodeDiagram(diagram, getFileExtension(path)).toStdString());
            job.postResult([=, this] { emit fileWritten(toQString(path.string())); });
        },
        [this](const QString& message) { presentExportFailure(message); });
}

bool FileActions::confirmClose() {
    if (!sourcePresenter_.confirmClose())
        return false;
    if (!document_.isModified())
        return true;
    QMessageBox messageBox(QMessageBox::Question, "Unsaved Edits",
                           "Some of your edits are not saved. Save the exploration?",
                           QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel,
                           &window_);
    messageBox.setDefaultButton(QMessageBox::Save);
    const int clickedButton = messageBox.exec();
    return clickedButton == QMessageBox::Discard ||
           (clickedButton == QMessageBox::Save && saveExploration());
}

void FileActions::offerRecovery() {
    const std::vector<std::filesystem::path> recoveryFiles = CrashRecovery::findOrphanedFiles();
    if (recoveryFiles.empty())
        return;
    const std::filesystem::path& path = recoveryFiles.front();
    const auto recoverFile = [this, path] {
        recoveryPath_ = path;
        openFiles({path});
    };
    const auto discardFile = [this, path] {
        CrashRecovery::removeRecoveryFiles(path);
        noticeBanner_.hide();
        offerRecovery();
    };
    noticeBanner_.showMessage(
        "Loopwright ended with unsaved edits from " +
            QLocale().toString(QFileInfo(path).lastModified(), QLocale::ShortFormat) + '.',
        Banner::Severity::Warning, {{"Recover Them", recoverFile}, {"Discard Them", discardFile}});
}

bool FileActions::requireLegalSchedule() {
    const std::optional<Legality> legality = schedulePresenter_.getLegality();
    if (legality != Legality::Legal)
        noticeBanner_.showMessage(
            legality ? "Only a legal schedule is exported. File ▸ Save keeps this one as it is."
                     : "The schedule is still being checked.",
            Banner::Severity::Warning);
    return legality == Legality::Legal;
}

std::filesystem::path FileActions::getDefaultDirectory() const {
    std::filesystem::path path = savePath_;
    if (path.empty() && document_.isOpen())
        path = document_.getHistory().getCurrentExploration().program->path;
    return path.empty() || isExamplePath(path) || path == recoveryPath_
               ? QDir::current().filesystemPath()
               : QFileInfo(path).absoluteDir().filesystemPath();
}

std::filesystem::path FileActions::promptForSavePath(const QString& title, const QString& filters,
                                                     const QString& name) {
    QFileDialog dialog(&window_, title, toQString(getDefaultDirectory().string()), filters);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(QFileInfo(name).suffix());
    dialog.selectFile(name);
    connect(&dialog, &QFileDialog::filterSelected, &dialog, [&](const QString& filter) {
        dialog.setDefaultSuffix(filter.section('.', -1).chopped(1));
    });
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().front().toStdString() : "";
}

} // namespace lw
