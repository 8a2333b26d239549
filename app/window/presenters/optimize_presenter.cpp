#include "app/window/presenters/optimize_presenter.h"

#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "views/common/banner.h"
#include "views/common/theme.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

EditList getWinnerEdits(const EditList& startEdits, const SearchResult& result) {
    EditList edits = startEdits;
    if (!result.steps.empty())
        edits.push_back(joinStrings(result.steps, "; "));
    return edits;
}

OptimizeView::Progress getSearchProgress(const SearchRecord& search) {
    OptimizeView::Progress progress{.elapsedSeconds = search.elapsedSeconds};
    for (const auto& [seconds, speedup] : search.improvements)
        progress.improvements.emplace_back(seconds, speedup);
    return progress;
}

QString formatSearchStatus(const SearchResult& result, bool isWithinLoop,
                           const RunConditions& conditions) {
    std::string text = describeSearchStatus(result);
    if (isWithinLoop)
        text += " It covers one loop only.";
    if (const std::optional<TimingComparison> comparison = compareMeasurements(
            result.startMeasurement.value_or(Measurement()), result.measurement))
        text +=
            " The winner is " + describeTimingChange(*comparison, "the starting schedule") + '.';
    if (result.measurement.currentTiming || result.measurement.isSaved)
        text += '\n' + describeResultOrigin(conditions, result.measurement);
    return toQString(text);
}

} // namespace

OptimizePresenter::OptimizePresenter(Document& document, const Panes& panes,
                                     MeasurementScheduler& scheduler, Banner& noticeBanner)
    : document_(document), view_(*panes.optimizeView), scheduler_(scheduler),
      noticeBanner_(noticeBanner) {
    connect(&view_, &OptimizeView::startRequested, this, [this] { startSearch(std::nullopt); });
    connect(&view_, &OptimizeView::continueRequested, this, &OptimizePresenter::continueSearch);
    connect(&view_, &OptimizeView::stopRequested, this, &OptimizePresenter::stopSearch);
    connect(&scheduler, &MeasurementScheduler::runOptionsChanged, this,
            &OptimizePresenter::invalidateSearch);
    connect(&scheduler, &MeasurementScheduler::resultsChanged, this, [this] {
        if (!isRunning_ &&
            std::exchange(isTimingEnabled_, scheduler_.isEnabled()) != scheduler_.isEnabled())
            showStoredSearch();
    });
    connect(&document, &Document::kernelReplaced, this, &OptimizePresenter::invalidateSearch);
    connect(&document, &Document::changed, this, &OptimizePresenter::storeResultMeasurement);
    connect(&document, &Document::opened, this, [this] {
        startExploration_.reset();
        showStoredSearch();
    });
}

void OptimizePresenter::startSearch(std::optional<ScheduleNode> withinLoop) {
    const std::shared_ptr<const Exploration> exploration = document_.getCurrentExploration();
    runSearch(exploration, {exploration->edits, withinLoop}, std::nullopt);
}

void OptimizePresenter::continueSearch() {
    const ResultSet* resultSet = document_.getResults().findResultSet(getRunConditions());
    if (resultSet != nullptr && resultSet->search)
        if (const auto exploration = findContinuationStart(*resultSet))
            runSearch(exploration, *resultSet->search, resultSet->search->result.checkpoint);
}

