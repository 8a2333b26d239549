// Runs the search for a faster schedule, and adds its result to the history. The user may edit
// meanwhile; the result then becomes a branch of the variant that the search started from.
#pragma once

#include "app/window/document/measurement_scheduler.h"
#include "app/window/document/search_result_tracker.h"
#include "app/window/presenters/schedule_presenter.h"

namespace lw {

class OptimizePresenter : public QObject {
    Q_OBJECT

public:
    OptimizePresenter(Document& document, const Panes& panes, MeasurementScheduler& scheduler,
                      Banner& noticeBanner);

    /// Searches over the whole kernel, or only inside `withinLoop`.
    void startSearch(std::optional<ScheduleNode> withinLoop);
    void stopSearch();
    bool isRunning() const { return isRunning_; }

signals:
    void runningChanged();

private:
    void continueSearch();
    /// Starts `search`, or continues it if `checkpoint` is set.
    void runSearch(std::shared_ptr<const Exploration> startExploration, SearchRecord search,
                   const std::optional<SearchCheckpoint>& checkpoint);
    RunConditions getRunConditions() const;
    /// Returns null unless the stored search of this machine can continue.
    std::shared_ptr<const Exploration> findContinuationStart(const ResultSet& resultSet) const;
    /// Shows the search that the document has for the current conditions, if there is one.
    void showStoredSearch();
    void showProgress(const SearchResult& searchResult);
    void recordSearch(const SearchResult& searchResult);
    void onSearchFinished(const SearchResult& searchResult);
    void announceResult(const std::vector<std::string>& edits);
    void storeResultMeasurement();
    void invalidateSearch();
    void setRunning(bool isRunning);

    Document& document_;
    OptimizeView& view_;
    MeasurementScheduler& scheduler_;
    Banner& noticeBanner_;
    std::shared_ptr<const Exploration> startExploration_;
    /// The running search. Its result is that of the search that it continues, if any.
    SearchRecord search_;
    SearchResultTracker resultTracker_;
    /// The best result's edits and its verified measurement, until it is in the history.
    std::optional<std::pair<std::vector<std::string>, Measurement>> verifiedResult_;
    bool isTimingEnabled_ = true;
    bool isRunning_ = false;
    bool isOutdated_ = false; ///< The measurements of this search are no longer valid.
};

} // namespace lw
