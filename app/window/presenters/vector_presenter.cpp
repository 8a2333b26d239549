#include "app/window/presenters/vector_presenter.h"

#include "views/nest/nest_view.h"
#include "views/panes/vector_view.h"

#include <QScopedValueRollback>

#include <utility>

namespace lw {

VectorPresenter::VectorPresenter(Document& document, const Panes& panes,
                                 SchedulePresenter& schedulePresenter)
    : view_(*panes.vectorView), viewUpdater_(panes.vectorView, [this] { updateReport(); }) {
    // Keep the old report until the timer fires, or the pane would flicker with each fast step.
    progressMessageTimer_.setSingleShot(true);
    progressMessageTimer_.setInterval(200);
    connect(&progressMessageTimer_, &QTimer::timeout, this,
            [this] { view_.showMessage("Analysing the loop…"); });
    const auto showFastMathFlags = [this, &document] {
        if (document.isOpen())
            view_.setFastMathFlags(document.getVariant().kernel->fastMathFlags);
    };
    connect(&document, &Document::failed, this, showFastMathFlags);
    connect(&document, &Document::changed, this, showFastMathFlags);
    connect(&document, &Document::kernelReplaced, this, [this] { view_.showMessage({}); });
    connect(&document, &Document::changed, this, [this, &document] {
        if (std::exchange(shownExploration_, document.getCurrentExploration()) !=
            document.getCurrentExploration())
            invalidateReport();
    });
    connect(&schedulePresenter, &SchedulePresenter::selectionChanged, this,
            [this, &schedulePresenter] {
                if (isFollowingLink_)
                    return;
                reportedSelection_ = schedulePresenter.getSelection();
                invalidateReport();
            });
    connect(&view_, &VectorView::selected, this,
            [this, &schedulePresenter](const Selection& selection) {
                const QScopedValueRollback linkGuard(isFollowingLink_, true);
                schedulePresenter.setSelection(selection);
            });
    connect(&view_, &VectorView::stepRequested, &document, &Document::applyScript);
    connect(&view_, &VectorView::fastMathOptionToggled, &document, &Document::setFastMathFlag);
    connect(panes.nestView, &NestView::reportRequested, this,
            [&panes] { showPane(panes.vectorView); });
}

void VectorPresenter::invalidateReport() {
    jobQueue_.cancelJob();
    progressMessageTimer_.start();
    viewUpdater_.invalidateView();
}

void VectorPresenter::updateReport() {
    const auto showMessage = [this](const QString& message) {
        progressMessageTimer_.stop();
        view_.showMessage(message);
    };
    const std::optional<ScheduleNode> selectedLoop =
        shownExploration_ ? findFocusLoop(shownExploration_->variant.schedule, reportedSelection_)
                          : std::nullopt;
    if (!selectedLoop) {
        showMessage("Select a loop in the nest.");
        return;
    }
    const Variant variant = shownExploration_->variant;
    const ScheduleNode loop = *selectedLoop;
    jobQueue_.startComputation([variant, loop] { return buildVectorReport(variant, loop); },
                               [this, variant, loop](const VectorReport& report) {
                                   progressMessageTimer_.stop();
                                   view_.setReport(variant, loop, report);
                               },
                               showMessage);
}

} // namespace lw