void OptimizePresenter::runSearch(std::shared_ptr<const Exploration> startExploration,
                                  SearchRecord search,
                                  const std::optional<SearchCheckpoint>& checkpoint) {
    showPane(&view_);
    if (!scheduler_.isEnabled())
        return;
    if (scheduler_.hasExclusiveJob()) {
        view_.setStatus("Stop the " + scheduler_.getExclusiveJobName() +
                        " first: only one timing job can run at a time.");
        return;
    }
    startExploration_ = std::move(startExploration);
    search_ = std::move(search);
    isOutdated_ = false;
    SearchOptions options{.runOptions = scheduler_.getRunOptions(),
                          .budgetSeconds = static_cast<double>(view_.getBudgetSeconds()),
                          .targetLoop = search_.targetLoop,
                          .checkpoint = checkpoint};
    const MeasurementScheduler::MeasurementResult* startResult =
        scheduler_.findResult(startExploration_);
    const Measurement startMeasurement =
        startResult != nullptr && startResult->isFinal ? startResult->measurement : Measurement();
    if (getVerifiedTiming(startMeasurement) && !startMeasurement.isSaved)
        options.startMeasurement = startMeasurement;
    resultTracker_ = SearchResultTracker(startMeasurement);
    view_.beginSearch(getSearchProgress(search_));
    view_.setBestResult(
        {.headline = "Searching…", .steps = toQString(joinStrings(search_.result.steps, "\n"))});
    view_.setStatus({});
    setRunning(true);
    const auto searchJob = [this, options, startVariant = startExploration_->variant](
                               Measurer& measurer, const JobQueue::Job& job,
                               const std::stop_token& stopToken) {
        if (checkLegality(startVariant, 0).legality != Legality::Legal)
            throw InputError("The search needs a legal schedule to start from.");
        SearchResult bestResult{.status = SearchStatus::Stopped};
        const auto onProgress = [&](const SearchResult& searchResult) {
            job.postResult([this, searchResult] { showProgress(searchResult); });
        };
        try {
            bestResult = optimizeSchedule(measurer, startVariant, options, stopToken, onProgress);
        } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): stopped before any result
        }
        job.postResult([this, bestResult] { onSearchFinished(bestResult); });
    };
    scheduler_.startExclusiveJob("search", searchJob, [this](const QString& errorMessage) {
        setRunning(false);
        view_.endSearch();
        if (errorMessage.isEmpty())
            return;
        view_.setBestResult({"Not optimized"});
        view_.setStatus(errorMessage);
    });
}

void OptimizePresenter::stopSearch() {
    if (isRunning_)
        scheduler_.stopExclusiveJob();
}

RunConditions OptimizePresenter::getRunConditions() const {
    return document_.getRunConditions(scheduler_.getRunOptions().threadCount);
}

std::shared_ptr<const Exploration>
OptimizePresenter::findContinuationStart(const ResultSet& resultSet) const {
    const std::optional<SearchRecord>& search = resultSet.search;
    if (!search || search->result.status == SearchStatus::Finished ||
        resultSet.conditions.machine != getHostMachineInfo())
        return nullptr;
    for (const History::Node& node : document_.getHistory().getNodes())
        if (node.exploration->edits == search->startEdits &&
            (!search->targetLoop ||
             std::ranges::contains(getLoops(node.exploration->variant.schedule),
                                   *search->targetLoop)))
            return node.exploration;
    return nullptr;
}

void OptimizePresenter::showStoredSearch() {
    view_.clearSearch();
    view_.setTimingEnabled(scheduler_.isEnabled());
    const ResultSet* resultSet =
        document_.isOpen()
            ? document_.getResults().findDisplayedSet(
                  getRunConditions(), [](const ResultSet& set) { return set.search.has_value(); })
            : nullptr;
    if (resultSet != nullptr && resultSet->search) {
        const SearchRecord& search = *resultSet->search;
        OptimizeView::BestResult bestResult = SearchResultTracker().updateBestResult(search.result);
        if (resultSet->conditions.machine != getHostMachineInfo()) {
            bestResult.headline.prepend("On another machine: ");
            bestResult.isImprovement = false;
        }
        view_.setBestResult(bestResult);
        view_.setProgress(getSearchProgress(search));
        view_.setStatus(formatSearchStatus(search.result, search.targetLoop.has_value(),
                                           resultSet->conditions));
        view_.setCanContinue(findContinuationStart(*resultSet) != nullptr);
    }
    if (!scheduler_.isEnabled())
        view_.setStatus("Timing is off. " + view_.getStatus());
}

