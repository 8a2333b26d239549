#include "app/window/presenters/iteration_presenter.h"

#include "app/session/files.h"
#include "model/reports/instance_info.h"
#include "views/iterations/iteration_menu.h"
#include "views/iterations/iteration_view.h"

#include <QFileDialog>

#include <utility>

namespace lw {

IterationPresenter::IterationPresenter(Document& document, const Panes& panes,
                                       SchedulePresenter& schedulePresenter)
    : document_(document), panes_(panes),
      iterationUpdater_(panes.iterationView, [this] { updateIterationView(); },
                        {&iterationQueue_}) {
    connect(&document, &Document::kernelReplaced, panes.iterationView,
            &IterationView::resetRequest);
    connect(&document, &Document::changed, this, [this] {
        // The iteration view waits for the verdict, which determines the region to show.
        if (std::exchange(shownExploration_, document_.getCurrentExploration()) !=
            document_.getCurrentExploration())
            iterationQueue_.cancelJob();
    });
    IterationCanvas* canvas = &panes.iterationView->getCanvas();
    connect(panes.iterationView, &IterationView::requestChanged, this,
            [this] { iterationUpdater_.invalidateView(); });
    connect(canvas, &IterationCanvas::stepRequested, &document, &Document::applyScript);
    connect(canvas, &IterationCanvas::hovered, this, &IterationPresenter::startInstanceInfoJob);
    connect(canvas, &IterationCanvas::previewRequested, this, &IterationPresenter::startPreviewJob);
    connect(panes.iterationView, &IterationView::stepChecksRequested, this,
            &IterationPresenter::startStepCheckJob);
    connect(canvas, &IterationCanvas::statementClicked, this,
            [&schedulePresenter](std::size_t statement) {
                schedulePresenter.setSelection({statement});
            });
    connect(&schedulePresenter, &SchedulePresenter::selectionChanged, this,
            [this, &schedulePresenter] {
                panes_.iterationView->setSelection(schedulePresenter.getSelection());
            });
}

void IterationPresenter::setThreadCount(int threadCount) {
    threadCount_ = threadCount;
    iterationUpdater_.invalidateView();
}

void IterationPresenter::updateIterationView() {
    if (!shownExploration_)
        return;
    SampleRequest request = panes_.iterationView->getRequest();
    request.threadCount = threadCount_;
    iterationQueue_.startComputation(
        [variant = shownExploration_->variant, request,
         showsAllPairs = panes_.iterationView->showsAllPairs()] {
            return showsAllPairs ? computePairwiseSamples(variant, request)
                                 : std::vector{computeSample(variant, request)};
        },
        [this](std::vector<IterationSample> samples) {
            panes_.iterationView->setSamples(std::move(samples));
        },
        [this](const QString& message) { panes_.iterationView->getCanvas().showMessage(message); });
}

void IterationPresenter::startInstanceInfoJob(const StatementInstance& instance) {
    IterationCanvas& canvas = panes_.iterationView->getCanvas();
    const IterationSample& sample = canvas.getSamples().front();
    instanceInfoQueue_.startComputation(
        [kernel = sample.variant.kernel, instance, parameters = sample.window.parameters] {
            return describeInstance(kernel, instance, parameters);
        },
        [&canvas, instance](const std::vector<std::string>& lines) {
            canvas.setInstanceInfo(instance, lines);
        });
}

void IterationPresenter::startPreviewJob(const std::string& script) {
    IterationCanvas& canvas = panes_.iterationView->getCanvas();
    const IterationSample& sample = canvas.getSamples().front();
    previewQueue_.startComputation(
        [variant = sample.variant, window = sample.window, script] {
            return previewScript(variant, window, script);
        },
        [&canvas, script, schedule = sample.variant.schedule](ScriptOutcome outcome) {
            // The outcome may arrive during a later drag, on another schedule.
            if (!canvas.getSamples().empty() &&
                canvas.getSamples().front().variant.schedule == schedule)
                canvas.setScriptOutcome(script, std::move(outcome));
        });
}

void IterationPresenter::startStepCheckJob(const Variant& variant,
                                           const std::vector<std::string>& scripts) {
    previewQueue_.startJob([&menu = panes_.iterationView->getContextMenu(), variant,
                            scripts](const JobQueue::Job& job) {
        for (const std::string& script : scripts)
            job.postResult([&menu, script, outcome = checkScript(variant, script)] {
                menu.setStepOutcome(script, outcome);
            });
    });
}

void IterationPresenter::exportAnimation(const Animation& animation,
                                         const std::filesystem::path& directory) {
    QFileDialog dialog(panes_.iterationView->window(), "Export an Animation",
                       toQString(directory.string()), "GIF (*.gif)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("gif");
    dialog.selectFile("iterations.gif");
    if (dialog.exec() != QDialog::Accepted)
        return;
    exportQueue_.appendJob(
        [this, animation, path = dialog.selectedFiles().front()](const JobQueue::Job& job) {
            writeFile(path.toStdString(), encodeAnimation(animation).toStdString());
            job.postResult([this, path] { emit fileWritten(path); });
        },
        [this](const QString& message) { emit exportFailed(message); });
}

} // namespace lw
