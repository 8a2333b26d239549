// Shows the report for the selected loop in the Vectorization pane.
#pragma once

#include "app/window/document/lazy_view_updater.h"
#include "app/window/presenters/schedule_presenter.h"

#include <QTimer>

namespace lw {

class VectorPresenter : public QObject {
public:
    VectorPresenter(Document& document, const Panes& panes, SchedulePresenter& schedulePresenter);

private:
    void invalidateReport();
    void updateReport();

    VectorView& view_;
    std::shared_ptr<const Exploration> shownExploration_;
    /// The selection to report on. It ignores selections made by links in the report, so that the
    /// pane keeps showing the same loop.
    Selection reportedSelection_;
    bool isFollowingLink_ = false;
    LazyViewUpdater viewUpdater_;
    QTimer progressMessageTimer_;
    JobQueue jobQueue_;
};

} // namespace lw