void OptimizePresenter::showProgress(const SearchResult& searchResult) {
    if (isOutdated_)
        return;
    view_.setBestResult(resultTracker_.updateBestResult(searchResult));
    view_.setStatus(
        formatSearchStatus(searchResult, search_.targetLoop.has_value(), getRunConditions()));
}

void OptimizePresenter::recordSearch(const SearchResult& searchResult) {
    const OptimizeView::Progress progress = view_.getProgress();
    SearchRecord search{
        search_.startEdits, search_.targetLoop, searchResult, {}, progress.elapsedSeconds};
    for (const QPointF improvement : progress.improvements)
        search.improvements.push_back({improvement.x(), improvement.y()});
    ResultSet& resultSet = document_.getResults().updateResultSet(getRunConditions());
    resultSet.search = std::move(search);
    view_.setProgress(progress);
    view_.setCanContinue(findContinuationStart(resultSet) != nullptr);
}

void OptimizePresenter::onSearchFinished(const SearchResult& searchResult) {
    if (!startExploration_)
        return;
    // A stopped search does not replace the stored one unless it has a result of its own.
    const bool hasStoredSearch =
        !isOutdated_ && document_.getResults().updateResultSet(getRunConditions()).search;
    if (searchResult.status == SearchStatus::Stopped &&
        (searchResult.candidateCount < search_.result.candidateCount ||
         (hasStoredSearch && searchResult.steps.empty()))) {
        showStoredSearch();
        return;
    }
    showProgress(searchResult);
    if (!isOutdated_)
        recordSearch(searchResult);
    if (!searchResult.measurement.failureReason.empty() || searchResult.steps.empty())
        return;
    const EditList edits = getWinnerEdits(search_.startEdits, searchResult);
    if (!isOutdated_ && searchResult.measurement.stage == Measurement::Stage::Done)
        verifiedResult_ = {edits, searchResult.measurement};
    document_.addBranch(*startExploration_, edits.back(), "optimized");
    announceResult(edits);
}

void OptimizePresenter::announceResult(const std::vector<std::string>& edits) {
    QStringList statusLines = view_.getStatus().split('\n');
    statusLines.front() += " The winner is in the history.";
    view_.setStatus(statusLines.join('\n'));
    const std::string& kernelName = startExploration_->variant.kernel->name;
    const auto goToResult = [this, kernelName, edits] {
        document_.selectKernel(kernelName);
        document_.replayEditLines(joinStrings(edits, "\n"));
    };
    const EditList& currentEdits = document_.getHistory().getCurrentExploration().edits;
    const bool isSameKernel = document_.getVariant().kernel->name == kernelName;
    if (isSameKernel && currentEdits == search_.startEdits)
        return;
    if (isSameKernel && currentEdits == getWinnerEdits(search_.startEdits, search_.result)) {
        goToResult(); // From the winner of the search that this one continued.
        return;
    }
    noticeBanner_.showMessage("The search has ended. Its winner is a branch in the history of " +
                                  toQString(kernelName) + ", beside your edits.",
                              Banner::Severity::Info, {{"Go to the Winner", [this, goToResult] {
                                                            noticeBanner_.hide();
                                                            goToResult();
                                                        }}});
}

/// Without this, the Results pane would measure the best schedule again, and show a slightly
/// different time.
void OptimizePresenter::storeResultMeasurement() {
    for (const History::Node& node : document_.getHistory().getNodes())
        if (verifiedResult_ && node.exploration->edits == verifiedResult_->first) {
            scheduler_.storeMeasurement(node.exploration->variant, verifiedResult_->second);
            verifiedResult_.reset();
        }
}

void OptimizePresenter::invalidateSearch() {
    isOutdated_ = true;
    verifiedResult_.reset();
    stopSearch();
    showStoredSearch();
    if (isRunning_)
        view_.setStatus(
            "The search was stopped, since the kernel, its sizes or the threads changed.");
}

void OptimizePresenter::setRunning(bool isRunning) {
    isRunning_ = isRunning;
    emit runningChanged();
}

} // namespace lw
