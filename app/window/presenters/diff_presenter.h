// Fills the Diff pane, while it is on screen.
#pragma once

#include "app/window/document/lazy_view_updater.h"
#include "app/window/presenters/schedule_presenter.h"
#include "views/code/diff_view.h"

namespace lw {

class DiffPresenter : public QObject {
    Q_OBJECT

public:
    DiffPresenter(Document& document, const Panes& panes, SchedulePresenter& schedulePresenter,
                  MeasurementScheduler& scheduler);

private:
    struct DiffRequest {
        BySide<std::shared_ptr<const Exploration>> explorations;
        DiffMode mode = DiffMode::Nest;
        bool operator==(const DiffRequest&) const = default;
    };

    void updateDiff();
    void startDiffJob();
    void updateResults();
    QString formatResult(const std::shared_ptr<const Exploration>& exploration) const;

    Document& document_;
    DiffView& view_;
    const SchedulePresenter& schedulePresenter_;
    MeasurementScheduler& scheduler_;
    DiffRequest request_;
    DiffRequest shownRequest_;              ///< Of the view's diff.
    BySide<std::size_t> shownStartLines_{}; ///< Where the kernel starts in its texts.
    LazyViewUpdater diffUpdater_;
    LazyViewUpdater resultUpdater_;
    QTimer messageTimer_;
    JobQueue diffQueue_;
};

} // namespace lw
