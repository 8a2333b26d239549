#include "app/window/presenters/source_presenter.h"

#include "app/session/bare_nest.h"
#include "app/session/files.h"
#include "model/formats/common/format.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "views/code/source_editor.h"
#include "views/common/banner.h"

#include <QDockWidget>
#include <QFileDialog>
#include <QMessageBox>

#include <utility>

namespace lw {
namespace {

/// Returns zero if `location` is in another file than the source of `program`.
int getSourceLine(const Program& program, const InputLocation& location) {
    const std::optional<SourceBuild> build = findSourceBuild(program);
    const bool isInSource = location.file.empty() || (build && location.file == build->path);
    return isInSource ? static_cast<int>(location.line) : 0;
}

struct OriginalSource {
    std::optional<std::string> text;
    bool isInExport = false;
};

/// For an exported file, returns the source that it was generated from, as Program::text does.
OriginalSource readOriginalSource(const Program& program, const std::filesystem::path& path) {
    std::optional<std::string> bytes = readSourceFile(path);
    const std::optional<SourceEditing>& editing = getFormat(program).editing;
    try {
        if (bytes && editing)
            if (std::optional<std::string> originalText = editing->recoverOriginalSource(*bytes))
                return {std::move(originalText), true};
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): reading the kernel reports it
    }
    return {std::move(bytes)};
}

} // namespace

SourcePresenter::SourcePresenter(Document& document, const Panes& panes,
                                 SchedulePresenter& schedulePresenter)
    : document_(document), panes_(panes), editor_(*panes.sourceEditor) {
    reparseTimer_.setSingleShot(true);
    reparseTimer_.setInterval(600);
    connect(&reparseTimer_, &QTimer::timeout, this, &SourcePresenter::reparseIfChanged);
    connect(editor_.document(), &QTextDocument::contentsChange, this,
            &SourcePresenter::onTextEdited);
    connect(&editor_, &SourceEditor::saveRequested, this, &SourcePresenter::saveSource);
    connect(&editor_, &SourceEditor::kernelActivated, &document, &Document::selectKernel);
    connect(&editor_, &TextPane::selected, &schedulePresenter, &SchedulePresenter::setSelection);
    connect(&schedulePresenter, &SchedulePresenter::selectionChanged, this,
            [this, &schedulePresenter] { editor_.setSelection(schedulePresenter.getSelection()); });
    connect(&document, &Document::opened, this, &SourcePresenter::onOpened);
    connect(&document, &Document::changed, this, &SourcePresenter::onDocumentChanged);
    // A failed step also cancels the changes queued behind it, so retry the reparse.
    connect(&document, &Document::failed, &reparseTimer_, qOverload<>(&QTimer::start));
    connect(&watcher_, &SourceWatcher::sourceFileChanged, this, &SourcePresenter::checkFileOnDisk);
    connect(&watcher_, &SourceWatcher::headerChanged, this,
            [this] { document_.setSourceText(getSourceBytes()); });
}

bool SourcePresenter::isEdited() const {
    return !editor_.isReadOnly() && editor_.getText() != savedText_;
}

std::string SourcePresenter::getSourceBytes() const {
    return isEdited() ? encodeSourceText(editor_.getText(), savedBytes_) : savedBytes_;
}

bool SourcePresenter::isSynchronized() const {
    return editor_.isReadOnly() ||
           getSourceBytes() == document_.getCurrentExploration()->program->text;
}

void SourcePresenter::onOpened() {
    constexpr std::size_t maxDisplayedBytes = 4U << 20U;
    const Program& program = *document_.getCurrentExploration()->program;
    const Format& format = getFormat(program);
    const bool hasText = format.getSourceLanguage != nullptr;
    savedBytes_ =
        format.editing || (hasText && program.text.size() <= maxDisplayedBytes) ? program.text : "";
    editor_.setReadOnly(true);
    editor_.setPlaceholderText(hasText ? "The file is too large to show."
                                       : "This format has no source text.");
    editor_.loadText(decodeSourceText(savedBytes_),
                     hasText ? format.getSourceLanguage(program) : Language::PlainText);
    editor_.setReadOnly(!format.editing);
    savedText_ = editor_.getText();
    sourcePath_ = format.editing ? findSourceBuild(program).value_or(SourceBuild()).path : "";
    if (!hasExtension(sourcePath_, format.extensions) || !QFileInfo(sourcePath_).isFile())
        sourcePath_.clear();
    conflictingBytes_ = readOriginalSource(program, sourcePath_).text;
    isLinked_ = conflictingBytes_ == savedBytes_ ||
                (conflictingBytes_ && hasExtension(program.path, format.extensions));
    saveError_.clear();
    checkFileOnDisk();
    editor_.setModel(document_.getCurrentExploration());
    editor_.scrollToKernel();
    panes_.setSourceVisible(!savedBytes_.empty());
}

