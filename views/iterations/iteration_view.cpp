#include "views/iterations/iteration_view.h"

#include "views/common/icons.h"
#include "views/common/widgets.h"
#include "views/iterations/iteration_menu.h"
#include "views/iterations/playback_bar.h"
#include "views/iterations/window_controls.h"

#include <QActionGroup>
#include <QComboBox>
#include <QEvent>
#include <QSpinBox>
#include <QToolBar>
#include <QToolButton>
#include <QVBoxLayout>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

enum ProjectionMode : std::uint8_t { Projection2D, Projection3D, AllPairs };

QComboBox* createComboBox(const QString& name, const QStringList& items) {
    auto* comboBox = new QComboBox;
    comboBox->setObjectName(name);
    comboBox->setToolTip(name);
    comboBox->setAccessibleName(name);
    comboBox->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    comboBox->addItems(items);
    return comboBox;
}

template <class Value>
void toggleMembership(std::set<Value>& hiddenValues, Value value) {
    if (hiddenValues.erase(value) == 0)
        hiddenValues.insert(value);
}

} // namespace

IterationView::IterationView(QWidget* parent)
    : QWidget(parent), canvas_(new IterationCanvas), toolBar_(new QToolBar),
      windowControls_(new WindowControls), playbackBar_(new PlaybackBar),
      projectionComboBox_(createComboBox("Projection", {"2D", "3D", "Pairs"})),
      extentSpinBox_(new QSpinBox), arrowMenu_(new QMenu("Arrows", this)) {
    addWindowWidgets();
    addStyleMenus();
    addViewActions();
    connectContextMenu();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(toolBar_);
    layout->addWidget(windowControls_);
    layout->addWidget(canvas_, 1);
    layout->addLayout(createPlaybackRow());
    setFocusProxy(canvas_);
    updateControlSizes();

    connect(windowControls_, &WindowControls::originChanged, this,
            [this](const std::string& iterator, long value) {
                editActiveRequest([&](SampleRequest& request) {
                    request.startValues[iterator] = value;
                    request.witness.reset();
                });
            });
    connect(windowControls_, &WindowControls::parameterChanged, this,
            [this](const std::string& parameter, long value) {
                editActiveRequest(
                    [&](SampleRequest& request) { request.parameters[parameter] = value; });
            });
    connect(canvas_, &IterationCanvas::axesSelected, this,
            [this](const std::vector<std::string>& axes) {
                chooseAxes(axes);
                projectionComboBox_->setCurrentIndex(Projection2D);
            });
    connect(canvas_, &IterationCanvas::playbackStepped, playbackBar_, &PlaybackBar::stepBy);
    connect(playbackBar_, &PlaybackBar::playheadMoved, canvas_, &IterationCanvas::setPlayhead);
}

void IterationView::addWindowWidgets() {
    toolBar_->addWidget(projectionComboBox_);
    connect(projectionComboBox_, &QComboBox::currentIndexChanged, this, [this](int mode) {
        editAllRequests([&](SampleRequest& request) {
            request.axisCount = mode == Projection3D ? 3 : 2;
            request.extent.reset();
        });
    });
    for (std::size_t axis = 0; const char* name : {"Axis across", "Axis down", "Axis in depth"}) {
        axisComboBoxes_[axis] = createComboBox(name, {});
        connect(axisComboBoxes_[axis], &QComboBox::activated, this,
                [this, axis] { onAxisSelected(axis); });
        axisActions_[axis] = toolBar_->addWidget(axisComboBoxes_[axis]);
        axisActions_[axis++]->setVisible(false);
    }
    extentSpinBox_->setObjectName("extent");
    extentSpinBox_->setToolTip("How many iterations to draw along each axis");
    extentSpinBox_->setRange(2, 99);
    extentSpinBox_->setValue(static_cast<int>(userRequest_.getExtent()));
    extentSpinBox_->setKeyboardTracking(false);
    toolBar_->addWidget(extentSpinBox_);
    connect(extentSpinBox_, &QSpinBox::valueChanged, this, [this](int extent) {
        editAllRequests([&](SampleRequest& request) { request.extent = extent; });
    });
    controlsAction_ = toolBar_->addAction(getIcon("sliders"), "Show Sample Sliders");
    controlsAction_->setCheckable(true);
    controlsAction_->setChecked(true);
    connect(controlsAction_, &QAction::toggled, windowControls_, &QWidget::setVisible);
    connect(controlsAction_, &QAction::triggered, this, [this] { hasToggledControls_ = true; });
}

