#include "app/window/main_window.h"
#include "app/window/presenters/help_presenter.h"
#include "app/window/presenters/lesson_presenter.h"
#include "app/window/presenters/optimize_presenter.h"
#include "app/window/presenters/start_presenter.h"
#include "app/window/presenters/sweep_presenter.h"
#include "app/window/run_bar.h"
#include "app/window/transform_menu.h"
#include "views/common/icons.h"
#include "views/panes/command_palette.h"

#include <QApplication>
#include <QDockWidget>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QStatusBar>
#include <QToolButton>

namespace lw {
namespace {

/// Adds a checkable action that is persisted in QSettings under `key`. `onChanged` is called
/// whenever its value changes.
void addSettingAction(QMenu& menu, const QString& title, const QString& key, bool defaultValue,
                      const std::function<void(bool)>& onChanged) {
    QAction* action = menu.addAction(title);
    action->setCheckable(true);
    action->setChecked(defaultValue);
    QObject::connect(action, &QAction::toggled, action, [key, onChanged](bool isChecked) {
        QSettings().setValue(key, isChecked);
        onChanged(isChecked);
    });
    action->setChecked(QSettings().value(key, defaultValue).toBool());
}

void collectCommands(const QList<QAction*>& actions, const QString& pathPrefix,
                     std::vector<CommandPalette::Command>& commands) {
    for (QAction* action : actions)
        if (action->menu() != nullptr)
            collectCommands(action->menu()->actions(), pathPrefix + action->iconText() + " ▸ ",
                            commands);
        else if (!action->isSeparator())
            commands.push_back({pathPrefix + action->text().remove('&'), action});
}

/// Inserts `action` before the parameter and thread fields, which stay at the toolbar's right end.
void addToolBarButton(QToolBar& toolBar, QAction* action, const QString& text,
                      Qt::ToolButtonStyle style = Qt::ToolButtonTextBesideIcon) {
    action->setIconText(text);
    const QString shortcut = action->shortcut().toString(QKeySequence::NativeText);
    action->setToolTip(action->text().remove('&') +
                       (shortcut.isEmpty() ? "" : " (" + shortcut + ')'));
    toolBar.insertAction(toolBar.actions().back(), action);
    qobject_cast<QToolButton*>(toolBar.widgetForAction(action))->setToolButtonStyle(style);
}

} // namespace

QAction* MainWindow::registerDocumentAction(QAction* action) {
    action->setEnabled(false);
    documentActions_ << action;
    return action;
}

void MainWindow::createFileMenu() {
    QMenu* menu = menuBar()->addMenu("&File");
    addToolBarButton(*runBar_,
                     menu->addAction(getIcon("folder2-open"), "&Open…", QKeySequence::Open,
                                     &fileActions_, &FileActions::showOpenDialog),
                     "Open", Qt::ToolButtonIconOnly);
    startPresenter_->addActions(*menu);
    registerDocumentAction(menu->addAction(getIcon("file-diff"), "&Compare With…", &fileActions_,
                                           &FileActions::showCompareDialog));
    menu->addSeparator();
    addCompilerActions(*menu);
    menu->addSeparator();
    addToolBarButton(*runBar_,
                     registerDocumentAction(menu->addAction(getIcon("save"), "&Save Exploration",
                                                            QKeySequence::Save, &fileActions_,
                                                            &FileActions::saveExploration)),
                     "Save", Qt::ToolButtonIconOnly);
    registerDocumentAction(menu->addAction("Save Exploration &As…", QKeySequence("Ctrl+Shift+S"),
                                           &fileActions_, &FileActions::saveExplorationAs));
    addToolBarButton(*runBar_,
                     registerDocumentAction(menu->addAction(
                         getIcon("box-arrow-up-right"), "&Export Schedule…", QKeySequence("Ctrl+E"),
                         &fileActions_, &FileActions::exportSchedule)),
                     "Export");
    for (const ExportTarget& target : listExportTargets())
        if (const FormatWriter& writer = target.writer; writer.acceptsAnyKernel())
            registerDocumentAction(menu->addAction(
                writer.importer != nullptr ? "Export to &" + toQString(writer.importer->name) + "…"
                                           : "Export " + toQString(writer.title) + "…",
                this, [this, target] { fileActions_.exportToTarget(target); }));
    QMenu* diagramMenu = menu->addMenu(getIcon("image"), "Export D&iagram");
    diagramActions_.addExportActions(*diagramMenu);
    for (QAction* action : diagramMenu->actions())
        registerDocumentAction(action);
    menu->addSeparator();
    menu->addAction(getIcon("power"), "&Quit", QKeySequence("Ctrl+Q"),
                    &QApplication::closeAllWindows);
}

void MainWindow::addCompilerActions(QMenu& menu) {
    QAction* saveAction =
        menu.addAction("Save Source", &sourcePresenter_, &SourcePresenter::saveSource);
    QAction* optionsAction = menu.addAction(getIcon("gear"), "Compiler Options…", &compilerActions_,
                                            &CompilerActions::editCompilerOptions);
    QAction* launchAction =
        menu.addAction("OpenCL Launch…", &compilerActions_, &CompilerActions::editLaunch);
    QAction* reopenWithPollyAction = menu.addAction(
        "Open as Polly Sees It", this, [this] { compilerActions_.reopenCompiledFile(true); });
    QAction* reopenWithClangAction = menu.addAction(
        "Open as It Is Written", this, [this] { compilerActions_.reopenCompiledFile(false); });
    QAction* attachAction = menu.addAction(getIcon("paperclip"), "Attach C or IR…", this,
                                           [this] { compilerActions_.attachSourceFile(); });
    for (const ExportTarget& target : listExportTargets())
        if (const Importer* importer = target.writer.importer)
            registerDocumentAction(
                menu.addAction("&Verify with " + toQString(importer->name), this, [this, importer] {
                    compilerActions_.startImportVerification(*importer);
                }));
    const auto updateEnabledActions = [=, this] {
        const Program noProgram;
        const Program& program = document_.isOpen() ? document_.getProgram() : noProgram;
        const Format& format = getFormat(program);
        const bool hasFile = document_.isOpen() && !compilerActions_.getCompiledFilePath().empty();
        const bool usesPollyFrontend =
            findSourceBuild(program).value_or(SourceBuild()).usesPollyFrontend;
        saveAction->setEnabled(format.editing.has_value());
        optionsAction->setEnabled(format.editing || hasFile);
        launchAction->setEnabled(format.capabilities.takesLaunchConfig);
        reopenWithPollyAction->setEnabled(hasFile && !usesPollyFrontend);
        reopenWithClangAction->setEnabled(hasFile && usesPollyFrontend);
        attachAction->setEnabled(format.attaching.has_value());
    };
    connect(&document_, &Document::opened, this, updateEnabledActions);
    updateEnabledActions();
}

void MainWindow::addSearchActions(QMenu& menu) {
    QAction* optimizeAction = registerDocumentAction(menu.addAction(
        getIcon("lightning-charge"), "&Optimize", QKeySequence("Ctrl+R"), this, [this] {
            optimizePresenter_->isRunning() ? optimizePresenter_->stopSearch()
                                            : optimizePresenter_->startSearch(std::nullopt);
        }));
    addToolBarButton(*runBar_, optimizeAction, "Optimize");
    connect(
        optimizePresenter_.get(), &OptimizePresenter::runningChanged, this, [this, optimizeAction] {
            optimizeAction->setText(optimizePresenter_->isRunning() ? "Stop &Optimizing"
                                                                    : "&Optimize");
            optimizeAction->setIconText(optimizePresenter_->isRunning() ? "Stop" : "Optimize");
            optimizeAction->setIcon(optimizePresenter_->isRunning() ? getIcon("stop-circle")
                                                                    : getIcon("lightning-charge"));
        });
    QAction* optimizeLoopAction = registerDocumentAction(menu.addAction(
        getIcon("lightning"), "Optimize &This Loop", QKeySequence("Ctrl+Shift+R"), this, [this] {
            const Selection& selection = schedulePresenter_.getSelection();
            if (const auto loop = findFocusLoop(document_.getVariant().schedule, selection);
                loop && selection.statement)
                optimizePresenter_->startSearch(loop);
            else
                statusBar()->showMessage(
                    "Optimize This Loop needs a loop of the nest; select one first.");
        }));
    optimizeLoopAction->setStatusTip(
        "Search only among schedules of the selected loop and its body.");
    transformMenu_->addSeparator();
    transformMenu_->addAction(optimizeLoopAction);
    registerDocumentAction(menu.addAction(getIcon("question-circle"), "&What Would Polly Do?",
                                          &document_, &Document::addPollyBranch))
        ->setStatusTip("Add the schedule that Polly's optimizer chooses, as a variant with steps.");
    registerDocumentAction(menu.addAction(getIcon("grid-3x3"), "&Sweep Two Tile Sizes", this,
                                          [this] { sweepPresenter_->startSweep(); }));
}

void MainWindow::createEditMenu() {
    QMenu* menu = menuBar()->addMenu("&Edit");
    QAction* undoAction = menu->addAction(getIcon("arrow-counterclockwise"), "&Undo",
                                          QKeySequence::Undo, &document_, &Document::undoEdit);
    QAction* redoAction =
        menu->addAction(getIcon("arrow-clockwise"), "&Redo", &document_, &Document::redoEdit);
    redoAction->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    runBar_->insertSeparator(runBar_->actions().back());
    addToolBarButton(*runBar_, undoAction, "Undo", Qt::ToolButtonIconOnly);
    addToolBarButton(*runBar_, redoAction, "Redo", Qt::ToolButtonIconOnly);
    menu->addSeparator();
    QAction* renameAction = menu->addAction(
        getIcon("tag"), "&Name and Compare This Variant…", QKeySequence("F2"), this,
        [this] { transformMenu_->showRenameDialog(document_.getHistory().getCurrentIndex()); });
    QAction* editAction = menu->addAction(getIcon("pencil"), "&Edit the Last Step…", this, [this] {
        transformMenu_->showEditDialog(document_.getHistory().getCurrentIndex());
    });
    const auto updateEnabledActions = [this, undoAction, redoAction, renameAction, editAction] {
        const bool hasEdit = document_.isOpen() && document_.getHistory().getCurrentIndex() != 0;
        for (QAction* action : {undoAction, renameAction, editAction})
            action->setEnabled(hasEdit);
        redoAction->setEnabled(
            document_.isOpen() &&
            document_.getHistory().getNodes()[document_.getHistory().getCurrentIndex()].redoChild);
    };
    connect(&document_, &Document::changed, this, updateEnabledActions);
    updateEnabledActions();
    menu->addSeparator();
    registerDocumentAction(menu->addAction(getIcon("clipboard"), "&Copy the Pane as a Picture",
                                           QKeySequence("Ctrl+Shift+C"), &diagramActions_,
                                           &DiagramActions::copyActiveDiagram));
    QMenu* diagramMenu = menu->addMenu("Copy &Diagram");
    diagramActions_.addCopyActions(*diagramMenu);
    for (QAction* action : diagramMenu->actions())
        registerDocumentAction(action);
    menu->addSeparator();
    menu->addAction(getIcon("search"), "Command &Palette…", QKeySequence("Ctrl+K"), this,
                    &MainWindow::showCommandPalette);
}

void MainWindow::createRunMenu() {
    QMenu* menu = menuBar()->addMenu("&Run");
    timingAction_->setCheckable(true);
    timingAction_->setChecked(true);
    timingAction_->setStatusTip("Compile, check and time the schedule after each edit.");
    connect(timingAction_, &QAction::toggled, &scheduler_, &MeasurementScheduler::setEnabled);
    menu->addAction(timingAction_);
    runBar_->insertSeparator(runBar_->actions().back());
    addToolBarButton(*runBar_, timingAction_, "Timing", Qt::ToolButtonIconOnly);
    addToolBarButton(*runBar_,
                     registerDocumentAction(menu->addAction(
                         getIcon("arrow-repeat"), "&Measure Again", QKeySequence("F5"), &scheduler_,
                         &MeasurementScheduler::discardResults)),
                     "Measure Again", Qt::ToolButtonIconOnly);
    registerDocumentAction(menu->addAction(getIcon("stop-circle"), "&Cancel Measuring",
                                           QKeySequence("Shift+F5"), &scheduler_,
                                           &MeasurementScheduler::cancelMeasurements));
    menu->addSeparator();
    addSearchActions(*menu);
    menu->addSeparator();
    registerDocumentAction(menu->addAction(getIcon("database"), "&Load Inputs…", &fileActions_,
                                           &FileActions::loadInputs));
    registerDocumentAction(menu->addAction("Use &Generated Inputs", this,
                                           [this] { document_.setInputDirectory({}); }));
    addSettingAction(*menu, "Measure Drop Positions When &Idle", "measureWhenIdle", true,
                     [this](bool isEnabled) { resultsPresenter_.setMeasuresWhenIdle(isEnabled); });
}

void MainWindow::createViewMenu() {
    QMenu* menu = menuBar()->addMenu("&View");
    constexpr int numberedPaneCount = 7;
    for (const auto& [index, dock] : std::views::enumerate(panes_.workspace->getDocks()))
        registerDocumentAction(menu->addAction(dock->windowIcon(), dock->objectName(),
                                               index < numberedPaneCount
                                                   ? QKeySequence(QString("Ctrl+%1").arg(index + 1))
                                                   : QKeySequence(),
                                               this, [this, dock] {
                                                   showWorkspace();
                                                   panes_.workspace->activateDock(dock);
                                               }));
    menu->addSeparator();
    registerDocumentAction(menu->addAction(
        getIcon("arrows-angle-expand"), "&Maximize the Pane", QKeySequence("Ctrl+M"), this,
        [this] { panes_.workspace->toggleMaximized(panes_.workspace->getActiveDock()); }));
    QAction* presentationAction = registerDocumentAction(
        menu->addAction(getIcon("easel"), "&Presentation Mode", QKeySequence("Ctrl+Shift+P")));
    presentationAction->setCheckable(true);
    presentationAction->setStatusTip(
        "Large type, only the loop nest and the diagrams, and no timing.");
    connect(presentationAction, &QAction::toggled, this,
            [this](bool isChecked) { presentationMode_.setActive(isChecked); });
    runBar_->insertSeparator(runBar_->actions().back());
    addToolBarButton(*runBar_, presentationAction, "Present", Qt::ToolButtonIconOnly);
    menu->addSeparator();
    static const QPalette desktopPalette = QApplication::palette();
    addSettingAction(*menu, "&Dark Colours", "dark", false, [](bool isDark) {
        QPalette newPalette = isDark ? createDarkPalette() : desktopPalette;
        QApplication::setPalette(newPalette);
        if (isDark) // A menu has no visible border, so it needs a colour that no pane has.
            newPalette.setColor(QPalette::Base, newPalette.color(QPalette::Button));
        QApplication::setPalette(newPalette, "QMenu");
    });
    QAction* lockAction = registerDocumentAction(menu->addAction("&Lock the Layout"));
    lockAction->setCheckable(true);
    connect(lockAction, &QAction::toggled, this, [this](bool isLocked) {
        for (QDockWidget* dock : panes_.workspace->getDocks())
            dock->setFeatures(isLocked ? QDockWidget::DockWidgetClosable
                                       : QDockWidget::DockWidgetClosable |
                                             QDockWidget::DockWidgetMovable |
                                             QDockWidget::DockWidgetFloatable);
    });
    registerDocumentAction(menu->addAction(getIcon("columns-gap"), "&Restore the Default Layout",
                                           this, [this] { panes_.applyDefaultLayout(); }));
}

void MainWindow::createHelpMenu() {
    QMenu* menu = menuBar()->addMenu("&Help");
    helpPresenter_->addActions(*menu);
    lessonPresenter_->addActions(*menu);
    menu->addAction(getIcon("info-circle"), "&About Loopwright", this, [this] {
        QMessageBox::about(this, "Loopwright",
                           "<b>Loopwright " + QApplication::applicationVersion() +
                               "</b><br>Explore loop schedules.<br><br>Built on isl, LLVM, "
                               "Graphviz and Qt, with Bootstrap Icons.");
    });
}

void MainWindow::showCommandPalette() {
    std::vector<CommandPalette::Command> commands;
    collectCommands(menuBar()->actions(), "", commands);
    auto* commandPalette = new CommandPalette(std::move(commands), this);
    connect(commandPalette, &CommandPalette::stepEntered, &document_, &Document::applyScript);
    commandPalette->show();
}

} // namespace lw
