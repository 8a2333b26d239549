// Fills the Explanation pane and the nest's time bars. Its profiles and its timings of single steps
// run after the measurement of the current schedule, and only for panes that are on screen.
#pragma once

#include "app/window/document/lazy_view_updater.h"
#include "app/window/presenters/schedule_presenter.h"
#include "model/reports/explanation.h"

namespace lw {

class ExplanationPresenter : public QObject {
    Q_OBJECT

public:
    ExplanationPresenter(Document& document, const Panes& panes,
                         SchedulePresenter& schedulePresenter, MeasurementScheduler& scheduler);

    struct ProfileState {
        std::optional<VariantProfile> profile;
        QString status; ///< Why there is no profile.
    };
    /// Returns the current schedule's profile, and starts to collect it if need be.
    ProfileState requestProfile();

signals:
    /// The result of requestProfile may have changed.
    void profileChanged();

private:
    /// What is known about one exploration under the current run options.
    struct Analysis {
        std::shared_ptr<const StepReplay> replay;
        std::shared_ptr<const Explanation> explanation; ///< Without times or contributions.
        QString explanationError;
        std::optional<VariantProfile> profile;
        QString profileError;
        std::map<std::size_t, StepContribution> contributions; ///< By step index.
    };

    void discardAnalyses();
    void selectCurrentAnalysis();
    void invalidateViews();
    /// Returns null until the current schedule is timed and verified.
    const Measurement* findMeasurement() const;
    /// The current schedule's profile, scaled to its latest measurement.
    std::optional<VariantProfile> findProfile() const;
    std::optional<std::size_t> findUnmeasuredStep(const VariantProfile& profile) const;

    void startExplanationJob(bool isLegal);
    std::optional<MeasurementScheduler::BackgroundTask> makeNextTask();
    QString describeStatus() const;
    void updateRowTimes();
    void updateExplanationView();

    Document& document_;
    const Panes& panes_;
    SchedulePresenter& schedulePresenter_;
    MeasurementScheduler& scheduler_;
    std::map<std::shared_ptr<const Exploration>, std::shared_ptr<Analysis>> analyses_;
    std::shared_ptr<const Exploration> exploration_;
    std::shared_ptr<Analysis> analysis_; ///< Of `exploration_`.
    std::shared_ptr<const StepReplay> latestReplay_ = std::make_shared<StepReplay>();
    bool isExplanationJobStarted_ = false;
    QString shownState_;                          ///< Changes whenever the pane needs a new layout.
    std::pair<double, double> shownTotalSeconds_; ///< Original and current, of the nest's bars.
    LazyViewUpdater nestUpdater_;
    LazyViewUpdater explanationUpdater_;
    JobQueue jobQueue_;
};

} // namespace lw