void IterationView::addStyleMenus() {
    auto* colorMenu = new QMenu("Colours", this);
    colorMenu->setIcon(getIcon("palette"));
    auto* colorGroup = new QActionGroup(colorMenu);
    for (int mode = 0; const char* name : {"Statement", "Time", "Tile", "Thread"}) {
        QAction* action =
            colorMenu->addAction(QString("Colour by %1").arg(name), this, [this, mode] {
                updateStyle(
                    [&](IterationStyle& style) { style.colorMode = static_cast<ColorMode>(mode); });
            });
        action->setCheckable(true);
        action->setChecked(mode++ == 0);
        colorGroup->addAction(action);
    }
    arrowMenu_->setObjectName("arrows");
    arrowMenu_->setIcon(getIcon("funnel"));
    arrowMenu_->menuAction()->setToolTip("Which dependences to draw");
    connect(arrowMenu_, &QMenu::aboutToShow, this, &IterationView::fillArrowMenu);
    toolBar_->addSeparator();
    for (const QMenu* menu : {colorMenu, arrowMenu_}) {
        toolBar_->addAction(menu->menuAction());
        static_cast<QToolButton*>(toolBar_->widgetForAction(menu->menuAction()))
            ->setPopupMode(QToolButton::InstantPopup);
    }
}

void IterationView::addViewActions() {
    QAction* scaleAction = toolBar_->addAction(getIcon("grid"), "Scale Tiles and Vectors to Fit");
    scaleAction->setCheckable(true);
    scaleAction->setChecked(userRequest_.scalesSizes);
    connect(scaleAction, &QAction::toggled, this, [this](bool isChecked) {
        editAllRequests([&](SampleRequest& request) { request.scalesSizes = isChecked; });
    });
    toolBar_->addSeparator();
    QAction* fitAction = toolBar_->addAction(getIcon("arrows-fullscreen"), "Fit to Pane\tF",
                                             canvas_, &IterationCanvas::fitView);
    fitAction->setToolTip("Fit to Pane (F)");
    QAction* resetAction = toolBar_->addAction(getIcon("arrow-counterclockwise"), "Reset View\t1",
                                               canvas_, &IterationCanvas::resetView);
    resetAction->setToolTip("Reset the zoom and the 3D angles (1)");
    contextMenu_ = new IterationMenu({fitAction, resetAction, scaleAction}, this);
}

QLayout* IterationView::createPlaybackRow() {
    QToolButton* exportButton =
        createIconButton(getIcon("film"), "Animation", "Export the playback as an animated GIF");
    connect(exportButton, &QToolButton::clicked, this, &IterationView::requestAnimationExport);
    auto* rowLayout = new QHBoxLayout;
    rowLayout->setContentsMargins(4, 1, 4, 1);
    rowLayout->addWidget(playbackBar_, 1);
    rowLayout->addWidget(exportButton);
    return rowLayout;
}