void SourcePresenter::restoreUnsavedSource(const std::string& bytes) {
    editor_.replaceText(decodeSourceText(bytes));
    isLinked_ = false; // The file may have changed since the crash.
    savedText_.clear();
    onTextEdited();
}

void SourcePresenter::onTextEdited() {
    if (editor_.isReadOnly())
        return;
    reparseTimer_.start();
    document_.setUnsavedSource(isEdited() ? std::optional(getSourceBytes()) : std::nullopt);
    if (!isSynchronized())
        editor_.setModel(nullptr);
    if (!isEdited())
        saveError_.clear();
    presentFileState();
}

void SourcePresenter::reparseIfChanged() {
    if (editor_.isReadOnly())
        return;
    if (document_.isBusy())
        reparseTimer_.start();
    else if (getSourceBytes() != document_.getState().reparseState.text)
        document_.setSourceText(getSourceBytes());
    else
        onDocumentChanged();
}

void SourcePresenter::checkFileOnDisk() {
    const OriginalSource diskSource = readOriginalSource(document_.getProgram(), sourcePath_);
    conflictingBytes_ = diskSource.text;
    if (conflictingBytes_ == savedBytes_)
        conflictingBytes_.reset();
    if (conflictingBytes_ && isLinked_ && diskSource.isInExport &&
        conflictingBytes_ != getSourceBytes())
        emit exportOutdated(sourcePath_);
    if (conflictingBytes_ && isLinked_ && (!isEdited() || conflictingBytes_ == getSourceBytes()))
        reloadFromDisk();
    presentFileState();
}

void SourcePresenter::reloadFromDisk() {
    keepEditorText();
    if (isEdited())
        editor_.replaceText(savedText_);
    savedText_ = editor_.getText();
    onTextEdited();
    reparseIfChanged();
}

/// Treats the pane's text as an edit of the file's current contents.
void SourcePresenter::keepEditorText() {
    savedBytes_ = std::exchange(conflictingBytes_, std::nullopt).value_or(savedBytes_);
    savedText_ = decodeSourceText(savedBytes_);
    isLinked_ = true;
    onTextEdited();
}

bool SourcePresenter::saveSource() {
    if (editor_.isReadOnly())
        return true;
    checkFileOnDisk();
    if (isLinked_ && conflictingBytes_) {
        panes_.setSourceVisible(true); // Its banner asks which version to keep.
        return false;
    }
    if (isLinked_)
        return writeSourceFile(sourcePath_);
    const QString proposedPath =
        toQString(sourcePath_.empty() ? document_.getProgram().sourceName : sourcePath_.string());
    QFileDialog dialog(editor_.window(), "Save the Source", proposedPath);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(QFileInfo(proposedPath).suffix()); // It selects the language.
    return dialog.exec() == QDialog::Accepted &&
           writeSourceFile(dialog.selectedFiles().front().toStdString());
}

bool SourcePresenter::writeSourceFile(const std::filesystem::path& path) {
    saveError_.clear();
    const OriginalSource diskSource = readOriginalSource(document_.getProgram(), path);
    const bool isUnchangedExport = diskSource.isInExport && diskSource.text == getSourceBytes();
    try {
        if (!isUnchangedExport)
            writeFile(path, getSourceBytes());
    } catch (const InputError& error) {
        saveError_ = error.what();
        panes_.setSourceVisible(true);
        presentFileState();
        return false;
    }
    savedBytes_ = getSourceBytes();
    savedText_ = editor_.getText();
    sourcePath_ = path;
    isLinked_ = true;
    conflictingBytes_.reset();
    onTextEdited();
    reparseIfChanged();
    emit fileWritten(toQString(path.string()));
    if (diskSource.isInExport && !isUnchangedExport)
        emit exportRemoved(path);
    return true;
}

