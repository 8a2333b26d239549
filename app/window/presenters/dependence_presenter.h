// Fills the Dependences pane, and shares the dependences that are selected in it.
#pragma once

#include "app/window/document/lazy_view_updater.h"
#include "app/window/presenters/schedule_presenter.h"

namespace lw {

class DependencePresenter : public QObject {
    Q_OBJECT

public:
    DependencePresenter(Document& document, const Panes& panes,
                        SchedulePresenter& schedulePresenter);

private:
    void onDocumentChanged();
    void onSelectionChanged();
    void startAnalysisJob();
    void startArrangementJob();
    void selectDependences(const std::vector<Dependence>& dependences);

    Document& document_;
    DependenceView& view_;
    SchedulePresenter& schedulePresenter_;
    std::shared_ptr<const Exploration> shownExploration_;
    /// Of `shownExploration_`; null until they are computed.
    std::shared_ptr<const std::vector<Dependence>> dependences_;
    /// The last selection that was made in another pane.
    Selection outerSelection_;
    LazyViewUpdater analysisUpdater_;
    LazyViewUpdater arrangementUpdater_;
    QTimer messageTimer_;
    JobQueue analysisQueue_;
    JobQueue arrangementQueue_;
};

} // namespace lw
