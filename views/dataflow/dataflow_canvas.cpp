#include "views/dataflow/dataflow_canvas.h"

#include "model/dataflow/inspection.h"
#include "views/common/drawing.h"
#include "views/dataflow/minimap.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lw {
namespace {

constexpr double minAutoFitScale = 0.7;
constexpr double minZoomScale = 0.002;
constexpr double maxZoomScale = 4;

QString formatItemTooltip(const DataflowGraph& graph, GraphItem item) {
    static const std::set<std::string> tooltipProperties{
        "Not lifted", "Text", "Data volume", "Operations", "Intensity", "Time", "Change"};
    QStringList lines;
    for (const auto& [name, value] : getItemProperties(graph, item))
        if (lines.empty() || tooltipProperties.contains(name))
            lines << toQString(name) + ": " + toQString(value).left(600);
    return escapeTooltip(lines.join('\n'));
}

} // namespace

DataflowCanvas::DataflowCanvas(QWidget* parent) : QWidget(parent), minimap_(new Minimap(this)) {
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setAccessibleName("Dataflow");
    setStatusTip("Drag to pan, Ctrl+wheel to zoom, F to fit. Double-click to collapse or expand. "
                 "Drag a dimension to reorder, or right-click it for other steps.");
    connect(minimap_, &Minimap::centerRequested, this,
            [this](QPointF position) { panBy(rect().center() - toScreen(position)); });
}

void DataflowCanvas::setScene(std::shared_ptr<const DataflowScene> scene, QPointF sceneShift) {
    const std::shared_ptr<const DataflowScene> previousScene = scene_;
    const bool wasFitted = scene_ && !wasMoved_ && scale_ <= computeFittingScale() * 1.1;
    replaceScene(std::move(scene));
    offset_ -= sceneShift * scale_;
    if (!previousScene || !getVisibleRect().intersects({{}, scene_->getSize()}))
        fitSceneIfReadable();
    else if (wasFitted && (computeFittingScale() >= minReadableScale || scale_ < minReadableScale))
        fitScene();
    resumeDrag(previousScene.get());
    onViewChanged();
}

void DataflowCanvas::setScene(std::shared_ptr<const DataflowScene> scene,
                              const Viewport& viewport) {
    replaceScene(std::move(scene));
    pressState_.reset();
    scale_ = viewport.scale;
    offset_ = viewport.offset;
    wasMoved_ = viewport.wasMoved;
    onViewChanged();
}

void DataflowCanvas::replaceScene(std::shared_ptr<const DataflowScene> scene) {
    scene_ = std::move(scene);
    hoveredEdge_ = {};
    highlight_ = {};
    minimap_->setScene(scene_);
    updateLegend();
}

void DataflowCanvas::updateLegend() {
    const int maxLineCount = std::clamp(height() / (10 * fontMetrics().height()), 1, 4);
    legend_ = scene_ ? SceneLegend(*scene_, overlayNote_, width(), maxLineCount) : SceneLegend();
}

void DataflowCanvas::setOverlayNote(const QString& note) {
    overlayNote_ = note;
    updateLegend();
    onViewChanged();
}

void DataflowCanvas::resumeDrag(const DataflowScene* previousScene) {
    // A scene may arrive at any time. A drag continues if it still refers to the same dimension.
    const auto getDragKey = [](const DataflowScene& hitScene, const HitTestResult& hit) {
        return std::pair(
            hit.item.index,
            hit.dimension
                ? hitScene.getGraph().nodes[hit.item.index].dimensions[*hit.dimension].name
                : "");
    };
    if (pressState_ &&
        (!pressState_->hit.dimension ||
         pressState_->hit.dimension != performHitTest(pressState_->startPosition).dimension ||
         getDragKey(*previousScene, pressState_->hit) !=
             getDragKey(*scene_, performHitTest(pressState_->startPosition))))
        pressState_.reset();
}

void DataflowCanvas::showMessage(const QString& text) {
    replaceScene(nullptr);
    pressState_.reset();
    message_ = text;
    onViewChanged();
}

