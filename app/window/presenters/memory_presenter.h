// Fills the Memory view while it is visible: first the access trace and the estimates, then the
// bottleneck, and last the other measured variants for the roofline. Measurements are paused while
// it computes. The suggested step is timed in the background.
#pragma once

#include "app/window/document/lazy_view_updater.h"
#include "app/window/document/measurement_scheduler.h"
#include "app/window/presenters/schedule_presenter.h"
#include "model/reports/bottleneck.h"
#include "views/memory/charts.h"

namespace lw {

class MemoryView;
struct MeasuredTime;

class MemoryPresenter : public QObject {
    Q_OBJECT

public:
    MemoryPresenter(Document& document, const Panes& panes, SchedulePresenter& schedulePresenter,
                    MeasurementScheduler& scheduler);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct MemoryEstimate {
        SharedReport report; ///< Null if the estimation failed; see `errorMessage`.
        QString errorMessage;
    };
    /// A variant in the history that has a verified run time.
    struct TimedVariant {
        std::size_t nodeIndex = 0;
        double seconds = 0;
        int threadCount = 1;
    };

    /// The inputs of the bottleneck analysis, apart from the estimates.
    struct BottleneckInputs {
        double seconds = 0; ///< Zero until the variant and its ceilings are measured.
        int threadCount = 1;
        bool operator==(const BottleneckInputs&) const = default;
    };

    void onDocumentChanged();
    void cancelJob();
    void startNextJob();
    void startAnalysisJob(
        const std::function<std::function<void()>(const std::stop_token&)>& jobFunction,
        const JobQueue::ErrorHandler& onError);
    /// These three return whether they started a job; they do not if the result is up to date.
    bool startTraceJob();
    bool startEstimateJob(const Variant& variant);
    bool startBottleneckJob();
    void clearBottleneck(const QString& message);
    void requestSuggestionTiming();
    SuggestionTiming
    findSuggestionTiming(const MeasurementScheduler::VariantIdentity& suggestionIdentity) const;
    void showBottleneck();
    void showRoofline(const std::vector<TimedVariant>& timedVariants);

    const MemoryEstimate* findEstimate(const Variant& variant) const;
    std::optional<TimedVariant> findVerifiedTime(std::size_t nodeIndex) const;
    std::optional<MeasuredTime> findCurrentTime() const;
    BottleneckInputs getBottleneckInputs() const;

    Document& document_;
    MemoryView& view_;
    MeasurementScheduler& scheduler_;
    LazyViewUpdater viewUpdater_;
    std::shared_ptr<const Exploration> shownExploration_;
    ParameterValues parameters_;
    bool needsTrace_ = true;
    bool isBusy_ = false;
    /// For the current parameter values.
    std::map<std::pair<std::shared_ptr<const Kernel>, std::string>, MemoryEstimate> estimateCache_;
    std::optional<BottleneckInputs> analyzedInputs_;
    std::optional<Bottleneck> bottleneck_; ///< Without the timing of its suggestion.
    std::optional<MeasurementScheduler::VariantIdentity> suggestionIdentity_;
    JobQueue jobQueue_;
};

} // namespace lw