void IterationView::connectContextMenu() {
    const auto createDiagram = [this](DiagramSides sides) {
        return createIterationDiagram(canvas_->getSamples(), canvas_->getIterationStyle(), sides);
    };
    connect(canvas_, &IterationCanvas::menuRequested, this,
            [this](QPoint position, std::size_t sampleIndex, std::optional<std::size_t> point) {
                const IterationSample& sample = canvas_->getSamples()[sampleIndex];
                const std::vector<std::string> scripts =
                    point
                        ? listAxisSteps(
                              sample, sample.currentLayout.pointLayouts[*point].scheduledStatement)
                        : std::vector<std::string>();
                contextMenu_->setSteps(scripts);
                contextMenu_->popup(position);
                emit stepChecksRequested(sample.variant, scripts);
            });
    connect(contextMenu_, &IterationMenu::stepRequested, canvas_, &IterationCanvas::stepRequested);
    connect(contextMenu_, &IterationMenu::copyRequested, this,
            [createDiagram](DiagramSides sides) { copyDiagram(createDiagram(sides)); });
    connect(contextMenu_, &IterationMenu::exportRequested, this,
            [this, createDiagram](DiagramSides sides) {
                constexpr std::array names{"Iterations", "Original Iterations",
                                           "Current Iterations"};
                emit diagramExportRequested(names[static_cast<std::size_t>(sides)],
                                            createDiagram(sides));
            });
    connect(contextMenu_, &IterationMenu::animationExportRequested, this,
            &IterationView::requestAnimationExport);
}

void IterationView::requestAnimationExport() {
    if (!canvas_->getSamples().empty())
        emit animationExportRequested(createIterationAnimation(
            canvas_->getSamples(), canvas_->getIterationStyle(), playbackBar_->getSpeed()));
}

void IterationView::resizeEvent(QResizeEvent* /*event*/) {
    updateControlSizes();
}

void IterationView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::FontChange)
        updateControlSizes();
}

void IterationView::updateControlSizes() {
    constexpr int minLineCountForSliders = 17;
    const int lineHeight = fontMetrics().height();
    toolBar_->setIconSize({lineHeight, lineHeight});
    for (QToolButton* button : findChildren<QToolButton*>())
        button->setIconSize({lineHeight, lineHeight});
    if (!hasToggledControls_)
        controlsAction_->setChecked(height() >= minLineCountForSliders * lineHeight);
}

bool IterationView::showsAllPairs() const {
    return projectionComboBox_->currentIndex() == AllPairs;
}

const SampleRequest& IterationView::getRequest() const {
    return dependenceRequest_  ? *dependenceRequest_
           : violationRequest_ ? *violationRequest_
                               : userRequest_;
}

void IterationView::editAllRequests(const RequestEdit& edit) {
    edit(userRequest_);
    if (violationRequest_)
        edit(*violationRequest_);
    if (dependenceRequest_)
        edit(*dependenceRequest_);
    emit requestChanged();
}

void IterationView::editActiveRequest(const RequestEdit& edit) {
    edit(dependenceRequest_  ? *dependenceRequest_
         : violationRequest_ ? *violationRequest_
                             : userRequest_);
    emit requestChanged();
}

SampleRequest IterationView::deriveRequest() const {
    SampleRequest request = userRequest_;
    request.startValues.clear();
    request.preferredAxes = shownAxes_;
    return request;
}

void IterationView::resetRequest() {
    userRequest_ = {.axisCount = userRequest_.axisCount,
                    .extent = userRequest_.extent,
                    .scalesSizes = userRequest_.scalesSizes};
    violationRequest_.reset();
    dependenceRequest_.reset();
    selectedDependences_.clear();
    shownAxes_.clear();
    contextMenu_->hide();
    canvas_->setSelectedStatement(std::nullopt);
    canvas_->showMessage("Finding the iterations and their arrows…");
    updateStyle([](IterationStyle& style) { style.hiddenArrays.clear(); });
}