void DataflowCanvas::setHighlight(SceneHighlight highlight) {
    highlight_ = std::move(highlight);
    hoveredEdge_ = {};
    update();
}

void DataflowCanvas::scrollToNode(std::size_t node) {
    const PlacedNode& placedNode = scene_->getNode(node);
    const QRectF headerRect(placedNode.box.topLeft(),
                            QSizeF(placedNode.layout.width, placedNode.layout.headerHeight));
    if (scale_ >= minReadableScale && getVisibleRect().contains(headerRect))
        return;
    scale_ = std::max(scale_, minAutoFitScale);
    panBy(rect().center() - toScreen(headerRect.center()));
}

void DataflowCanvas::revealRect(const QRectF& sceneRect, double freeWidth) {
    const double margin = fontMetrics().height();
    const QRectF freeRect(margin, margin, freeWidth - 2 * margin, getGraphHeight() - 2 * margin);
    const QPointF topLeft = toScreen(sceneRect.topLeft());
    scale_ = std::max(std::min({scale_, freeRect.width() / sceneRect.width(),
                                freeRect.height() / sceneRect.height()}),
                      std::min(scale_, 1.2 * minReadableScale));
    const QSizeF screenSize = sceneRect.size() * scale_;
    const QPointF newTopLeft(
        std::max(freeRect.left(), std::min(topLeft.x(), freeRect.right() - screenSize.width())),
        std::max(freeRect.top(), std::min(topLeft.y(), freeRect.bottom() - screenSize.height())));
    panBy(newTopLeft - toScreen(sceneRect.topLeft()));
}

double DataflowCanvas::computeFittingScale() const {
    const QSizeF sceneSize = scene_->getSize().expandedTo({1, 1});
    return std::clamp(std::min(width() / sceneSize.width(), getGraphHeight() / sceneSize.height()),
                      minZoomScale, maxZoomScale);
}

void DataflowCanvas::fitScene() {
    if (scene_)
        showSceneAtScale(computeFittingScale());
}

/// If the whole graph would be too small to read, shows its start instead.
void DataflowCanvas::fitSceneIfReadable() {
    if (!scene_)
        return;
    const double fittingScale = computeFittingScale();
    showSceneAtScale(fittingScale >= minReadableScale ? fittingScale : minAutoFitScale);
}

void DataflowCanvas::showSceneAtScale(double scale) {
    const QSizeF sceneSize = scene_->getSize();
    scale_ = scale;
    offset_ = {(width() - sceneSize.width() * scale_) / 2,
               std::max(0.0, (getGraphHeight() - sceneSize.height() * scale_) / 2)};
    if (offset_.x() < -1) { // Too wide to fit: show the start of the program.
        std::size_t firstNode = DataflowGraph::root;
        while (scene_->getNode(firstNode).isExpanded &&
               scene_->getNode(firstNode).box.width() * scale_ > width() &&
               !scene_->getGraph().nodes[firstNode].children.empty())
            firstNode = std::ranges::min(
                scene_->getGraph().nodes[firstNode].children, {},
                [&](std::size_t child) { return scene_->getNode(child).box.top(); });
        offset_.setX(
            std::clamp(width() / 2.0 - scene_->getNode(firstNode).box.center().x() * scale_,
                       2 * offset_.x(), 0.0));
    }
    wasMoved_ = false;
    onViewChanged();
}

void DataflowCanvas::zoomBy(double factor, QPointF zoomCenter) {
    const QPointF fixedPoint = toScene(zoomCenter);
    scale_ = std::clamp(scale_ * factor, minZoomScale, maxZoomScale);
    panBy(zoomCenter - toScreen(fixedPoint));
}

void DataflowCanvas::panBy(QPointF delta) {
    offset_ += delta;
    wasMoved_ = true;
    onViewChanged();
}

void DataflowCanvas::onViewChanged() {
    minimap_->setVisibleRect(getVisibleRect());
    minimap_->move(width() - minimap_->width() - 8,
                   static_cast<int>(getGraphHeight()) - minimap_->height() - 8);
    update();
    emit viewChanged();
}

