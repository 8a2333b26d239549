#include "views/iterations/iteration_canvas.h"

#include "views/common/drawing.h"
#include "views/iterations/axis_painter.h"
#include "views/iterations/overlays.h"
#include "views/iterations/panel_painter.h"

#include <QEvent>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace lw {

IterationCanvas::IterationCanvas(QWidget* parent)
    : QWidget(parent), theme_(palette()), scene_(samples_, style_, theme_) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setAccessibleName("Iterations");
    animation_.setStartValue(0.0);
    animation_.setEndValue(1.0);
    animation_.setDuration(380);
    animation_.setEasingCurve(QEasingCurve::InOutCubic);
    connect(&animation_, &QVariantAnimation::valueChanged, this, [this](const QVariant& value) {
        for (std::size_t point = 0; movingPanel_ && point < animationStartPositions_.size();
             ++point)
            movingPanel_->screenPositions[point] =
                animationStartPositions_[point] +
                (getPanels()[currentPanelIndex].screenPositions[point] -
                 animationStartPositions_[point]) *
                    value.toDouble();
        update();
    });
    connect(&animation_, &QVariantAnimation::finished, this, [this] { movingPanel_.reset(); });
    revertTimer_.setSingleShot(true);
    revertTimer_.setInterval(900);
    connect(&revertTimer_, &QTimer::timeout, this, &IterationCanvas::animateToRest);
    cameraTimer_.setSingleShot(true);
    cameraTimer_.setInterval(150);
    connect(&cameraTimer_, &QTimer::timeout, this, [this] {
        backgroundCache_ = {};
        update();
    });
}

void IterationCanvas::setSamples(std::vector<IterationSample> samples) {
    const bool hasSamePoints = samples.size() == 1 && samples_.size() == 1 &&
                               samples.front().points == samples_.front().points;
    if (dragState_.gesture && hasSamePoints &&
        samples.front().variant.kernel == samples_.front().variant.kernel &&
        samples.front().variant.schedule == samples_.front().variant.schedule) {
        pendingSamples_ = std::move(samples);
        return;
    }
    pendingSamples_.reset();
    std::vector<QPointF> previousPositions;
    if (hasSamePoints)
        previousPositions =
            (movingPanel_ ? *movingPanel_ : getPanels()[currentPanelIndex]).screenPositions;
    if (samples.empty() || samples.size() != samples_.size() ||
        samples.front().window.axes != samples_.front().window.axes)
        style_.viewpoint = {style_.viewpoint.yaw, style_.viewpoint.pitch};
    if (samples.empty())
        targets_.group.clear();
    samples_ = std::move(samples);
    clearHover();
    rebuildScene();
    if (hasSamePoints && previousPositions != getPanels()[currentPanelIndex].screenPositions)
        animateFrom(std::move(previousPositions));
}

void IterationCanvas::showMessage(const QString& text) {
    message_ = text;
    setSamples({});
}

void IterationCanvas::setIterationStyle(const IterationStyle& style) {
    style_ = style;
    rebuildScene();
}

void IterationCanvas::setPlayhead(std::optional<std::size_t> rank) {
    playhead_ = rank;
    update();
}

void IterationCanvas::setInstanceInfo(const StatementInstance& instance,
                                      const std::vector<std::string>& lines) {
    if (!hoveredPoint_ ||
        getPanels()[hoveredPoint_->panelIndex].sample->points[hoveredPoint_->pointIndex] !=
            instance)
        return;
    instanceInfo_.clear();
    std::ranges::transform(lines, std::back_inserter(instanceInfo_), toQString);
    update();
}

void IterationCanvas::setSelectedStatement(std::optional<std::size_t> statement) {
    selectedStatement_ = statement;
    updateGestureTargets();
}

