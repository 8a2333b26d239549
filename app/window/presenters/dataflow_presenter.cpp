#include "app/window/presenters/dataflow_presenter.h"

#include "model/dataflow/node_times.h"

#include <utility>

namespace lw {

DataflowPresenter::DataflowPresenter(Document& document, const Panes& panes,
                                     SchedulePresenter& schedulePresenter,
                                     ExplanationPresenter& explanationPresenter)
    : document_(document), view_(*panes.dataflowView), explanationPresenter_(explanationPresenter),
      graphUpdater_(&view_, [this] { startGraphJob(); }, {&graphQueue_, &layoutQueue_}),
      timeUpdater_(&view_, [this] { showChosenGraph(); }) {
    connect(&document, &Document::graphRead, this, &DataflowPresenter::showUnliftedGraph);
    connect(&document, &Document::kernelReplaced, this, [this] {
        if (!std::exchange(showsUnliftedGraph_, false))
            clearGraph();
    });
    connect(&document, &Document::openingStopped, this, [this] {
        if (std::exchange(showsUnliftedGraph_, false)) {
            clearGraph();
            graphUpdater_.invalidateView();
        }
    });
    connect(&document, &Document::changed, this, &DataflowPresenter::onDocumentChanged);
    connect(&explanationPresenter, &ExplanationPresenter::profileChanged, this,
            [this] { timeUpdater_.invalidateView(); });
    connect(&view_, &DataflowView::metricChanged, this, &DataflowPresenter::showChosenGraph);
    connect(&view_, &DataflowView::versionChosen, this, [this](GraphVersion version) {
        version_ = version;
        showChosenGraph();
    });
    connect(&view_, &DataflowView::selected, &schedulePresenter, &SchedulePresenter::setSelection);
    connect(&view_, &DataflowView::layoutRequested, this, &DataflowPresenter::startLayoutJob);
    connect(&view_, &DataflowView::previewRequested, this, &DataflowPresenter::startPreviewJob);
    connect(&view_.getCanvas(), &DataflowCanvas::stepRequested, &document, &Document::applyScript);
    connect(&schedulePresenter, &SchedulePresenter::selectionChanged, this,
            [this, &schedulePresenter] { view_.setSelection(schedulePresenter.getSelection()); });
}

void DataflowPresenter::onDocumentChanged() {
    const bool isNewVariant = std::exchange(exploration_, document_.getCurrentExploration()) !=
                              document_.getCurrentExploration();
    const ParameterValues& parameters = document_.getState().parameters;
    if (std::exchange(parameters_, parameters) == parameters && !isNewVariant)
        return;
    if (isNewVariant)
        version_ = GraphVersion::Current;
    if (!showsUnliftedGraph_)
        graphQueue_.cancelJob();
    graphs_ = {};
    graphUpdater_.invalidateView();
}

void DataflowPresenter::startGraphJob() {
    if (!exploration_ || showsUnliftedGraph_)
        return;
    graphQueue_.startComputation(
        [exploration = exploration_, parameters = parameters_] {
            return buildProgramGraphs(*exploration, parameters);
        },
        [this](ProgramGraphs graphs) {
            graphs_ = std::move(graphs);
            showChosenGraph();
        },
        [this](const QString& message) { replaceGraphWithMessage(message); });
}

void DataflowPresenter::showUnliftedGraph(const Program& unliftedProgram) {
    showsUnliftedGraph_ = true;
    clearGraph();
    graphQueue_.startComputation(
        [unliftedProgram] {
            return std::make_shared<const DataflowGraph>(buildStoredGraph(unliftedProgram));
        },
        [this](std::shared_ptr<const DataflowGraph> graph) { view_.setGraph(std::move(graph)); },
        [this](const QString& message) { replaceGraphWithMessage(message); });
}

void DataflowPresenter::clearGraph() {
    graphQueue_.cancelJob();
    replaceGraphWithMessage("Laying out…");
    view_.clearSearch();
}

void DataflowPresenter::replaceGraphWithMessage(const QString& message) {
    layoutQueue_.cancelJob();
    previewQueue_.cancelJob();
    graphs_ = {};
    shownGraphKey_ = {};
    view_.setVersion(std::nullopt);
    view_.showMessage(message);
}

void DataflowPresenter::showChosenGraph() {
    if (!graphs_.original)
        return;
    view_.setVersion(graphs_.current ? std::optional(version_) : std::nullopt);
    const bool showsCurrent = graphs_.current && version_ == GraphVersion::Current;
    const std::shared_ptr<const DataflowGraph> graph =
        showsCurrent ? graphs_.current : graphs_.original;
    std::optional<TimeProfile> profile;
    QString note;
    if (view_.getMetric() == Metric::Time) {
        const ExplanationPresenter::ProfileState state = explanationPresenter_.requestProfile();
        if (state.profile)
            profile = showsCurrent ? state.profile->current : state.profile->original;
        note = profile ? toQString(describeTimeProfile(*profile)) : state.status;
    }
    view_.getCanvas().setOverlayNote(note);
    const auto key = std::pair(graph, profile.transform([](const TimeProfile& shownProfile) {
        return shownProfile.totalSeconds;
    }));
    if (std::exchange(shownGraphKey_, key) == key)
        return;
    if (!profile) {
        graphQueue_.cancelJob();
        view_.setGraph(graph);
        return;
    }
    graphQueue_.startComputation(
        [graph, timeProfile = *profile, exploration = exploration_, showsCurrent] {
            const Variant& variant = exploration->variant;
            const auto timedGraph = std::make_shared<DataflowGraph>(*graph);
            addTimes(*timedGraph,
                     showsCurrent ? variant : makeBaselineVariant(getSourceKernel(variant.kernel)),
                     timeProfile);
            return timedGraph;
        },
        [this](std::shared_ptr<const DataflowGraph> timedGraph) {
            view_.setGraph(std::move(timedGraph));
        },
        [this](const QString& message) { replaceGraphWithMessage(message); });
}

void DataflowPresenter::startLayoutJob(const SceneRequest& request) {
    layoutQueue_.startJob(
        [this, request, theme = Theme(view_.palette())](const JobQueue::Job& job) {
            job.postResult([this, update = buildSceneUpdate(request, theme, job.getStopToken())] {
                view_.applySceneUpdate(update);
            });
        },
        [this](const QString& message) { replaceGraphWithMessage(message); });
}

/// A step that cannot be previewed restores the current graph.
void DataflowPresenter::startPreviewJob(const std::string& script) {
    previewQueue_.cancelJob();
    if (script.empty() || !graphs_.original)
        return;
    SceneRequest baseRequest = view_.makeSceneRequest(nullptr);
    if (baseRequest.metric == Metric::Time) // A preview is not measured.
        baseRequest.metric.reset();
    previewQueue_.startJob(
        [this, script, baseRequest, exploration = exploration_,
         currentGraph = graphs_.current ? graphs_.current : graphs_.original,
         parameters = baseRequest.metric ? std::optional(parameters_) : std::nullopt,
         theme = Theme(view_.palette())](const JobQueue::Job& job) {
            SceneRequest request = baseRequest;
            request.graph = std::make_shared<const DataflowGraph>(
                buildPreviewGraph(*exploration, *currentGraph, script, parameters));
            job.postResult([this, update = buildSceneUpdate(request, theme, job.getStopToken())] {
                view_.showPreview(update);
            });
        },
        [this](const QString& /*message*/) { view_.previewStep("", {}); });
}

} // namespace lw
