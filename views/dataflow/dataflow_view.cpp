#include "views/dataflow/dataflow_view.h"

#include "model/dataflow/inspection.h"
#include "views/common/compact_controls.h"
#include "views/common/table_view.h"
#include "views/dataflow/breadcrumb_bar.h"
#include "views/dataflow/graph_selection.h"
#include "views/dataflow/scope_outline.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QSplitter>

#include <algorithm>
#include <utility>

namespace lw {

DataflowView::DataflowView(QWidget* parent)
    : QWidget(parent), canvas_(new DataflowCanvas), outline_(new ScopeOutline),
      breadcrumbBar_(new BreadcrumbBar), searchEdit_(new QLineEdit), matchCountLabel_(new QLabel),
      overlayComboBox_(new CompactComboBox("overlay")),
      propertyTable_(new TableView({"Property", "Value"})) {
    propertyTable_->setObjectName("properties");
    propertyTable_->setHeaderHidden(true);
    propertyTable_->setWordWrap(true);
    propertyTable_->hide();
    outline_->hide();
    auto* splitter = new QSplitter;
    splitter->addWidget(canvas_); // Added first, so that the tab order starts at the graph.
    splitter->insertWidget(0, outline_);
    splitter->addWidget(propertyTable_);
    splitter->setChildrenCollapsible(false);
    splitter->setSizes({2400, 6000, 4000});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(splitter, 1);
    layout->insertLayout(0, makeToolBar());
    layout->insertLayout(1, makePathBar());
    setFocusProxy(canvas_);
    // The tool bar must not take space from the docks.
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    connect(canvas_, &DataflowCanvas::nodeToggled, this, &DataflowView::toggleNode);
    connect(canvas_, &DataflowCanvas::itemClicked, this, &DataflowView::selectItem);
    connect(canvas_, &DataflowCanvas::viewChanged, this, &DataflowView::updateNavigation);
    connect(canvas_, &DataflowCanvas::menuRequested, this,
            [this](GraphItem item, std::optional<std::size_t> dimension, QPoint globalPosition,
                   bool isFromKeyboard) {
                if (isFromKeyboard)
                    emit menuRequested(globalPosition);
                else
                    requestMenu(item, dimension, globalPosition);
            });
    connect(outline_, &ScopeOutline::nodeActivated, this, &DataflowView::activateNode);
    connect(outline_, &ScopeOutline::menuRequested, this,
            [this](std::size_t node, QPoint globalPosition) {
                activateNode(node);
                requestMenu({false, node}, {}, globalPosition);
            });
    connect(breadcrumbBar_, &BreadcrumbBar::nodeActivated, this, &DataflowView::activateNode);
}

void DataflowView::setGraph(std::shared_ptr<const DataflowGraph> graph) {
    latestGraph_ = std::move(graph);
    requestLayout();
}

SceneRequest DataflowView::makeSceneRequest(std::shared_ptr<const DataflowGraph> graph) const {
    return {std::move(graph), scene_ ? scene_->getSharedGraph() : nullptr, expansion_, getMetric()};
}

void DataflowView::requestLayout() {
    deferredUpdate_.reset();
    if (latestGraph_)
        emit layoutRequested(makeSceneRequest(latestGraph_));
}

/// The sizes of the nodes depend on the font.
void DataflowView::requestLayoutIfOutdated() {
    if (scene_ && isVisible() &&
        scene_->getTextLayouter().titleMetrics.font.pointSizeF() !=
            Theme(palette()).codeFont.pointSizeF())
        requestLayout();
}

void DataflowView::applySceneUpdate(const SceneUpdate& update) {
    if (!latestGraph_)
        return;
    if (viewportBeforePreview_) {
        deferredUpdate_ = update;
        return;
    }
    const auto takeSuccessor = [&](std::optional<std::size_t>& node) {
        return std::exchange(node, {}).and_then(
            [&](std::size_t index) { return update.successors[index]; });
    };
    const std::shared_ptr<const DataflowScene> previousScene = std::exchange(scene_, update.scene);
    const std::size_t previousNode =
        anchorNode_.value_or(currentItem_.isEdge ? DataflowGraph::root : currentItem_.index);
    expansion_ = scene_->getExpansion();
    carryOverCurrentItem(update);
    outline_->setScene(scene_, update.successors);
    if (const std::optional<std::size_t> anchorNode = takeSuccessor(anchorNode_)) {
        DataflowCanvas::Viewport viewport = canvas_->getViewport();
        viewport.offset += (previousScene->getNode(previousNode).box.topLeft() -
                            scene_->getNode(*anchorNode).box.topLeft()) *
                           viewport.scale;
        viewport.wasMoved = true;
        canvas_->setScene(scene_, viewport);
    } else {
        canvas_->setScene(scene_, previousScene
                                      ? computeSceneShift(*previousScene, update,
                                                          canvas_->getVisibleRect(), previousNode)
                                      : QPointF());
    }
    if (const std::optional<std::size_t> node = takeSuccessor(scrollTargetNode_))
        canvas_->scrollToNode(scene_->findVisibleAncestor(*node));
    if (update.shownGraph != scene_->getSharedGraph())
        updateMatches();
    requestLayoutIfOutdated();
    updateHighlightAndProperties();
}

/// Prefers the item's own successor, unless the shared selection now means other nodes.
void DataflowView::carryOverCurrentItem(const SceneUpdate& update) {
    const DataflowGraph& graph = getShownGraph();
    if (update.shownGraph.get() == &graph)
        return;
    const GraphItem previousItem = std::exchange(currentItem_, {});
    if (!update.shownGraph || previousItem == GraphItem())
        return;
    if (previousItem.isEdge) {
        const DataflowEdge& previousEdge = update.shownGraph->edges[previousItem.index];
        const auto it = std::ranges::find_if(graph.edges, [&](const DataflowEdge& edge) {
            return edge.sourceNode == update.successors[previousEdge.sourceNode] &&
                   edge.targetNode == update.successors[previousEdge.targetNode] &&
                   edge.dataName == previousEdge.dataName;
        });
        if (it != graph.edges.end())
            currentItem_ = {true, static_cast<std::size_t>(it - graph.edges.begin())};
        return;
    }
    const std::vector<std::size_t> selectedNodes = findSelectedNodes(graph, selection_);
    currentItem_.index = update.successors[previousItem.index].value_or(DataflowGraph::root);
    if (!selectedNodes.empty() && !std::ranges::contains(selectedNodes, currentItem_.index) &&
        std::ranges::contains(findSelectedNodes(*update.shownGraph, selection_),
                              previousItem.index))
        currentItem_.index = selectedNodes.front();
}

void DataflowView::showMessage(const QString& text) {
    latestGraph_.reset();
    scene_.reset();
    viewportBeforePreview_.reset();
    deferredUpdate_.reset();
    anchorNode_ = scrollTargetNode_ = std::nullopt;
    currentItem_ = {};
    matches_.clear();
    matchCountLabel_->clear();
    propertyTable_->setRows({});
    outline_->setScene(nullptr, {});
    breadcrumbBar_->setPath(nullptr, DataflowGraph::root);
    canvas_->showMessage(text);
}

void DataflowView::previewStep(const std::string& script, const QRect& coveredRect) {
    coveredRect_ = coveredRect;
    const bool canPreview = scene_ && isVisible();
    emit previewRequested(canPreview ? script : "");
    if (script.empty())
        endPreview();
}

void DataflowView::showPreview(const SceneUpdate& update) {
    if (!scene_)
        return;
    const DataflowCanvas::Viewport viewport =
        viewportBeforePreview_.value_or(canvas_->getViewport());
    viewportBeforePreview_ = viewport;
    canvas_->setScene(update.scene, viewport);
    if (update.shownGraph == scene_->getSharedGraph())
        canvas_->panBy(-viewport.scale *
                       computeSceneShift(*scene_, update, canvas_->getVisibleRect(),
                                         currentItem_.isEdge ? 0 : currentItem_.index));
    // Use the space to the left of the menu, unless there is too little.
    const QRect menuRect(canvas_->mapFromGlobal(coveredRect_.topLeft()), coveredRect_.size());
    const bool avoidsMenu =
        menuRect.intersects(canvas_->rect()) && menuRect.left() > canvas_->width() / 3;
    if (const QRectF bounds = computeChangeBounds(*update.scene); !bounds.isEmpty())
        canvas_->revealRect(bounds, avoidsMenu ? menuRect.left() : canvas_->width());
}

void DataflowView::endPreview() {
    const std::optional<DataflowCanvas::Viewport> viewport =
        std::exchange(viewportBeforePreview_, {});
    if (!viewport)
        return;
    canvas_->setScene(scene_, *viewport);
    updateHighlightAndProperties();
    if (const std::optional<SceneUpdate> update = std::exchange(deferredUpdate_, {}))
        applySceneUpdate(*update);
}

void DataflowView::setSelection(const Selection& selection) {
    const bool isExternalChange =
        std::exchange(selection_, selection) != selection && !isHandlingClick_;
    if (isExternalChange && scene_) {
        endPreview();
        const std::vector<std::size_t> nodes = findSelectedNodes(getShownGraph(), selection_);
        currentItem_ = {false, nodes.empty() ? DataflowGraph::root : nodes.front()};
        if (!nodes.empty() && isVisible())
            canvas_->scrollToNode(scene_->findVisibleAncestor(nodes.front()));
    }
    updateHighlightAndProperties();
}

void DataflowView::toggleNode(std::size_t node) {
    if (viewportBeforePreview_ || getShownGraph().nodes[node].children.empty())
        return;
    expansion_[node].flip();
    anchorNode_ = node;
    requestLayout();
}

void DataflowView::setAllExpanded(bool isExpanded) {
    if (!scene_)
        return;
    expansion_.assign(expansion_.size(), isExpanded);
    anchorNode_.reset();
    canvas_->fitScene();
    requestLayout();
}

void DataflowView::revealNode(std::size_t node) {
    const std::vector<DataflowNode>& nodes = getShownGraph().nodes;
    for (std::size_t scope = nodes[node].parent; scope != DataflowGraph::root;
         scope = nodes[scope].parent)
        expansion_[scope] = true;
    scrollTargetNode_ = node;
    if (scene_->getNode(node).isVisible)
        canvas_->scrollToNode(node);
    if (expansion_ == scene_->getExpansion())
        scrollTargetNode_.reset();
    else
        requestLayout();
}

void DataflowView::activateNode(std::size_t node) {
    if (viewportBeforePreview_)
        return;
    selectItem({false, node}, {});
    if (node == DataflowGraph::root) {
        canvas_->fitScene();
        return;
    }
    revealNode(node);
    if (scene_->getNode(node).isVisible)
        canvas_->revealRect(scene_->getNode(node).box, canvas_->width());
}

void DataflowView::selectItem(GraphItem item, std::optional<std::size_t> dimension) {
    if (viewportBeforePreview_)
        return;
    const QScopedValueRollback clickGuard(isHandlingClick_, true);
    currentItem_ = item;
    if (const Selection selection = makeItemSelection(getShownGraph(), item, dimension);
        selection != Selection())
        emit selected(selection);
    updateHighlightAndProperties();
}

/// An item that is no loop or statement stands for the innermost one around it, or for the kernel.
void DataflowView::requestMenu(GraphItem item, std::optional<std::size_t> dimension,
                               QPoint globalPosition) {
    if (viewportBeforePreview_)
        return;
    const DataflowGraph& graph = getShownGraph();
    std::size_t node = item.isEdge ? graph.edges[item.index].scope : item.index;
    Selection selection;
    for (; node != DataflowGraph::root; node = graph.nodes[node].parent) {
        selection = makeItemSelection(graph, {false, node}, std::exchange(dimension, {}));
        if (selection.statement)
            break;
    }
    if (selection.loop.empty())
        selection.loop = graph.nodes[node].hiddenLoopName;
    const QScopedValueRollback clickGuard(isHandlingClick_, true);
    currentItem_ = {false, node};
    emit selected(selection.statement ? selection : Selection());
    updateHighlightAndProperties();
    // The menu opens beside the node, so that it does not hide the previews.
    if (const PlacedNode& placedNode = scene_->getNode(node);
        node != DataflowGraph::root && placedNode.isVisible) {
        const double right =
            canvas_->toScreen(placedNode.box.topRight()).x() + fontMetrics().height();
        globalPosition.setX(
            canvas_->mapToGlobal(QPointF(std::clamp<double>(right, 0, canvas_->width()), 0))
                .toPoint()
                .x());
    }
    emit menuRequested(globalPosition);
}

void DataflowView::updateHighlightAndProperties() {
    if (!scene_ || viewportBeforePreview_)
        return;
    SceneHighlight highlight;
    for (const std::size_t node : findSelectedNodes(getShownGraph(), selection_))
        highlight.selectedNodes.insert(scene_->findVisibleAncestor(node));
    if (!currentItem_.isEdge)
        highlight.selectedNodes.insert(scene_->findVisibleAncestor(currentItem_.index));
    for (const std::size_t node : matches_)
        highlight.matchedNodes.insert(scene_->findVisibleAncestor(node));
    canvas_->setHighlight(std::move(highlight));

    std::vector<TableRow> rows;
    for (const auto& [name, value] : getItemProperties(getShownGraph(), currentItem_))
        rows.push_back({.cells = {toQString(name), toQString(value)}, .isBold = rows.empty()});
    propertyTable_->setRows(rows);
    updateNavigation();
    if (outline_->isVisible())
        outline_->setCurrentNode(getCurrentNode());
}

std::size_t DataflowView::getCurrentNode() const {
    return currentItem_.isEdge ? getShownGraph().edges[currentItem_.index].scope
                               : currentItem_.index;
}

/// The path leads to the current item while that is in view, and otherwise to the viewed scope.
void DataflowView::updateNavigation() {
    if (!scene_ || canvas_->getScene() != scene_)
        return;
    const QRectF visibleRect = canvas_->getVisibleRect();
    const std::size_t node = getCurrentNode();
    const bool isInView =
        node != DataflowGraph::root &&
        scene_->getNode(scene_->findVisibleAncestor(node)).box.intersects(visibleRect);
    breadcrumbBar_->setPath(&getShownGraph(),
                            isInView ? node : scene_->findViewedScope(visibleRect));
    if (outline_->isVisible())
        outline_->setViewport(visibleRect, scene_->findNearestOutlineNode(visibleRect.center()));
}

} // namespace lw