void IterationCanvas::zoomBy(double factor, QPointF center) {
    constexpr double minZoom = 0.25;
    constexpr double maxZoom = 32;
    if (getPanels().empty())
        return;
    const Panel* panel = findPanelAt(center);
    const QPointF offset =
        panel != nullptr ? center - panel->getViewportRect().center() : QPointF();
    Viewpoint viewpoint = style_.viewpoint;
    viewpoint.zoom = std::clamp(viewpoint.zoom * factor, minZoom, maxZoom);
    viewpoint.pan = offset - (offset - viewpoint.pan) * viewpoint.zoom / style_.viewpoint.zoom;
    setViewpoint(viewpoint);
}

void IterationCanvas::fitView() {
    setViewpoint({style_.viewpoint.yaw, style_.viewpoint.pitch});
}

void IterationCanvas::resetView() {
    setViewpoint({});
}

void IterationCanvas::setViewpoint(Viewpoint viewpoint) {
    if (dragState_.gesture || getPanels().empty())
        return;
    // The largest grid cannot be panned out of view.
    QSizeF maxPan(0, 0);
    for (const Panel& panel : getPanels())
        maxPan = maxPan.expandedTo(panel.gridSize * panel.gridSpacing * viewpoint.zoom /
                                   style_.viewpoint.zoom / 2);
    viewpoint.pan = {std::clamp(viewpoint.pan.x(), -maxPan.width(), maxPan.width()),
                     std::clamp(viewpoint.pan.y(), -maxPan.height(), maxPan.height())};
    style_.viewpoint = viewpoint;
    clearHover();
    cameraTimer_.start();
    layOutPanels();
}

bool IterationCanvas::acceptsGestures() const {
    return getPanels().size() == 2 && !getPanels().front().isThreeDimensional();
}

const Panel* IterationCanvas::findPanelAt(QPointF position) const {
    const auto panel = std::ranges::find_if(
        getPanels(), [&](const Panel& candidate) { return candidate.bounds.contains(position); });
    return panel == getPanels().end() ? nullptr : &*panel;
}

void IterationCanvas::rebuildScene() {
    scene_ = IterationScene(samples_, style_, theme_);
    layOutPanels();
}

void IterationCanvas::layOutPanels() {
    dragState_ = {};
    animation_.stop();
    revertTimer_.stop();
    movingPanel_.reset();
    previewArrows_.reset();
    const double legendLineHeight = getLineHeight(makeSmaller(theme_.font));
    const double legendLineCount = std::max(1.0, std::floor(height() / 5.0 / legendLineHeight));
    scene_.layOut(rect(), style_.viewpoint, std::numeric_limits<double>::infinity(),
                  legendLineCount * legendLineHeight + 6);
    backgroundCache_ = {};
    updateGestureTargets();
}

void IterationCanvas::updateGestureTargets() {
    if (acceptsGestures()) {
        const IterationSample& sample = samples_.front();
        targets_.statement =
            selectedStatement_ && std::ranges::binary_search(sample.points, *selectedStatement_, {},
                                                             &StatementInstance::statement)
                ? *selectedStatement_
                : sample.window.focusStatement;
        targets_.handles = computeDragHandles(getPanels()[currentPanelIndex], targets_.statement);
    }
    update();
}

void IterationCanvas::animateFrom(std::vector<QPointF> screenPositions) {
    animationStartPositions_ = screenPositions;
    movingPanel_ = getPanels()[currentPanelIndex].withPositions(std::move(screenPositions), false);
    animation_.start();
}

void IterationCanvas::animateToRest() {
    previewArrows_.reset();
    if (movingPanel_)
        animateFrom(movingPanel_->screenPositions);
    update();
}

const std::vector<DependenceArrow>& IterationCanvas::getMovingArrows() const {
    return previewArrows_ ? *previewArrows_ : scene_.getDrawnArrows(currentPanelIndex);
}

void IterationCanvas::renderBackground() {
    backgroundCache_ = QPixmap(size() * devicePixelRatioF());
    backgroundCache_.setDevicePixelRatio(devicePixelRatioF());
    backgroundCache_.fill(theme_.background);
    isBackgroundForMotion_ = !isAtRest();
    QPainter painter(&backgroundCache_);
    painter.setRenderHint(QPainter::Antialiasing);
    // The first frame of a drag must not take longer than the others.
    const bool isDense = !samples_.empty() && samples_.front().points.size() > 1000;
    scene_.paintBackground(painter, cameraTimer_.isActive() || (isDense && !isAtRest()),
                           isAtRest() ? std::nullopt : std::optional(currentPanelIndex));
    if (samples_.empty()) {
        painter.setFont(theme_.font);
        painter.setPen(theme_.mutedText);
        painter.drawText(rect().adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         message_);
    }
}

