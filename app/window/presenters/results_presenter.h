// Decides what is measured, and keeps the results, the history and the script up to date.
#pragma once

#include "app/window/document/measurement_store.h"
#include "app/window/presenters/schedule_presenter.h"
#include "views/common/banner.h"

namespace lw {

struct ExportResult;

class ResultsPresenter : public QObject {
    Q_OBJECT

public:
    ResultsPresenter(Document& document, const Panes& panes, MeasurementScheduler& scheduler,
                     const SchedulePresenter& schedulePresenter);

    void setThreadCount(int threadCount);
    void setMeasuresWhenIdle(bool isEnabled);

    /// Sets a variant to measure before the current one, because a dialog is waiting for it.
    void setPriorityVariant(std::optional<Variant> variant);

    /// Times an export of `variant` as it is written, if its format requires that, and reports the
    /// outcome in `banner`.
    void timeExport(const Variant& variant, const ExportResult& exportResult, Banner& banner);

signals:
    void inputsRequested();

private:
    void updateMeasurementRequests();
    void updateViews();
    void describeSchedulerState(ResultSummary& results) const;
    void startFiniteSizeSearch();
    void resetFiniteSizeSearch();

    Document& document_;
    const Panes& panes_;
    MeasurementScheduler& scheduler_;
    const SchedulePresenter& schedulePresenter_;
    MeasurementStore measurementStore_;
    bool isSearchingSizes_ = false;
    bool isTimingExport_ = false;
    QString sizeSearchError_; ///< Why the last search for finite sizes found none.
    int threadCount_ = 1;
    bool measuresWhenIdle_ = true;
    std::optional<Variant> priorityVariant_;
};

} // namespace lw
