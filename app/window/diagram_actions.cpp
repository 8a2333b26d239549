#include "app/window/diagram_actions.h"

#include "app/window/document/lazy_view_updater.h"
#include "views/code/code_view.h"
#include "views/code/diff_view.h"
#include "views/code/listing_view.h"
#include "views/common/icons.h"
#include "views/dataflow/dataflow_view.h"
#include "views/iterations/iteration_view.h"
#include "views/memory/memory_diagram.h"
#include "views/memory/memory_view.h"
#include "views/nest/nest_view.h"
#include "views/panes/dependence_view.h"
#include "views/panes/explanation_view.h"
#include "views/panes/history_view.h"
#include "views/panes/results_view.h"
#include "views/panes/sweep_view.h"

#include <QDockWidget>
#include <QMenu>

namespace lw {

DiagramActions::DiagramActions(const Panes& panes, FileActions& fileActions)
    : panes_(panes), fileActions_(fileActions) {
    const auto makeSource = [](const auto* view) {
        return DiagramSource{view, [view] { return view->createDiagram(); }};
    };
    sources_ = {
        DiagramSource{panes.iterationView,
                      [&canvas = panes.iterationView->getCanvas()] {
                          return canvas.getSamples().empty()
                                     ? std::nullopt
                                     : std::optional(createIterationDiagram(
                                           canvas.getSamples(), canvas.getIterationStyle()));
                      }},
        makeSource(panes.nestView),
        DiagramSource{panes.explanationView,
                      [view = panes.explanationView] {
                          return view->getExplanation() != nullptr
                                     ? std::optional(view->createDiagram())
                                     : std::nullopt;
                      }},
        DiagramSource{panes.diffView,
                      [view = panes.diffView] {
                          return view->getDiff() ? std::optional(view->createDiagram())
                                                 : std::nullopt;
                      }},
        DiagramSource{panes.dataflowView,
                      [view = panes.dataflowView] {
                          return view->getScene()
                                     ? std::optional(createDataflowDiagram(
                                           view->getScene(), view->getCanvas().getOverlayNote()))
                                     : std::nullopt;
                      }},
        DiagramSource{panes.memoryView,
                      [view = panes.memoryView] {
                          return view->getScene().report
                                     ? std::optional(createMemoryDiagram(view->getScene()))
                                     : std::nullopt;
                      }},
        makeSource(panes.resultsView),
        DiagramSource{panes.historyView,
                      [view = panes.historyView] { return view->getTable().createDiagram(); }},
        makeSource(panes.dependenceView),
        makeSource(panes.codeView),
        makeSource(panes.irView),
        makeSource(panes.assemblyView),
        DiagramSource{panes.sweepView, [&heatMap = panes.sweepView->getHeatMap()] {
                          return heatMap.getGrid().cells.empty()
                                     ? std::nullopt
                                     : std::optional(heatMap.createDiagram());
                      }}};
    pollTimer_.setInterval(10);
    connect(&pollTimer_, &QTimer::timeout, this, &DiagramActions::deliverDiagramIfReady);
    connect(panes.workspace, &Workspace::paneMenuRequested, this,
            [this](const QDockWidget* dock, QMenu* menu) {
                if (const DiagramSource* source = findSource(dock)) {
                    menu->addSeparator();
                    menu->addAction(getIcon("clipboard"), "Copy as a Picture", this,
                                    [this, source] { copyToClipboard(*source); });
                    menu->addAction(getIcon("image"), "Export as a Picture…", this,
                                    [this, source] { exportDiagram(*source); });
                }
            });
}

void DiagramActions::addExportActions(QMenu& menu) {
    for (const DiagramSource& source : sources_)
        menu.addAction(findDock(source.pane)->windowIcon(),
                       findDock(source.pane)->objectName() + "…", this,
                       [this, &source] { exportDiagram(source); });
}

void DiagramActions::addCopyActions(QMenu& menu) {
    for (const DiagramSource& source : sources_)
        menu.addAction(findDock(source.pane)->windowIcon(),
                       "Copy " + findDock(source.pane)->objectName(), this,
                       [this, &source] { copyToClipboard(source); });
}

void DiagramActions::copyActiveDiagram() {
    const DiagramSource* source = findSource(panes_.workspace->getActiveDock());
    copyToClipboard(source != nullptr ? *source : sources_.front());
}

const DiagramActions::DiagramSource* DiagramActions::findSource(const QDockWidget* dock) const {
    const auto it = std::ranges::find(
        sources_, dock, [](const DiagramSource& source) { return findDock(source.pane); });
    return it == sources_.end() ? nullptr : &*it;
}

void DiagramActions::exportDiagram(const DiagramSource& source) {
    requestDiagram(source, [this](const QString& paneName, const Diagram& diagram) {
        fileActions_.exportDiagram(paneName, diagram);
    });
}

void DiagramActions::copyToClipboard(const DiagramSource& source) {
    requestDiagram(source, [this](const QString& paneName, const Diagram& diagram) {
        copyDiagram(diagram);
        emit progressReported("Copied " + paneName + " as a picture.");
    });
}

void DiagramActions::requestDiagram(const DiagramSource& source, DiagramHandler onReady) {
    if (!source.pane->isVisible())
        showPane(source.pane);
    requestedSource_ = &source;
    onReady_ = std::move(onReady);
    pollTimer_.start();
    deliverDiagramIfReady();
}

void DiagramActions::deliverDiagramIfReady() {
    const QWidget* pane = requestedSource_->pane;
    const QString paneName = findDock(pane)->objectName();
    if (pane->isVisible() && !LazyViewUpdater::isUpToDate(*pane)) {
        emit progressReported("Waiting for " + paneName + "…");
        return;
    }
    pollTimer_.stop();
    emit progressReported({});
    if (!pane->isVisible()) // Leaving the pane cancels the request.
        return;
    if (const std::optional<Diagram> diagram = requestedSource_->createDiagram())
        std::exchange(onReady_, {})(paneName, *diagram);
    else
        emit progressReported(paneName + " is empty, so there is no picture.");
}

} // namespace lw
