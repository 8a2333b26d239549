// The mouse and the keyboard of IterationCanvas.
#include "views/iterations/iteration_canvas.h"
#include "views/iterations/overlays.h"

#include <QApplication>
#include <QMouseEvent>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lw {

void IterationCanvas::mousePressEvent(QMouseEvent* event) {
    if (pressState_ || (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton))
        return;
    const bool isLeftButton = event->button() == Qt::LeftButton;
    const bool hasShift = event->modifiers().testFlag(Qt::ShiftModifier);
    pressState_ = {event->position(), event->button(),
                   isLeftButton && !hasShift && !getPanels().empty() &&
                       getPanels().front().isThreeDimensional()};
    if (isLeftButton && acceptsGestures() && !revertTimer_.isActive())
        dragState_ = {
            createGesture(getPanels()[currentPanelIndex], targets_, event->position(), hasShift)};
}

void IterationCanvas::mouseMoveEvent(QMouseEvent* event) {
    if (!pressState_) {
        updateHover(event->position(), event->modifiers());
        return;
    }
    const QPointF offset = event->position() - pressState_->position;
    pressState_->isDragging |= offset.manhattanLength() >= QApplication::startDragDistance();
    if (!pressState_->isDragging)
        return;
    if (dragState_.gesture) {
        moveGesture(event->position());
        return;
    }
    constexpr double radiansPerPixel = 0.01;
    Viewpoint viewpoint = style_.viewpoint;
    if (pressState_->rotates) {
        viewpoint.yaw -= offset.x() * radiansPerPixel;
        viewpoint.pitch = std::clamp(viewpoint.pitch + offset.y() * radiansPerPixel, -1.5, 1.5);
    } else {
        viewpoint.pan += offset;
    }
    pressState_->position = event->position();
    setViewpoint(viewpoint);
}

void IterationCanvas::moveGesture(QPointF position) {
    clearHover();
    animation_.stop();
    Gesture& gesture = *dragState_.gesture;
    gesture.moveTo(position);
    const Panel& panel = getPanels()[currentPanelIndex];
    std::vector<QPointF> positions(panel.screenPositions.size());
    for (std::size_t point = 0; point < positions.size(); ++point)
        positions[point] = gesture.getPreviewPosition(point);
    const bool showsWholeGrid = style_.viewpoint.zoom <= 1 && style_.viewpoint.pan.isNull();
    const bool isFirstMove = isAtRest();
    movingPanel_ = panel.withPositions(std::move(positions), showsWholeGrid);
    if (const std::string script = gesture.getScript();
        std::exchange(dragState_.script, script) != script || isFirstMove) {
        showDragOutcome();
        if (!script.empty() && findDragOutcome() == nullptr)
            emit previewRequested(script);
    }
    update();
}

void IterationCanvas::setScriptOutcome(const std::string& script, ScriptOutcome outcome) {
    if (!dragState_.gesture)
        return;
    dragState_.outcomes[script] = std::move(outcome);
    if (script == dragState_.script)
        showDragOutcome();
}

const ScriptOutcome* IterationCanvas::findDragOutcome() const {
    const auto it = dragState_.outcomes.find(dragState_.script);
    return it == dragState_.outcomes.end() ? nullptr : &it->second;
}

/// While an outcome is pending, the arrows keep their colours, so that they do not flicker.
void IterationCanvas::showDragOutcome() {
    const ScriptOutcome* outcome = findDragOutcome();
    const bool hasVerdict = outcome != nullptr && outcome->legality;
    if (hasVerdict) {
        const auto getEndpoints = [](const DependenceArrow& arrow) {
            return std::pair(arrow.source, arrow.target);
        };
        std::vector<DependenceArrow> arrows = scene_.getVisibleArrows(currentPanelIndex);
        for (DependenceArrow& arrow : arrows) {
            arrow.isWitness = false;
            arrow.isViolated = std::ranges::binary_search(outcome->violatedArrows,
                                                          getEndpoints(arrow), {}, getEndpoints);
        }
        std::ranges::stable_sort(arrows, {}, &DependenceArrow::isViolated);
        previewArrows_ = thinArrowsBetweenNests(std::move(arrows), samples_.front(), true);
    } else if (outcome != nullptr || dragState_.script.empty()) {
        previewArrows_.reset();
    }
    emit descriptionChanged(outcome == nullptr || outcome->reason.empty()
                                ? dragState_.gesture->getHint() + " Escape cancels."
                                : toQString(outcome->reason));
    update();
}

void IterationCanvas::endGesture() {
    dragState_ = {};
    pressState_.reset();
    emit descriptionChanged({});
    if (std::optional<std::vector<IterationSample>> samples =
            std::exchange(pendingSamples_, std::nullopt))
        setSamples(std::move(*samples));
}

