#include "views/memory/memory_view.h"

#include "views/common/banner.h"
#include "views/common/icons.h"
#include "views/common/widgets.h"
#include "views/iterations/playback_bar.h"
#include "views/memory/array_grids.h"
#include "views/memory/chart_pane.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QEvent>
#include <QScrollArea>
#include <QSpinBox>
#include <QTabWidget>
#include <QTimer>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

QWidget* createChartPage(QBoxLayout* toolRow, ChartPane* chart) {
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    toolRow->setContentsMargins(8, 3, 8, 3);
    toolRow->setSpacing(5);
    layout->addLayout(toolRow);
    layout->addWidget(chart, 1);
    return page;
}

void describeControl(QWidget& control, const QString& title, const QString& helpText) {
    control.setObjectName(title);
    control.setAccessibleName(title);
    control.setToolTip(helpText);
}

} // namespace

MemoryView::MemoryView(QWidget* parent)
    : QWidget(parent), bottleneckBanner_(new Banner(false)),
      bannerArea_(wrapInScrollArea(bottleneckBanner_)), tabWidget_(new QTabWidget),
      gridsPane_(new ChartPane("array grids")), loopsPane_(new ChartPane("working sets")),
      reusePane_(new ChartPane("reuse")), rooflinePane_(new ChartPane("roofline")),
      highlightComboBox_(new QComboBox), extentSpinBox_(new QSpinBox),
      playbackBar_(new PlaybackBar), toolRow_(new QHBoxLayout) {
    bottleneckBanner_->setObjectName("bottleneck");
    tabWidget_->setDocumentMode(true);
    tabWidget_->setTabPosition(QTabWidget::South);
    tabWidget_->addTab(makeArraysPage(), getIcon("grid-3x3"), "Arrays");
    tabWidget_->addTab(loopsPane_, getIcon("bar-chart-steps"), "Loops");
    tabWidget_->addTab(reusePane_, getIcon("bar-chart"), "Misses");
    tabWidget_->addTab(rooflinePane_, getIcon("graph-up"), "Roofline");
    bannerArea_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    bannerArea_->setMaximumHeight(0);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(bannerArea_);
    layout->addWidget(tabWidget_, 1);
    // The tool row must not take space from the other docks.
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    for (const ChartPane* pane : {loopsPane_, reusePane_})
        connect(pane, &ChartPane::selected, this, &MemoryView::selected);
}

QWidget* MemoryView::makeArraysPage() {
    describeControl(*highlightComboBox_, "Footprint",
                    "The loop whose footprint is highlighted. It follows the selection.");
    highlightComboBox_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    describeControl(*extentSpinBox_, "Iterations per loop",
                    "How many values of each iterator to draw, at most");
    extentSpinBox_->setRange(2, 128);
    extentSpinBox_->setValue(defaultTraceExtent);
    extentSpinBox_->setKeyboardTracking(false);
    playbackBar_->enableSingleStepping();
    connect(highlightComboBox_, &QComboBox::activated, this,
            [this](int index) { emit selected(Selection(highlightSelections_[index])); });
    connect(extentSpinBox_, &QSpinBox::valueChanged, this, [this](int extent) {
        request_.extent = extent;
        emit requestChanged();
    });
    connect(playbackBar_, &PlaybackBar::playheadMoved, this,
            [this](std::optional<std::size_t> rank) {
                scene_.playhead = rank;
                showGrids();
            });
    connect(gridsPane_, &ChartPane::hovered, this, &MemoryView::onGridHovered);
    connect(gridsPane_, &ChartPane::clicked, this, &MemoryView::onGridClicked);
    auto* sampleControls = new QHBoxLayout;
    sampleControls->addWidget(highlightComboBox_, 1);
    sampleControls->addWidget(extentSpinBox_);
    toolRow_->addLayout(sampleControls);
    toolRow_->addWidget(playbackBar_, 1);
    return createChartPage(toolRow_, gridsPane_);
}