bool SourcePresenter::confirmClose() {
    if (!isEdited())
        return true;
    QMessageBox messageBox(QMessageBox::Question, "Unsaved Source",
                           "The Source pane has edits that are not in the source file. Save them?",
                           QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel,
                           editor_.window());
    const int clickedButton = messageBox.exec();
    return clickedButton == QMessageBox::Discard ||
           (clickedButton == QMessageBox::Save && saveSource());
}

void SourcePresenter::onDocumentChanged() {
    watcher_.watchFiles(sourcePath_,
                        findSourceBuild(document_.getProgram()).value_or(SourceBuild()).headers);
    editor_.setModel(isSynchronized() ? document_.getCurrentExploration() : nullptr);
    presentReparseResult();
}

void SourcePresenter::presentReparseResult() {
    const DocumentState::ReparseState& reparseState = document_.getState().reparseState;
    const QString errorMessage =
        reparseState.error ? toQString(formatDiagnostic(*reparseState.error)) : QString();
    const int line = reparseState.error
                         ? getSourceLine(document_.getProgram(), reparseState.error->location)
                         : 0;
    editor_.setErrorLine(line > 0 ? std::optional(line) : std::nullopt);
    QString text;
    std::vector<Banner::Button> buttons;
    if (reparseState.error && wrapBareNest(reparseState.text)) {
        text = errorMessage + "\nC allows loops only inside a function. Loopwright can add one, "
                              "with guessed types and sizes for you to review.";
        buttons.push_back({"Wrap in a Function", [this] { wrapSourceInFunction(); }});
    } else if (reparseState.error) {
        text = errorMessage + "\nThe kernel stays as it was.";
    } else if (!reparseState.droppedSteps.empty()) {
        text = "Steps that no longer apply to the source: " +
               toQString(joinStrings(reparseState.droppedSteps, "; "));
    }
    if (line > 0)
        buttons.push_back({QString("Go to Line %1").arg(line), [this, line] {
                               panes_.setSourceVisible(true);
                               editor_.goToLine(line);
                           }});
    if (reparseState.error && reparseState.isHeaderMissing)
        buttons.push_back({"Compiler Options…", [this] { emit optionsRequested(); }});
    if (text == panes_.reparseBanner->getText())
        return; // It may have been dismissed.
    panes_.reparseBanner->showMessage(
        text, errorMessage.isEmpty() ? Banner::Severity::Warning : Banner::Severity::Error,
        buttons);
    panes_.reparseBanner->setHidden(text.isEmpty());
}

void SourcePresenter::wrapSourceInFunction() {
    if (const std::optional<std::string> text = wrapBareNest(editor_.getText().toStdString())) {
        editor_.replaceText(toQString(*text));
        panes_.setSourceVisible(true);
        reparseIfChanged();
    }
}

void SourcePresenter::presentFileState() {
    findDock(&editor_)->setWindowTitle(isEdited() ? "Source *" : "Source");
    Banner& banner = *panes_.sourceStateBanner;
    const Banner::Button saveButton{isLinked_ ? "Save" : "Save As…", [this] { saveSource(); }};
    const Banner::Button loadButton{"Load the File", [this] { reloadFromDisk(); }};
    if (!saveError_.isEmpty())
        banner.showMessage(saveError_, Banner::Severity::Error, {saveButton, {"Save As…", [this] {
                                                                                  isLinked_ = false;
                                                                                  saveSource();
                                                                              }}});
    else if (conflictingBytes_ && isLinked_)
        banner.showMessage("The file has changed on disk, and you have edits here.",
                           Banner::Severity::Warning,
                           {loadButton, {"Keep Mine", [this] { keepEditorText(); }}});
    else if (conflictingBytes_)
        banner.showMessage(toQString(sourcePath_.string()) + " differs from this text.",
                           Banner::Severity::Warning, {loadButton, saveButton});
    else if (isEdited())
        banner.showMessage({}, Banner::Severity::Info,
                           {saveButton, {"Revert", [this] {
                                             editor_.replaceText(decodeSourceText(savedBytes_));
                                         }}});
    else
        banner.hide();
}

} // namespace lw