bool DataflowCanvas::event(QEvent* event) {
    if (event->type() == QEvent::Leave && scene_)
        updateHover({});
    if (event->type() != QEvent::ToolTip || !scene_)
        return QWidget::event(event);
    const auto* helpEvent = static_cast<QHelpEvent*>(event);
    const GraphItem item = performHitTest(helpEvent->pos()).item;
    QString text = item == GraphItem() ? "" : formatItemTooltip(scene_->getGraph(), item);
    if (helpEvent->y() >= getGraphHeight())
        text = escapeTooltip(legend_.getText());
    QToolTip::showText(helpEvent->globalPos(), text, this,
                       QRect(helpEvent->pos() - QPoint(8, 8), QSize(16, 16)));
    return true;
}

void DataflowCanvas::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    QPainter painter(this);
    painter.fillRect(rect(), theme.background);
    if (!scene_) {
        painter.setPen(theme.mutedText);
        painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, message_);
        return;
    }
    painter.translate(offset_);
    painter.scale(scale_, scale_);
    paintScene(painter, *scene_, theme, highlight_, getVisibleRect(), scale_);
    paintDraggedDimension(painter, theme);
    painter.resetTransform();
    legend_.paint(painter, {0, getGraphHeight()}, theme);
}

void DataflowCanvas::paintDraggedDimension(QPainter& painter, const Theme& theme) const {
    if (!pressState_ || !pressState_->isDragging || !pressState_->hit.dimension)
        return;
    const std::size_t node = pressState_->hit.item.index;
    const std::size_t sourceIndex = *pressState_->hit.dimension;
    const std::size_t targetIndex = findDropIndex(node);
    const QRectF targetRect = scene_->getChipRect(node, targetIndex);
    painter.fillRect(
        QRectF(targetIndex > sourceIndex ? targetRect.right() + 1.5 : targetRect.left() - 4.5,
               targetRect.top() - 4, 3, targetRect.height() + 8),
        theme.accentColor);
    const QRectF box = scene_->getChipRect(node, sourceIndex)
                           .translated((pointerPosition_ - pressState_->startPosition) / scale_);
    drawCard(painter, box, theme.tintColor(theme.accentColor, 0.15), QPen(theme.accentColor), 4);
    drawTextLine(painter, box, scene_->getNode(node).layout.chips[sourceIndex].text,
                 scene_->getTextLayouter().bodyMetrics.font, theme.text, Qt::AlignHCenter);
}

void DataflowCanvas::resizeEvent(QResizeEvent* /*event*/) {
    updateLegend();
    if (!wasMoved_)
        fitSceneIfReadable();
    onViewChanged();
}

DataflowCanvas::HitTestResult DataflowCanvas::performHitTest(QPointF position) const {
    HitTestResult hit{scene_->findItemAt(toScene(position), 5)};
    if (hit.item.isEdge || scale_ < minReadableScale)
        return hit;
    const PlacedNode& placedNode = scene_->getNode(hit.item.index);
    const QPointF localPosition = toScene(position) - placedNode.box.topLeft();
    hit.isToggle = placedNode.layout.toggleRect.contains(localPosition);
    for (std::size_t index = 0; index < placedNode.layout.chips.size(); ++index)
        if (placedNode.layout.chips[index].box.contains(localPosition))
            hit.dimension = index;
    return hit;
}

bool DataflowCanvas::isMovable(const HitTestResult& hit) const {
    if (!hit.dimension)
        return false;
    const std::vector<ScopeDimension>& dimensions =
        scene_->getGraph().nodes[hit.item.index].dimensions;
    return dimensions.size() > 1 && !dimensions[*hit.dimension].stepReference.empty();
}