void MemoryView::resizeEvent(QResizeEvent* /*event*/) {
    // In a narrow pane, the playback bar has a row of its own.
    const int rowWidth = highlightComboBox_->sizeHint().width() +
                         extentSpinBox_->sizeHint().width() +
                         playbackBar_->minimumSizeHint().width() + 26;
    toolRow_->setDirection(width() < rowWidth ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
    updateBannerHeight();
}

void MemoryView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::FontChange) // The banner's own font changes after this event.
        QTimer::singleShot(0, this, &MemoryView::updateBannerHeight);
}

/// In a small pane, the banner scrolls instead of displacing the chart.
void MemoryView::updateBannerHeight() {
    bottleneckBanner_->layout()->invalidate();
    // Without a bottleneck, it does not shrink; otherwise the tabs would jump with each step.
    const int requiredHeight = std::max(bottleneckBanner_->heightForWidth(width()),
                                        scene_.bottleneck ? 0 : bannerArea_->maximumHeight());
    bannerArea_->setFixedHeight(std::min(requiredHeight, height() * 2 / 5));
}

void MemoryView::resetRequest() {
    request_ = {.extent = request_.extent};
    pendingSeek_.reset();
    scene_.selection = {};
}

void MemoryView::clearTrace(const QString& message) {
    scene_.trace.reset();
    highlightComboBox_->setEnabled(false);
    gridsPane_->showMessage(message);
}

void MemoryView::clearReport(const QString& message) {
    scene_.report.reset();
    scene_.originalReport.reset();
    loopsPane_->showMessage(message);
    reusePane_->showMessage(message);
}

void MemoryView::clearBottleneck(const QString& message) {
    scene_.bottleneck.reset();
    bottleneckBanner_->showMessage(message, Banner::Severity::Info);
    updateBannerHeight();
}

void MemoryView::clearRoofline(const QString& message) {
    scene_.roofline = {};
    rooflinePane_->showMessage(message);
}

void MemoryView::setTrace(std::shared_ptr<const AccessTrace> trace) {
    scene_.trace = std::move(trace);
    playbackBar_->setPointCount(scene_.trace->currentEntries.size());
    if (const std::optional<StatementInstance> pendingSeek =
            std::exchange(pendingSeek_, std::nullopt))
        seekToInstance(*pendingSeek);
    fillHighlightComboBox();
    showGrids();
}

void MemoryView::setReports(SharedReport report, SharedReport originalReport) {
    if (report == scene_.report && originalReport == scene_.originalReport)
        return;
    scene_.report = std::move(report);
    scene_.originalReport = std::move(originalReport);
    showGrids();
    showReports();
}

void MemoryView::setBottleneck(const Bottleneck& bottleneck) {
    using Status = SuggestionTiming::Status;
    scene_.bottleneck = bottleneck;
    const Status status = bottleneck.timing.status;
    const bool isUndecided = !bottleneck.suggestedStep.empty() &&
                             (status == Status::Pending || status == Status::Untimed);
    std::vector<Banner::Button> buttons;
    if (status == Status::Faster)
        buttons.emplace_back(toQString("Apply: " + bottleneck.timing.detail + " faster"),
                             [this, step = bottleneck.suggestedStep] { emit stepRequested(step); });
    else if (bottleneck.kind != Bottleneck::Kind::None && !isUndecided)
        buttons.emplace_back("Let Optimize search", [this] { emit searchRequested(); });
    bottleneckBanner_->showMessage(
        toQString(bottleneck.description + '\n' + describeSuggestion(bottleneck)).trimmed(),
        status == Status::Faster ? Banner::Severity::Success : Banner::Severity::Info, buttons);
    // A new button is part of the layout only once it has been shown.
    QTimer::singleShot(0, this, &MemoryView::updateBannerHeight);
}

void MemoryView::setRoofline(Roofline roofline) {
    scene_.roofline = std::move(roofline);
    rooflinePane_->setChart(createRooflineChart(scene_.roofline));
}

