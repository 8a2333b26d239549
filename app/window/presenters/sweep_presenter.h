// Measures a grid of two tile sizes, reapplying the later steps for each grid cell.
#pragma once

#include "app/window/document/document.h"
#include "app/window/document/lazy_view_updater.h"
#include "app/window/document/measurement_scheduler.h"
#include "app/window/presenters/panes.h"
#include "views/panes/sweep_view.h"

namespace lw {

class SweepPresenter : public QObject {
public:
    SweepPresenter(Document& document, const Panes& panes, MeasurementScheduler& scheduler);

    void startSweep();

private:
    void onDocumentChanged();
    void startProposalJob();
    void startMeasurements(const std::array<SweepAxis, 2>& axes);
    void applyCell(std::size_t cellIndex);
    RunConditions getRunConditions() const;
    /// The set whose sweep the pane shows, or null.
    const ResultSet* findDisplayedSet() const;
    void updateView();
    void invalidateSweep();

    Document& document_;
    SweepView& view_;
    MeasurementScheduler& scheduler_;
    LazyViewUpdater proposalUpdater_;
    bool hasCurrentProposals_ = true;
    bool isStartPending_ = false; ///< A sweep starts once the proposed values arrive.
    bool isTimingEnabled_ = true;
    bool isRunning_ = false;
    bool hasMeasuredCell_ = false; ///< Until it has, a stopped sweep restores the previous one.
    bool isOutdated_ = false;      ///< The conditions changed while the sweep was running.
    std::optional<std::size_t> runningCell_;
    JobQueue jobQueue_;
};

} // namespace lw