void IterationView::setSamples(std::vector<IterationSample> samples) {
    const IterationSample& sample = samples.front();
    const Kernel& kernel = *sample.variant.kernel;
    shownAxes_ = sample.window.axes;
    for (std::size_t axis = 0; axis < axisComboBoxes_.size(); ++axis) {
        const bool hasAxis = axis < sample.window.axes.size() && !showsAllPairs();
        axisActions_[axis]->setVisible(hasAxis);
        axisComboBoxes_[axis]->clear();
        if (!hasAxis)
            continue;
        for (const std::string& name : kernel.statements[sample.window.focusStatement].iterators)
            axisComboBoxes_[axis]->addItem(std::array{"→ ", "↓ ", "↗ "}[axis] + toQString(name),
                                           toQString(name));
        axisComboBoxes_[axis]->setCurrentIndex(
            axisComboBoxes_[axis]->findData(toQString(sample.window.axes[axis])));
    }
    if (!userRequest_.extent && extentSpinBox_->value() != sample.window.extent) {
        const QSignalBlocker blocker(extentSpinBox_);
        extentSpinBox_->setValue(static_cast<int>(sample.window.extent));
    }
    windowControls_->setWindow(kernel, sample.window);
    playbackBar_->setPointCount(countPlaybackPoints(samples));
    canvas_->setSamples(std::move(samples));
}

void IterationView::setSelection(const Selection& selection) {
    if (std::exchange(selectedDependences_, selection.dependences) != selection.dependences) {
        dependenceRequest_.reset();
        if (!selection.dependences.empty()) {
            SampleRequest request = deriveRequest();
            request.axes.clear();
            request.dependences = selection.dependences;
            dependenceRequest_ = std::move(request);
        }
        emit requestChanged();
    }
    canvas_->setSelectedStatement(selection.statement);
    if (selection.statement && (selection.statement != userRequest_.focusStatement ||
                                selection.statement != getRequest().focusStatement))
        editAllRequests(
            [&](SampleRequest& request) { request.focusStatement = selection.statement; });
}

void IterationView::showViolation(const Kernel& kernel,
                                  const std::optional<ViolatedDependence>& violation) {
    violationRequest_.reset();
    if (violation) {
        violationRequest_ = focusOnViolation(deriveRequest(), kernel, *violation);
        dependenceRequest_.reset();
        selectedDependences_.clear();
        if (canvas_->getIterationStyle().viewpoint.zoom > 1)
            canvas_->fitView();
    }
    emit requestChanged();
}

void IterationView::chooseAxes(const std::vector<std::string>& axes) {
    shownAxes_ = axes;
    editAllRequests([&](SampleRequest& request) {
        request.axes = axes;
        request.startValues.clear();
        request.witness.reset();
    });
}

void IterationView::onAxisSelected(std::size_t axis) {
    if (axis >= shownAxes_.size())
        return;
    std::vector<std::string> axes = shownAxes_;
    const std::string name = axisComboBoxes_[axis]->currentData().toString().toStdString();
    std::ranges::replace(axes, name, std::string(axes[axis]));
    axes[axis] = name;
    chooseAxes(axes);
}

void IterationView::updateStyle(const std::function<void(IterationStyle&)>& applyChange) {
    IterationStyle style = canvas_->getIterationStyle();
    applyChange(style);
    canvas_->setIterationStyle(style);
}

void IterationView::fillArrowMenu() {
    arrowMenu_->clear();
    const auto addToggleAction = [&](const QString& text, bool isHidden, const auto& applyChange) {
        QAction* action = arrowMenu_->addAction(escapeMnemonics(text), this,
                                                [this, applyChange] { updateStyle(applyChange); });
        action->setCheckable(true);
        action->setChecked(!isHidden);
    };
    const IterationStyle& currentStyle = canvas_->getIterationStyle();
    for (const DependenceKind kind :
         {DependenceKind::Flow, DependenceKind::Anti, DependenceKind::Output})
        addToggleAction(
            toQString(toString(kind)), currentStyle.hiddenKinds.contains(kind),
            [kind](IterationStyle& style) { toggleMembership(style.hiddenKinds, kind); });
    if (canvas_->getSamples().empty())
        return;
    arrowMenu_->addSeparator();
    const Kernel& kernel = *canvas_->getSamples().front().variant.kernel;
    for (std::size_t array = 0; array < kernel.arrays.size(); ++array)
        if (isWritten(kernel, array))
            addToggleAction(
                toQString(kernel.arrays[array].label), currentStyle.hiddenArrays.contains(array),
                [array](IterationStyle& style) { toggleMembership(style.hiddenArrays, array); });
}

} // namespace lw
