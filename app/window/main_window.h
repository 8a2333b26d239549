#pragma once

#include "app/window/compiler_actions.h"
#include "app/window/diagram_actions.h"
#include "app/window/kernel_list.h"
#include "app/window/presentation_mode.h"
#include "app/window/presenters/code_presenter.h"
#include "app/window/presenters/vector_presenter.h"

#include <QMainWindow>

class QStackedWidget;

namespace lw {

class DataflowPresenter;
class DependencePresenter;
class DiffPresenter;
class ExplanationPresenter;
class HelpPresenter;
class IterationPresenter;
class LessonPresenter;
class MemoryPresenter;
class OptimizePresenter;
class RunBar;
class StartPresenter;
class SweepPresenter;
class TransformMenu;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    /// Creates and shows a window that deletes itself when it is closed.
    static MainWindow* createWindow();

    void openFiles(const std::vector<std::filesystem::path>& paths,
                   const OpenOptions& openOptions = {}) {
        fileActions_.openFiles(paths, openOptions);
    }
    void offerRecovery() { fileActions_.offerRecovery(); }

    Document& getDocument() { return document_; }
    MeasurementScheduler& getScheduler() { return scheduler_; }
    const Panes& getPanes() const { return panes_; }

protected:
    void changeEvent(QEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void createCentralWidget();
    void createStatusBar();
    void showWorkspace();
    void showLiftingProgress(const Program& unliftedProgram);
    void hideLiftingProgress();
    void setEditable(bool isEditable);
    void showStartPage();
    void updateTitle();
    void updateIconSize();
    void showFailure(const QString& message);

    // In main_menus.cpp.
    void createFileMenu();
    void addCompilerActions(QMenu& menu);
    void addSearchActions(QMenu& menu);
    void createEditMenu();
    void createRunMenu();
    void createViewMenu();
    void createHelpMenu();
    void showCommandPalette();
    QAction* registerDocumentAction(QAction* action);

    Panes panes_;
    Banner* noticeBanner_;
    Banner* progressBanner_;
    QStackedWidget* pageStack_;
    bool hasLayout_ = false;
    Document document_;
    MeasurementScheduler scheduler_;
    SchedulePresenter schedulePresenter_;
    std::unique_ptr<IterationPresenter> iterationPresenter_;
    std::unique_ptr<DependencePresenter> dependencePresenter_;
    CodePresenter codePresenter_;
    VectorPresenter vectorPresenter_;
    ResultsPresenter resultsPresenter_;
    SourcePresenter sourcePresenter_;
    KernelListPresenter kernelListPresenter_;
    FileActions fileActions_;
    CompilerActions compilerActions_;
    DiagramActions diagramActions_;
    std::unique_ptr<OptimizePresenter> optimizePresenter_;
    std::unique_ptr<SweepPresenter> sweepPresenter_;
    std::unique_ptr<MemoryPresenter> memoryPresenter_;
    std::unique_ptr<ExplanationPresenter> explanationPresenter_;
    std::unique_ptr<DataflowPresenter> dataflowPresenter_;
    std::unique_ptr<DiffPresenter> diffPresenter_;
    std::unique_ptr<HelpPresenter> helpPresenter_;
    std::unique_ptr<LessonPresenter> lessonPresenter_;
    std::unique_ptr<StartPresenter> startPresenter_;
    RunBar* runBar_;
    TransformMenu* transformMenu_;
    QAction* timingAction_;
    PresentationMode presentationMode_;
    QList<QAction*> documentActions_;
};

} // namespace lw