std::size_t DataflowCanvas::findDropIndex(std::size_t node) const {
    const QPointF localPosition = toScene(pointerPosition_) - scene_->getNode(node).box.topLeft();
    // The nearest row, and in it the nearest chip.
    const auto computeDistance = [&](const NodeLayout::DimensionChip& chip) {
        return std::pair(
            std::abs(localPosition.y() - chip.box.center().y()),
            std::max(chip.box.left() - localPosition.x(), localPosition.x() - chip.box.right()));
    };
    const std::vector<NodeLayout::DimensionChip>& chips = scene_->getNode(node).layout.chips;
    return std::ranges::min_element(chips, {}, computeDistance) - chips.begin();
}

void DataflowCanvas::updateHover(const HitTestResult& hit) {
    setCursor(isMovable(hit) ? Qt::OpenHandCursor
              : hit.isToggle ? Qt::PointingHandCursor
                             : Qt::ArrowCursor);
    const GraphItem edge = hit.item.isEdge ? hit.item : GraphItem();
    if (std::exchange(hoveredEdge_, edge) == edge)
        return;
    highlight_.highlightedEdges.clear();
    if (edge.isEdge)
        for (const std::size_t edgeIndex : findMemletPath(scene_->getGraph(), edge.index))
            highlight_.highlightedEdges.insert(edgeIndex);
    update();
}

void DataflowCanvas::contextMenuEvent(QContextMenuEvent* event) {
    if (!scene_)
        return;
    const HitTestResult hit = performHitTest(event->pos());
    emit menuRequested(hit.item, hit.dimension, event->globalPos(),
                       event->reason() == QContextMenuEvent::Keyboard);
}

void DataflowCanvas::mousePressEvent(QMouseEvent* event) {
    pointerPosition_ = event->position();
    if (scene_ && event->button() != Qt::RightButton)
        pressState_ = {event->button() == Qt::LeftButton ? performHitTest(pointerPosition_)
                                                         : HitTestResult(),
                       pointerPosition_};
}

void DataflowCanvas::mouseMoveEvent(QMouseEvent* event) {
    const QPointF position = event->position();
    if (!pressState_) {
        if (scene_)
            updateHover(performHitTest(position));
        return;
    }
    pressState_->isDragging |= (position - pressState_->startPosition).manhattanLength() >=
                               QApplication::startDragDistance();
    if (!pressState_->isDragging)
        return;
    if (!isMovable(pressState_->hit)) {
        pressState_->hit = {};
        panBy(position - pointerPosition_);
    }
    pointerPosition_ = position;
    update();
}

void DataflowCanvas::mouseReleaseEvent(QMouseEvent* /*event*/) {
    const std::optional<PressState> pressState = std::exchange(pressState_, {});
    if (!pressState)
        return;
    update();
    const HitTestResult& hit = pressState->hit;
    if (!pressState->isDragging && hit.isToggle) {
        emit nodeToggled(hit.item.index);
    } else if (!pressState->isDragging) {
        emit itemClicked(hit.item, hit.dimension);
    } else if (hit.dimension) {
        const std::string step = formatReorderStep(scene_->getGraph().nodes[hit.item.index],
                                                   *hit.dimension, findDropIndex(hit.item.index));
        if (!step.empty())
            emit stepRequested(step);
    }
}

void DataflowCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    pressState_.reset();
    // On the toggle triangle, the first click has already toggled the node.
    if (const HitTestResult hit = scene_ ? performHitTest(event->position()) : HitTestResult();
        !hit.item.isEdge && !hit.isToggle && hit.item != GraphItem())
        emit nodeToggled(hit.item.index);
}

void DataflowCanvas::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier))
        zoomBy(std::pow(1.0015, event->angleDelta().y()), event->position());
    else
        panBy(QPointF(event->angleDelta()) / 2);
}

void DataflowCanvas::keyPressEvent(QKeyEvent* event) {
    // Ctrl+F belongs to the search field.
    switch (event->modifiers().testFlag(Qt::ControlModifier) ? Qt::Key_unknown : event->key()) {
    case Qt::Key_F: fitScene(); break;
    case Qt::Key_1: zoomBy(1 / scale_, rect().center()); break;
    case Qt::Key_Escape:
        pressState_.reset();
        update();
        break;
    default: QWidget::keyPressEvent(event);
    }
}

} // namespace lw