void MemoryView::setSelection(const Selection& selection) {
    scene_.selection = selection;
    if (selection.statement && selection.statement != request_.focusStatement) {
        request_.focusStatement = selection.statement;
        if (request_.requiredInstance &&
            request_.requiredInstance->statement != selection.statement)
            request_.requiredInstance.reset();
        if (!scene_.trace || scene_.trace->focusStatement != selection.statement)
            emit requestChanged();
    }
    fillHighlightComboBox();
    showGrids();
    showReports();
}

void MemoryView::showIteration(const StatementInstance& instance) {
    pendingSeek_ = instance;
    if (scene_.trace && scene_.trace->focusStatement == instance.statement &&
        seekToInstance(instance))
        return;
    request_.requiredInstance = instance;
    emit requestChanged();
}

bool MemoryView::seekToInstance(const StatementInstance& instance) {
    const std::vector<TraceEntry>& steps = scene_.trace->currentEntries;
    const auto it = std::ranges::find(steps, instance, &TraceEntry::instance);
    if (it != steps.end()) {
        pendingSeek_.reset();
        playbackBar_->seekTo(it - steps.begin());
    }
    return it != steps.end();
}

void MemoryView::fillHighlightComboBox() {
    if (!scene_.trace)
        return;
    const AccessTrace& trace = *scene_.trace;
    const Schedule& schedule = trace.variant.schedule;
    const std::size_t scheduledIndex =
        findSelectedStatement(schedule, scene_.selection.statement
                                            ? scene_.selection
                                            : Selection{trace.focusStatement})
            .value_or(0);
    highlightComboBox_->clear();
    highlightSelections_.clear();
    const std::vector<LoopDimension>& loopDimensions =
        schedule.scheduledStatements[scheduledIndex].loopDimensions;
    for (std::size_t depth = loopDimensions.size() + 1; depth-- > 0;) {
        highlightComboBox_->addItem(
            formatHighlightTitle(trace, getEnclosingLoop(schedule, scheduledIndex, depth)));
        highlightSelections_.push_back(makeStatementSelection(schedule, scheduledIndex));
        highlightSelections_.back().loop =
            depth < loopDimensions.size() ? loopDimensions[depth].name : "";
    }
    highlightComboBox_->setCurrentText(computeFootprintHighlight(scene_).title);
    highlightComboBox_->setEnabled(true);
}

void MemoryView::showGrids() {
    if (scene_.trace)
        gridsPane_->setChart(
            createArrayGridsChart(scene_.trace, computeFootprintHighlight(scene_)));
}

void MemoryView::showReports() {
    if (!scene_.report)
        return;
    loopsPane_->setChart(createLoopsChart(scene_.report, scene_.selection));
    reusePane_->setChart(createReuseChart(scene_.report, scene_.originalReport, scene_.selection));
}

void MemoryView::onGridHovered(QPointF position) {
    const std::optional<GridElement> element =
        scene_.trace ? findElementAt(*scene_.trace, Theme(palette()),
                                     gridsPane_->getAvailableSize(), position)
                     : std::nullopt;
    if (!element) {
        emit descriptionChanged({});
        return;
    }
    const Array& array = scene_.trace->variant.kernel->arrays[element->array];
    const QString outerSubscripts = QString("[…]").repeated(std::ssize(array.sizes) - 2);
    emit descriptionChanged(
        toQString(array.label) + outerSubscripts +
        (array.sizes.size() > 1 ? QString("[%1]").arg(element->row) : "") +
        QString("[%1]. Click for the next iteration that accesses it.").arg(element->column));
}

void MemoryView::onGridClicked(QPointF position) {
    if (!scene_.trace)
        return;
    const AccessTrace& trace = *scene_.trace;
    if (const std::optional<GridElement> element =
            findElementAt(trace, Theme(palette()), gridsPane_->getAvailableSize(), position))
        if (const std::optional<std::size_t> rank = findNextAccess(
                trace, *element, scene_.playhead.value_or(trace.currentEntries.size() - 1)))
            playbackBar_->seekTo(*rank);
}

} // namespace lw