void IterationCanvas::paintEvent(QPaintEvent* /*event*/) {
    if (backgroundCache_.isNull() || isBackgroundForMotion_ == isAtRest())
        renderBackground();
    QPainter painter(this);
    painter.drawPixmap(0, 0, backgroundCache_);
    painter.setRenderHint(QPainter::Antialiasing);
    if (movingPanel_) {
        scene_.paintForeground(painter, playhead_, currentPanelIndex);
        paintMovingPanel(painter, *movingPanel_);
        return;
    }
    scene_.paintForeground(painter, playhead_);
    if (acceptsGestures())
        paintHandles(painter, theme_, getPanels()[currentPanelIndex], targets_, hoverPosition_);
    if (hoverPosition_ && !handleInfo_.isEmpty())
        paintInfoCard(painter, theme_, handleInfo_, makeSmaller(theme_.font), *hoverPosition_,
                      rect());
    else if (hoveredPoint_)
        paintHoveredPoint(painter, *hoveredPoint_);
}

void IterationCanvas::paintMovingPanel(QPainter& painter, const Panel& panel) const {
    paintPanelAxes(painter, theme_, panel);
    if (dragState_.script.empty())
        paintPanelTitle(painter, theme_, panel, playhead_);
    {
        // An animation may start where the panel was before the panels were rearranged.
        const PanelPainter panelPainter(painter, theme_, panel,
                                        dragState_.gesture || style_.viewpoint.zoom > 1);
        panelPainter.paintArrows(getMovingArrows(), true);
        panelPainter.paintPoints(style_.colorMode, playhead_);
        panelPainter.paintWitness(getMovingArrows());
    }
    if (!dragState_.gesture)
        return;
    const ScriptOutcome* outcome = findDragOutcome();
    if (outcome == nullptr)
        paintGesture(painter, theme_, *dragState_.gesture, panel, "checking…", theme_.mutedText);
    else
        paintGesture(painter, theme_, *dragState_.gesture, panel,
                     outcome->legality ? formatLegalityMark(*outcome->legality) : "does not apply",
                     theme_.getLegalityColor(outcome->legality.value_or(Legality::Unknown)));
}

void IterationCanvas::paintHoveredPoint(QPainter& painter, const HoveredPoint& point) const {
    for (std::size_t index = 0; index < getPanels().size(); ++index) {
        const Panel& panel = getPanels()[index];
        if (panel.sample != getPanels()[point.panelIndex].sample)
            continue;
        const PanelPainter panelPainter(painter, theme_, panel);
        for (const DependenceArrow& arrow : scene_.getVisibleArrows(index))
            if (arrow.source == point.pointIndex || arrow.target == point.pointIndex)
                panelPainter.paintArrow(
                    arrow,
                    arrow.isViolated && panel.isCurrent() ? theme_.illegalColor : theme_.text, 2);
        panelPainter.paintRing(point.pointIndex, theme_.text);
    }
    if (!instanceInfo_.isEmpty())
        paintInfoCard(painter, theme_, instanceInfo_, makeSmaller(theme_.codeFont),
                      getPanels()[point.panelIndex].screenPositions[point.pointIndex], rect());
}

void IterationCanvas::resizeEvent(QResizeEvent* /*event*/) {
    if (!dragState_.gesture) {
        layOutPanels();
        return;
    }
    // An incoming result may resize the panes, which must not move the diagram during a drag.
    pendingSamples_ = pendingSamples_.value_or(samples_);
    backgroundCache_ = {};
}

void IterationCanvas::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) {
        theme_ = Theme(palette());
        rebuildScene();
    }
}

} // namespace lw
