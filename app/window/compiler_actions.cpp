#include "app/window/compiler_actions.h"

#include "app/session/tools.h"
#include "app/window/dialogs/compiler_dialog.h"
#include "app/window/dialogs/launch_dialog.h"
#include "model/formats/registry.h"
#include "model/kernel/work_groups.h"
#include "model/support/text.h"
#include "views/code/code_view.h"

#include <QFileDialog>
#include <QVBoxLayout>

#include <utility>

namespace lw {

CompilerActions::CompilerActions(QWidget& window, Banner& noticeBanner, Document& document,
                                 FileActions& fileActions, const SourcePresenter& sourcePresenter)
    : window_(window), noticeBanner_(noticeBanner), document_(document), fileActions_(fileActions) {
    connect(
        &document, &Document::openingStarted, this,
        [this](const std::vector<std::filesystem::path>& paths, const OpenOptions& openOptions) {
            const std::filesystem::path path = openOptions.attachedSourcePath.empty()
                                                   ? paths.front()
                                                   : openOptions.attachedSourcePath;
            const auto retry = [this, paths, openOptions](const ReadOptions& options) {
                OpenOptions retryOptions = openOptions;
                retryOptions.readOptions.compilerFlags = options.compilerFlags;
                retryOptions.readOptions.compileCommandsPath = options.compileCommandsPath;
                retryOptions.readOptions.compileEntryNumber = options.compileEntryNumber;
                retryOptions.readOptions.launchConfig = options.launchConfig;
                fileActions_.openFiles(paths, retryOptions);
            };
            pendingAttempt_ = {path, openOptions.readOptions, retry};
        });
    connect(&document, &Document::changed, this, [this] {
        pendingAttempt_.reset();
        presentLaunchNotes();
        presentSourceNotes();
    });
    connect(&document, &Document::opened, this, [this] {
        presentedDocument_.reset();
        presentedSourceNotes_.clear();
        presentLaunchNotes();
    });
    connect(&sourcePresenter, &SourcePresenter::optionsRequested, this,
            &CompilerActions::editCompilerOptions);
}

std::vector<Banner::Button> CompilerActions::takeErrorRecoveryButtons() {
    const std::optional<ReadAttempt> failedAttempt = std::exchange(pendingAttempt_, std::nullopt);
    if (!failedAttempt || !QFileInfo(failedAttempt->path).isFile())
        return {};
    const FormatCapabilities capabilities = getCapabilitiesByExtension(failedAttempt->path);
    if (capabilities.takesLaunchConfig || !failedAttempt->options.launchConfig.globalSize.empty())
        return {{"Launch…", [this, attempt = *failedAttempt] { showLaunchDialog(attempt); }}};
    if (!capabilities.takesCompilerFlags)
        return {};
    return {
        {"Compiler Options…", [this, attempt = *failedAttempt] { showCompilerDialog(attempt); }},
        {"Try Again", [attempt = *failedAttempt] { attempt.retry(attempt.options); }}};
}

void CompilerActions::showCompilerDialog(const ReadAttempt& attempt) {
    auto* dialog = new CompilerDialog(attempt.options, attempt.path, &window_);
    connect(dialog, &QDialog::accepted, this, [dialog, attempt] {
        FileActions::storeCompilerOptions(attempt.path, dialog->getReadOptions());
        attempt.retry(dialog->getReadOptions());
    });
    dialog->open();
}

void CompilerActions::showLaunchDialog(const ReadAttempt& attempt) {
    auto* dialog = new LaunchDialog(attempt.options, &window_);
    connect(dialog, &QDialog::accepted, this, [this, dialog, attempt] {
        pendingAttempt_ = {attempt.path, dialog->getReadOptions(), attempt.retry};
        attempt.retry(dialog->getReadOptions());
    });
    dialog->open();
}

void CompilerActions::editLaunch() {
    ReadOptions options = document_.getState().readOptions;
    options.launchConfig.globalSize =
        document_.getState().getOriginalKernel().workGroups->globalSize;
    options.launchConfig.localSize = document_.getState().getOriginalKernel().workGroups->localSize;
    for (const auto& [name, value] : collectParameterOverrides(document_.getState()))
        options.launchConfig.argumentValues[name] = value;
    showLaunchDialog({document_.getCurrentExploration()->program->path, options,
                      [this](const ReadOptions& chosenOptions) {
                          document_.setLaunchConfiguration(chosenOptions);
                      }});
}

void CompilerActions::presentLaunchNotes() {
    const Program& program = *document_.getCurrentExploration()->program;
    const auto previousDocument = std::exchange(presentedDocument_, program.document);
    const std::string& kernelName = document_.getVariant().kernel->name;
    const bool isSameKernel = std::exchange(presentedKernelName_, kernelName) == kernelName;
    if (!getFormat(program).capabilities.takesLaunchConfig ||
        (previousDocument == program.document && isSameKernel))
        return;
    if (const auto messages = listNoteMessages(program, kernelName); !messages.empty())
        noticeBanner_.showMessage(toQString(joinStrings(messages, " ")), Banner::Severity::Info,
                                  {{"Launch…", [this] { editLaunch(); }}});
    else if (previousDocument != nullptr)
        noticeBanner_.hide();
}

void CompilerActions::presentSourceNotes() {
    const Program& program = *document_.getCurrentExploration()->program;
    const Format& format = getFormat(program);
    const bool hasMultipleEntries =
        findSourceBuild(program).value_or(SourceBuild()).compileEntryCount > 1;
    if (!format.editing && !hasMultipleEntries)
        return;
    // The note on the entries is the first.
    std::vector<std::string> messages = listNoteMessages(program);
    if (format.capabilities.listsNotesWithKernels)
        messages.resize(1);
    const QString notes = toQString(joinStrings(messages, "\n"));
    const QString previousNotes = std::exchange(presentedSourceNotes_, notes);
    if (notes == previousNotes)
        return;
    std::vector<Banner::Button> buttons;
    if (hasMultipleEntries)
        buttons.push_back({"Choose Entry…", [this] { editCompilerOptions(); }});
    if (!notes.isEmpty())
        noticeBanner_.showMessage(notes, Banner::Severity::Info, buttons);
    else if (noticeBanner_.getText() == previousNotes)
        noticeBanner_.hide();
}

std::filesystem::path CompilerActions::getCompiledFilePath() const {
    const Program& program = document_.getProgram();
    const std::optional<SourceBuild> build = findSourceBuild(program);
    if (!build)
        return {};
    for (const std::filesystem::path& path : {program.path, build->path})
        if (getCapabilitiesByExtension(path).takesCompilerFlags)
            return QFileInfo(path).isFile() ? path : "";
    return {};
}

void CompilerActions::editCompilerOptions() {
    const std::filesystem::path path = getCompiledFilePath();
    showCompilerDialog({path.empty() ? document_.getCurrentExploration()->program->path : path,
                        document_.getState().readOptions, [this, path](ReadOptions options) {
                            options.usesPollyFrontend = !getFormat(document_.getProgram()).editing;
                            if (options.usesPollyFrontend)
                                fileActions_.openFiles({path}, {options});
                            else
                                document_.setCompilerFlags(options);
                        }});
}

void CompilerActions::attachSourceFile() {
    const std::optional<SourceAttaching>& attaching = getFormat(document_.getProgram()).attaching;
    if (!attaching)
        return;
    const std::filesystem::path sourcePath =
        QFileDialog::getOpenFileName(&window_, toQString(attaching->dialogTitle),
                                     toQString(fileActions_.getDefaultDirectory().string()),
                                     toQString(attaching->fileFilter) + ";;All files (*)")
            .toStdString();
    if (!sourcePath.empty())
        attachSourceFile(sourcePath, FileActions::loadCompilerOptions(
                                         sourcePath, document_.getState().readOptions));
}

void CompilerActions::attachSourceFile(const std::filesystem::path& sourcePath,
                                       const ReadOptions& options) {
    pendingAttempt_ = {sourcePath, options, [this, sourcePath](const ReadOptions& retryOptions) {
                           attachSourceFile(sourcePath, retryOptions);
                       }};
    document_.attachSourceFile(sourcePath, options);
}

void CompilerActions::reopenCompiledFile(bool throughPolly) {
    OpenOptions openOptions{document_.getState().readOptions};
    openOptions.readOptions.usesPollyFrontend = throughPolly;
    fileActions_.openFiles({getCompiledFilePath()}, openOptions);
}

void CompilerActions::startImportVerification(const Importer& importer) {
    const Program& program = *document_.getCurrentExploration()->program;
    if (const std::string unsupportedReason = importer.getVerificationUnavailableReason(program);
        !unsupportedReason.empty()) {
        std::vector<Banner::Button> buttons;
        if (getFormat(program).attaching)
            buttons.push_back({"Attach C or IR…", [this] { attachSourceFile(); }});
        else if (!getCompiledFilePath().empty())
            buttons.push_back({"Open as Polly Sees It", [this] { reopenCompiledFile(true); }});
        noticeBanner_.showMessage(toQString(unsupportedReason) + '.', Banner::Severity::Warning,
                                  buttons);
        return;
    }
    if (!fileActions_.requireLegalSchedule())
        return;
    const std::shared_ptr<const Exploration> exploration = document_.getCurrentExploration();
    const QString importerName = toQString(importer.name);
    const QString messagePrefix = "Verify with " + importerName + ": ";
    const auto showVerdict = [this, importerName](const QString& text,
                                                  const ImportVerdict& verdict) {
        std::vector<Banner::Button> buttons;
        if (!verdict.generatedLoops.empty())
            buttons.push_back({"Show " + importerName + "'s Loops", [this, importerName, verdict] {
                                   showGeneratedLoops("The Loops That " + importerName +
                                                          " Generates",
                                                      toQString(verdict.generatedLoops));
                               }});
        noticeBanner_.showMessage(
            text, verdict.isAccepted ? Banner::Severity::Success : Banner::Severity::Error,
            buttons);
    };
    // The verdict applies only to the current schedule.
    connect(
        &document_, &Document::changed, this,
        [this, messagePrefix] {
            jobQueue_.cancelJob();
            if (noticeBanner_.getText().startsWith(messagePrefix))
                noticeBanner_.hide();
        },
        Qt::SingleShotConnection);
    noticeBanner_.showMessage(messagePrefix + "importing the schedule…", Banner::Severity::Info);
    jobQueue_.startJob(
        [&importer, exploration, showVerdict, messagePrefix](const JobQueue::Job& job) {
            const ImportableSchedule schedule = importer.selectImportableSteps(*exploration);
            const ImportVerdict verdict =
                importer.verifyImport(schedule.exploration, runTool, job.getStopToken());
            const std::string omittedStepsText =
                schedule.omittedSteps.empty()
                    ? ""
                    : '\n' + importer.describeOmittedSteps(schedule.omittedSteps);
            job.postResult([=] {
                showVerdict(messagePrefix + toQString(verdict.message + omittedStepsText), verdict);
            });
        },
        [showVerdict, messagePrefix](const QString& message) {
            showVerdict(messagePrefix + message, {});
        });
}

void CompilerActions::showGeneratedLoops(const QString& title, const QString& loops) {
    auto* dialog = new QDialog(&window_);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    auto* view = new CodeView;
    view->setCode(loops, {}, {});
    (new QVBoxLayout(dialog))->addWidget(view);
    dialog->resize(720, 460);
    dialog->show();
}

} // namespace lw
