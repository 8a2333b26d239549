#include "app/window/main_window.h"

#include "app/window/presenters/dataflow_presenter.h"
#include "app/window/presenters/dependence_presenter.h"
#include "app/window/presenters/diff_presenter.h"
#include "app/window/presenters/explanation_presenter.h"
#include "app/window/presenters/help_presenter.h"
#include "app/window/presenters/iteration_presenter.h"
#include "app/window/presenters/lesson_presenter.h"
#include "app/window/presenters/memory_presenter.h"
#include "app/window/presenters/optimize_presenter.h"
#include "app/window/presenters/start_presenter.h"
#include "app/window/presenters/sweep_presenter.h"
#include "app/window/run_bar.h"
#include "app/window/transform_menu.h"
#include "model/formats/common/format.h"
#include "views/common/banner.h"
#include "views/common/icons.h"
#include "views/dataflow/dataflow_view.h"
#include "views/help/help_view.h"
#include "views/iterations/iteration_view.h"
#include "views/memory/memory_view.h"
#include "views/nest/nest_view.h"

#include <QCloseEvent>
#include <QDialog>
#include <QDockWidget>
#include <QMenuBar>
#include <QMimeData>
#include <QPushButton>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QVBoxLayout>

#include <algorithm>

namespace lw {
namespace {

constexpr const char* geometrySettingsKey = "geometry";
constexpr const char* layoutSettingsKey = "layout";

std::vector<std::filesystem::path> getDroppedFilePaths(const QMimeData& mimeData) {
    std::vector<std::filesystem::path> paths;
    for (const QUrl& url : mimeData.urls())
        if (url.isLocalFile())
            paths.emplace_back(url.toLocalFile().toStdString());
    // X.jscop sorts before X.jscop.tiled, and so is the baseline.
    std::ranges::sort(paths);
    return paths;
}

} // namespace

MainWindow::MainWindow()
    : noticeBanner_(new Banner(true)), progressBanner_(new Banner(false)),
      pageStack_(new QStackedWidget), schedulePresenter_(document_, panes_, scheduler_),
      iterationPresenter_(
          std::make_unique<IterationPresenter>(document_, panes_, schedulePresenter_)),
      dependencePresenter_(
          std::make_unique<DependencePresenter>(document_, panes_, schedulePresenter_)),
      codePresenter_(document_, panes_, schedulePresenter_),
      vectorPresenter_(document_, panes_, schedulePresenter_),
      resultsPresenter_(document_, panes_, scheduler_, schedulePresenter_),
      sourcePresenter_(document_, panes_, schedulePresenter_),
      kernelListPresenter_(document_, panes_),
      fileActions_(*this, *noticeBanner_, document_, scheduler_, schedulePresenter_,
                   resultsPresenter_, sourcePresenter_),
      compilerActions_(*this, *noticeBanner_, document_, fileActions_, sourcePresenter_),
      diagramActions_(panes_, fileActions_), optimizePresenter_(std::make_unique<OptimizePresenter>(
                                                 document_, panes_, scheduler_, *noticeBanner_)),
      sweepPresenter_(std::make_unique<SweepPresenter>(document_, panes_, scheduler_)),
      memoryPresenter_(
          std::make_unique<MemoryPresenter>(document_, panes_, schedulePresenter_, scheduler_)),
      explanationPresenter_(std::make_unique<ExplanationPresenter>(document_, panes_,
                                                                   schedulePresenter_, scheduler_)),
      dataflowPresenter_(std::make_unique<DataflowPresenter>(document_, panes_, schedulePresenter_,
                                                             *explanationPresenter_)),
      diffPresenter_(
          std::make_unique<DiffPresenter>(document_, panes_, schedulePresenter_, scheduler_)),
      helpPresenter_(std::make_unique<HelpPresenter>(panes_)),
      lessonPresenter_(std::make_unique<LessonPresenter>(document_, panes_)),
      startPresenter_(std::make_unique<StartPresenter>(document_, panes_, scheduler_,
                                                       &FileActions::getRecentFiles)),
      runBar_(new RunBar(document_, this)),
      transformMenu_(new TransformMenu(document_, panes_, schedulePresenter_, this)),
      timingAction_(new QAction(getIcon("stopwatch"), "&Timing", this)),
      presentationMode_(panes_, *timingAction_) {
    setAcceptDrops(true);
    const QSize titleBarSize(0, 40);
    resize(QSize(1440, 860).boundedTo(screen()->availableSize() - titleBarSize));
    restoreGeometry(QSettings().value(geometrySettingsKey).toByteArray());
    updateIconSize();
    addToolBar(runBar_);
    createCentralWidget();
    createStatusBar();
    createFileMenu();
    createEditMenu();
    registerDocumentAction(menuBar()->addMenu(transformMenu_));
    createRunMenu();
    createViewMenu();
    createHelpMenu();
    showStartPage();

    const auto setThreadCount = [this](int threadCount) {
        iterationPresenter_->setThreadCount(threadCount);
        resultsPresenter_.setThreadCount(threadCount);
    };
    setThreadCount(countAvailableCores());
    connect(runBar_, &RunBar::threadCountChanged, this, setThreadCount);
    connect(panes_.memoryView, &MemoryView::searchRequested, this,
            [this] { optimizePresenter_->startSearch(std::nullopt); });
    connect(&document_, &Document::graphRead, this, &MainWindow::showLiftingProgress);
    connect(&document_, &Document::openingStopped, this, &MainWindow::hideLiftingProgress);
    connect(&document_, &Document::kernelReplaced, this, &MainWindow::showWorkspace);
    connect(&document_, &Document::opened, this, [this] {
        hideLiftingProgress();
        // Keep the keyboard focus in the dataflow view if the user is already browsing the graph.
        if (!panes_.dataflowView->isAncestorOf(focusWidget()))
            panes_.nestView->setFocus();
    });
    connect(&document_, &Document::savedStateChanged, this, &MainWindow::updateTitle);
    connect(&document_, &Document::unrelatedFileFound, this,
            [](const std::filesystem::path& path) { createWindow()->openFiles({path}); });
    connect(&document_, &Document::failed, this, &MainWindow::showFailure);
    updateTitle();
}

MainWindow::~MainWindow() {
    // Some widgets refer to the members, and would otherwise outlive them.
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    for (QObject* child : findChildren<QWidget*>())
        child->blockSignals(true);
}

MainWindow* MainWindow::createWindow() {
    auto* window = new MainWindow;
    window->setAttribute(Qt::WA_DeleteOnClose);
    window->show();
    return window;
}

void MainWindow::createCentralWidget() {
    connect(startPresenter_.get(), &StartPresenter::browseRequested, &fileActions_,
            &FileActions::showOpenDialog);
    const auto openFile = [this](const QString& path) { openFiles({path.toStdString()}); };
    connect(startPresenter_.get(), &StartPresenter::openRequested, this, openFile);
    connect(helpPresenter_.get(), &HelpPresenter::openRequested, this, openFile);
    connect(lessonPresenter_.get(), &LessonPresenter::openRequested, this, openFile);
    connect(helpPresenter_.get(), &HelpPresenter::startPageRequested, this,
            &MainWindow::showStartPage);
    connect(startPresenter_.get(), &StartPresenter::manualRequested, helpPresenter_.get(),
            &HelpPresenter::showContents);
    connect(startPresenter_.get(), &StartPresenter::startPageRequested, this,
            &MainWindow::showStartPage);
    connect(startPresenter_.get(), &StartPresenter::workspaceRequested, this,
            &MainWindow::showWorkspace);
    pageStack_->addWidget(panes_.page);
    noticeBanner_->setObjectName("notice");
    progressBanner_->setObjectName("progress");
    auto* container = new QWidget;
    auto* layout = new QVBoxLayout(container);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(noticeBanner_);
    layout->addWidget(pageStack_, 1);
    layout->addWidget(progressBanner_);
    setCentralWidget(container);
}

void MainWindow::createStatusBar() {
    const auto showStatus = [this](const QString& text) { statusBar()->showMessage(text); };
    connect(panes_.nestView, &NestView::descriptionChanged, this, showStatus);
    connect(&panes_.iterationView->getCanvas(), &IterationCanvas::descriptionChanged, this,
            showStatus);
    connect(panes_.iterationView, &IterationView::diagramExportRequested, &fileActions_,
            &FileActions::exportDiagram);
    connect(panes_.iterationView, &IterationView::animationExportRequested, this,
            [this](const Animation& animation) {
                iterationPresenter_->exportAnimation(animation, fileActions_.getDefaultDirectory());
            });
    connect(iterationPresenter_.get(), &IterationPresenter::fileWritten, this,
            [showStatus](const QString& path) { showStatus("Wrote " + path); });
    connect(
        iterationPresenter_.get(), &IterationPresenter::exportFailed, this,
        [this](const QString& text) { noticeBanner_->showMessage(text, Banner::Severity::Error); });
    connect(panes_.memoryView, &MemoryView::descriptionChanged, this, showStatus);
    connect(transformMenu_, &TransformMenu::stepRejected, this, showStatus);
    connect(&document_, &Document::openingStarted, statusBar(), &QStatusBar::clearMessage);
    connect(&diagramActions_, &DiagramActions::progressReported, this, showStatus);
    connect(&fileActions_, &FileActions::progressReported, this, showStatus);
    connect(&fileActions_, &FileActions::fileWritten, this,
            [showStatus](const QString& path, const QString& description) {
                showStatus("Wrote " + path + (description.isEmpty() ? "" : ", " + description));
            });
    connect(&sourcePresenter_, &SourcePresenter::fileWritten, this,
            [showStatus](const QString& path) { showStatus("Wrote " + path); });

    // Most steps finish within one frame, so the button appears only after a delay.
    auto* cancelButton = new QPushButton("Working… Cancel");
    cancelButton->setObjectName("cancel step");
    cancelButton->setMaximumHeight(statusBar()->sizeHint().height() - 2);
    statusBar()->addPermanentWidget(cancelButton);
    cancelButton->hide();
    auto* cancelButtonTimer = new QTimer(this);
    cancelButtonTimer->setSingleShot(true);
    connect(cancelButtonTimer, &QTimer::timeout, cancelButton, &QWidget::show);
    connect(cancelButton, &QPushButton::clicked, &document_, &Document::cancelChanges);
    connect(&document_, &Document::busyChanged, this, [this, cancelButton, cancelButtonTimer] {
        cancelButtonTimer->stop();
        cancelButton->hide();
        if (document_.isBusy())
            cancelButtonTimer->start(std::chrono::milliseconds(200));
    });
}

void MainWindow::showWorkspace() {
    if (pageStack_->currentWidget() == panes_.page)
        return;
    pageStack_->setCurrentWidget(panes_.page);
    // A hidden page would still contribute to the minimum size.
    pageStack_->removeWidget(startPresenter_->getPage());
    runBar_->show();
    if (std::exchange(hasLayout_, true))
        return;
    panes_.applyDefaultLayout();
    panes_.workspace->restoreLayout(QSettings().value(layoutSettingsKey).toByteArray());
}

void MainWindow::showStartPage() {
    QWidget* startPage = startPresenter_->getPage();
    pageStack_->setCurrentIndex(pageStack_->addWidget(startPage));
    startPage->setFocus();
    runBar_->hide();
}

void MainWindow::showLiftingProgress(const Program& unliftedProgram) {
    showWorkspace();
    showPane(panes_.dataflowView);
    setEditable(false);
    noticeBanner_->hide();
    progressBanner_->showMessage("Finding the loops of " + toQString(unliftedProgram.sourceName) +
                                     "… You can look through the graph meanwhile.",
                                 Banner::Severity::Info);
}

void MainWindow::hideLiftingProgress() {
    if (progressBanner_->isHidden() && !document_.isOpen())
        return;
    progressBanner_->hide();
    setEditable(document_.isOpen());
    if (!document_.isOpen())
        showStartPage();
}

/// While a graph is being lifted, every view except Dataflow is empty or still shows the previous
/// file.
void MainWindow::setEditable(bool isEditable) {
    for (QAction* action : documentActions_)
        action->setEnabled(isEditable);
    for (const QDockWidget* dock : panes_.workspace->getDocks())
        dock->widget()->setEnabled(isEditable || dock == findDock(panes_.dataflowView) ||
                                   dock == findDock(panes_.helpView));
    runBar_->setEnabled(isEditable);
    panes_.verdictBanner->setEnabled(isEditable);
}

void MainWindow::updateTitle() {
    if (!document_.isOpen()) {
        setWindowTitle("Loopwright");
        return;
    }
    const Program& program = *document_.getCurrentExploration()->program;
    const auto getTitleSuffix = getFormat(program).getTitleSuffix;
    const std::string title =
        program.sourceName +
        (program.entries.size() > 1 ? ": " + document_.getState().getOriginalKernel().name : "") +
        (getTitleSuffix != nullptr ? getTitleSuffix(program) : "");
    const std::string savedName = fileActions_.getSavePath().filename().string();
    // Doubling escapes "[*]", Qt's placeholder for the modified indicator.
    setWindowTitle(toQString(savedName.empty() ? title : savedName + " (" + title + ')')
                       .replace("[*]", "[*][*]") +
                   " [*]– Loopwright");
    setWindowModified(document_.isModified() || document_.getUnsavedSource());
}

void MainWindow::showFailure(const QString& message) {
    noticeBanner_->showMessage(message, Banner::Severity::Error,
                               compilerActions_.takeErrorRecoveryButtons());
    // Hide the error message once a later change succeeds.
    connect(
        &document_, &Document::changed, this,
        [this, message] {
            if (noticeBanner_->getText() == message)
                noticeBanner_->hide();
        },
        Qt::SingleShotConnection);
}

/// The extra width separates each icon from its label.
void MainWindow::updateIconSize() {
    runBar_->setIconSize(QSize(10, 3) + QSize(1, 1) * fontMetrics().height());
}

void MainWindow::changeEvent(QEvent* event) {
    QMainWindow::changeEvent(event);
    if (event->type() == QEvent::FontChange)
        updateIconSize();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(fileActions_.confirmClose());
    QSettings().setValue(geometrySettingsKey, saveGeometry());
    if (hasLayout_)
        QSettings().setValue(layoutSettingsKey, presentationMode_.saveNormalLayout());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!getDroppedFilePaths(*event->mimeData()).empty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    // Deferred, so that a dialog about unsaved work does not block the drag's source application.
    QTimer::singleShot(
        0, this, [this, paths = getDroppedFilePaths(*event->mimeData())] { openFiles(paths); });
}

} // namespace lw
