#include "app/window/presenters/panes.h"

#include "views/code/code_view.h"
#include "views/code/diff_view.h"
#include "views/code/listing_view.h"
#include "views/code/source_editor.h"
#include "views/common/banner.h"
#include "views/common/icons.h"
#include "views/dataflow/dataflow_view.h"
#include "views/help/help_view.h"
#include "views/help/lesson_bar.h"
#include "views/iterations/iteration_view.h"
#include "views/memory/memory_view.h"
#include "views/nest/nest_view.h"
#include "views/panes/dependence_view.h"
#include "views/panes/explanation_view.h"
#include "views/panes/history_view.h"
#include "views/panes/optimize_view.h"
#include "views/panes/results_view.h"
#include "views/panes/script_view.h"
#include "views/panes/sweep_view.h"
#include "views/panes/vector_view.h"

#include <QDockWidget>
#include <QVBoxLayout>

#include <span>

namespace lw {
namespace {

TableView* createWrappingList(const QString& name) {
    auto* listView = new TableView({name});
    listView->setObjectName(name);
    listView->setHeaderHidden(true);
    listView->wrapFirstColumn(8);
    return listView;
}

/// `mainWidget`, which is one of `widgets`, takes the focus and all spare height.
QWidget* stackVertically(QWidget* mainWidget, std::initializer_list<QWidget*> widgets) {
    auto* container = new QWidget;
    container->setFocusProxy(mainWidget);
    auto* layout = new QVBoxLayout(container);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    for (QWidget* widget : widgets)
        layout->addWidget(widget, widget == mainWidget ? 1 : 0);
    return container;
}

/// Each pane comes with its percentage of the window's width or height.
void resizePanes(Workspace& workspace, std::initializer_list<std::pair<QWidget*, int>> percentages,
                 Qt::Orientation orientation) {
    const QSize size = workspace.window()->size();
    QList<QDockWidget*> docks;
    QList<int> lengths;
    for (const auto& [pane, percentage] : percentages) {
        docks << findDock(pane);
        lengths << (orientation == Qt::Horizontal ? size.width() : size.height()) * percentage /
                       100;
    }
    workspace.resizeDocks(docks, lengths, orientation);
}

} // namespace

Panes::Panes()
    : nestView(new NestView), historyView(new HistoryView), scriptView(new ScriptView),
      iterationView(new IterationView), dataflowView(new DataflowView), memoryView(new MemoryView),
      vectorView(new VectorView), optimizeView(new OptimizeView), sweepView(new SweepView),
      resultsView(new ResultsView), sourceEditor(new SourceEditor), codeView(new CodeView),
      irView(new ListingView(Language::LlvmIr)), assemblyView(new ListingView(Language::Assembly)),
      kernelTable(createWrappingList("kernels")), dependenceView(new DependenceView),
      explanationView(new ExplanationView), diffView(new DiffView), helpView(new HelpView),
      lessonBar(new LessonBar), problemTable(createWrappingList("problems")),
      verdictBanner(new Banner(false)), sourceStateBanner(new Banner(false)),
      reparseBanner(new Banner(true)), workspace(new Workspace),
      page(stackVertically(workspace, {lessonBar, workspace, reparseBanner, verdictBanner})) {
    sourceStateBanner->setObjectName("source state");
    reparseBanner->setObjectName("source outcome");
    verdictBanner->setObjectName("verdict");
    workspace->addPane("Iterations", getIcon("grid-3x3-gap"), iterationView);
    workspace->addPane("Dataflow", getIcon("diagram-3"), dataflowView);
    workspace->addPane("Memory", getIcon("memory"), memoryView);
    workspace->addPane("Vectorization", getIcon("layout-three-columns"), vectorView);
    workspace->addPane("Optimize", getIcon("lightning-charge"), optimizeView);
    workspace->addPane("Sweep", getIcon("grid-3x3"), sweepView);
    workspace->addPane("Diff", getIcon("file-diff"), diffView);
    workspace->addPane("Loop Nest", getIcon("list-nested"), nestView);
    workspace->addPane("History", getIcon("clock-history"), historyView);
    workspace->addPane("Script", getIcon("terminal"), scriptView);
    workspace->addPane("Results", getIcon("speedometer2"), resultsView);
    workspace->addPane("Source", getIcon("file-earmark-code"),
                       stackVertically(sourceEditor, {sourceEditor, sourceStateBanner}));
    workspace->addPane("Generated C", getIcon("braces"), codeView);
    workspace->addPane("IR", getIcon("layers"), irView);
    workspace->addPane("Asm", getIcon("cpu"), assemblyView);
    workspace->addPane("Explanation", getIcon("lightbulb"), explanationView);
    workspace->addPane("Dependences", getIcon("arrow-down-right"), dependenceView);
    workspace->addPane("Problems", getIcon("exclamation-triangle"), problemTable);
    workspace->addPane("Kernels", getIcon("collection"), kernelTable);
    workspace->addPane("Help", getIcon("question-circle"), helpView);
}

void Panes::applyDefaultLayout() const {
    arrangeDocks();
    for (QDockWidget* dock : workspace->getDocks())
        dock->setVisible(dock != findDock(helpView));
    for (const QWidget* pane :
         std::initializer_list<QWidget*>{iterationView, historyView, codeView, explanationView})
        showPane(pane);
    workspace->activateDock(findDock(nestView));
    resizePanes(*workspace, {{nestView, 25}, {iterationView, 47}, {codeView, 28}}, Qt::Horizontal);
    resizePanes(*workspace,
                {{nestView, 72},
                 {historyView, 28},
                 {iterationView, 77},
                 {resultsView, 23},
                 {codeView, 42},
                 {explanationView, 58}},
                Qt::Vertical);
}

void Panes::applyPresentationLayout() const {
    arrangeDocks();
    for (const QWidget* pane : std::initializer_list<QWidget*>{
             diffView, memoryView, dataflowView, iterationView, historyView, nestView})
        showPane(pane);
    workspace->activateDock(findDock(nestView));
    resizePanes(*workspace, {{nestView, 36}, {iterationView, 64}}, Qt::Horizontal);
    resizePanes(*workspace, {{nestView, 72}, {historyView, 28}}, Qt::Vertical);
}

/// Leaves all docks closed. Open ones would widen the window while they are not yet tabbed.
void Panes::arrangeDocks() const {
    workspace->setMaximizedDock(nullptr);
    for (QDockWidget* dock : workspace->getDocks())
        dock->hide();
    for (QDockWidget* dock : workspace->getDocks())
        workspace->detachDock(dock);
    const auto split = [this](const QWidget* first, const QWidget* second,
                              Qt::Orientation orientation) {
        workspace->splitDockWidget(findDock(first), findDock(second), orientation);
    };
    workspace->addDockWidget(Qt::LeftDockWidgetArea, findDock(nestView));
    split(nestView, iterationView, Qt::Horizontal);
    split(iterationView, codeView, Qt::Horizontal);
    split(nestView, historyView, Qt::Vertical);
    split(iterationView, resultsView, Qt::Vertical);
    split(codeView, explanationView, Qt::Vertical);
    const auto addTabs = [this](std::initializer_list<QWidget*> group) {
        for (const QWidget* pane : std::span(group).subspan(1))
            workspace->tabifyDockWidget(findDock(*group.begin()), findDock(pane));
    };
    addTabs({iterationView, dataflowView, memoryView, vectorView, optimizeView, sweepView, diffView,
             helpView});
    addTabs({historyView, scriptView});
    addTabs({codeView, sourceEditor, irView, assemblyView});
    addTabs({explanationView, dependenceView, problemTable, kernelTable});
}

void Panes::setSourceVisible(bool isShown) const {
    workspace->setMaximizedDock(nullptr);
    // A layout without code panes, such as that of a presentation, stays without them.
    if (!isShown || !findDock(codeView)->isHidden())
        findDock(sourceEditor)->setVisible(isShown);
    findDock(isShown ? static_cast<QWidget*>(sourceEditor) : codeView)->raise();
}

} // namespace lw