void IterationCanvas::mouseReleaseEvent(QMouseEvent* event) {
    if (!pressState_ || event->button() != pressState_->button)
        return;
    const bool isClick = !pressState_->isDragging;
    const std::string script = dragState_.script;
    endGesture();
    if (!script.empty()) {
        revertTimer_.start();
        emit stepRequested(script);
    } else if (!isClick) {
        animateToRest();
    } else if (event->button() == Qt::LeftButton) {
        handleClick(event->position(), event->modifiers());
    }
    update();
}

void IterationCanvas::handleClick(QPointF position, Qt::KeyboardModifiers modifiers) {
    const Panel* panel = findPanelAt(position);
    if (panel == nullptr)
        return;
    if (samples_.size() > 1) {
        emit axesSelected(std::vector(panel->sample->window.axes));
        return;
    }
    const std::optional<std::size_t> point = panel->findPointAt(position);
    const bool editsGroup = modifiers.testFlag(Qt::ControlModifier);
    if (!editsGroup)
        targets_.group.clear();
    if (!point)
        return;
    const StatementInstance instance = panel->sample->points[*point];
    if (!editsGroup) {
        emit statementClicked(instance.statement);
        emit iterationClicked(instance);
    } else if (targets_.group.empty()) {
        targets_.group = {selectedStatement_.value_or(instance.statement), instance.statement};
    } else if (targets_.group.erase(instance.statement) == 0) {
        targets_.group.insert(instance.statement);
    }
}

void IterationCanvas::contextMenuEvent(QContextMenuEvent* event) {
    if (getPanels().empty() || pressState_)
        return;
    const Panel* hitPanel = findPanelAt(event->pos());
    const Panel& panel = hitPanel != nullptr ? *hitPanel : getPanels()[currentPanelIndex];
    clearHover();
    emit menuRequested(event->globalPos(), panel.sample - samples_.data(),
                       findNearestPoint(panel, event->pos()));
}

void IterationCanvas::updateHover(QPointF position, Qt::KeyboardModifiers modifiers) {
    const std::unique_ptr<Gesture> gesture =
        acceptsGestures() ? createGesture(getPanels()[currentPanelIndex], targets_, position,
                                          modifiers.testFlag(Qt::ShiftModifier))
                          : nullptr;
    QStringList handleInfo;
    if (gesture && !gesture->getHandleName().isEmpty())
        handleInfo = {gesture->getHandleName(), gesture->getHint()};
    std::optional<HoveredPoint> hoveredPoint;
    if (const Panel* panel = findPanelAt(position); panel != nullptr && handleInfo.isEmpty())
        if (const std::optional<std::size_t> point = panel->findPointAt(position))
            hoveredPoint = {static_cast<std::size_t>(panel - getPanels().data()), *point};
    setCursor(gesture ? gesture->getCursorShape() : Qt::ArrowCursor);
    if (gesture)
        emit descriptionChanged(gesture->getHint());
    else if (!getPanels().empty())
        emit descriptionChanged(getPanels().front().isThreeDimensional()
                                    ? "Drag to rotate, Shift+drag to pan, Ctrl+wheel to zoom, F to "
                                      "fit, 1 to reset."
                                    : "Drag to pan, Ctrl+wheel to zoom, F to fit.");
    hoverPosition_ = position;
    if (!std::exchange(handleInfo_, handleInfo).isEmpty() || !handleInfo.isEmpty())
        update();
    if (std::exchange(hoveredPoint_, hoveredPoint) == hoveredPoint)
        return;
    instanceInfo_.clear();
    if (hoveredPoint)
        emit hovered(
            getPanels()[hoveredPoint->panelIndex].sample->points[hoveredPoint->pointIndex]);
    update();
}

void IterationCanvas::clearHover() {
    hoverPosition_.reset();
    hoveredPoint_.reset();
    handleInfo_.clear();
    update();
}

void IterationCanvas::leaveEvent(QEvent* /*event*/) {
    clearHover();
    emit descriptionChanged({});
}

void IterationCanvas::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoomBy(std::pow(1.0015, event->angleDelta().y()), event->position());
        return;
    }
    Viewpoint viewpoint = style_.viewpoint;
    viewpoint.pan += QPointF(event->angleDelta()) / 2;
    setViewpoint(viewpoint);
}

void IterationCanvas::keyPressEvent(QKeyEvent* event) {
    constexpr double zoomStep = 1.25;
    constexpr QPointF outsidePanels(-1, -1); // Zooms around the centre of each panel.
    switch (event->key()) {
    case Qt::Key_F: fitView(); break;
    case Qt::Key_1: resetView(); break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoomBy(zoomStep, outsidePanels); break;
    case Qt::Key_Minus: zoomBy(1 / zoomStep, outsidePanels); break;
    case Qt::Key_Left: emit playbackStepped(-1); break;
    case Qt::Key_Right: emit playbackStepped(1); break;
    case Qt::Key_Escape:
        if (dragState_.gesture) {
            endGesture();
            animateToRest();
        } else if (!targets_.group.empty()) {
            targets_.group.clear();
            update();
        } else {
            event->ignore();
        }
        break;
    default: QWidget::keyPressEvent(event);
    }
}

} // namespace lw
