#include "app/window/presenters/results_presenter.h"

#include "app/session/exporting.h"
#include "app/session/finite_sizes.h"
#include "model/history/previous_step.h"
#include "model/support/errors.h"
#include "views/panes/history_view.h"
#include "views/panes/script_view.h"

#include <utility>

namespace lw {

ResultsPresenter::ResultsPresenter(Document& document, const Panes& panes,
                                   MeasurementScheduler& scheduler,
                                   const SchedulePresenter& schedulePresenter)
    : document_(document), panes_(panes), scheduler_(scheduler),
      schedulePresenter_(schedulePresenter), measurementStore_(document, scheduler) {
    connect(&document, &Document::opened, this, [this] {
        scheduler_.requestMeasurements({}, {});
        scheduler_.discardResults();
    });
    connect(&document, &Document::changed, this, [this] {
        panes_.scriptView->setEdits(document_.getHistory().getCurrentExploration().edits);
        updateMeasurementRequests();
        measurementStore_.restoreMeasurements();
    });
    connect(&document, &Document::kernelReplaced, this, [this] {
        measurementStore_.resetRestoredVariants();
        resetFiniteSizeSearch();
        if (std::exchange(isTimingExport_, false))
            scheduler_.stopExclusiveJob();
    });
    connect(&scheduler, &MeasurementScheduler::runOptionsChanged, this,
            &ResultsPresenter::resetFiniteSizeSearch);
    connect(panes.resultsView, &ResultsView::smallerSizesRequested, this,
            &ResultsPresenter::startFiniteSizeSearch);
    connect(panes.resultsView, &ResultsView::inputsRequested, this,
            &ResultsPresenter::inputsRequested);
    connect(&schedulePresenter, &SchedulePresenter::dropsChanged, this,
            &ResultsPresenter::updateMeasurementRequests);
    connect(&schedulePresenter, &SchedulePresenter::verdictChanged, this,
            &ResultsPresenter::updateViews);
    connect(&scheduler, &MeasurementScheduler::resultsChanged, this,
            &ResultsPresenter::updateViews);
    connect(panes.resultsView, &ResultsView::cancelRequested, &scheduler,
            &MeasurementScheduler::cancelMeasurements);
    connect(panes.scriptView, &ScriptView::scriptEntered, &document, &Document::replayEditLines);
    connect(panes.historyView, &HistoryView::nodeActivated, &document, &Document::moveToNode);
    connect(panes.historyView, &HistoryView::rewriteRequested, &document, &Document::rewriteEdit);
}

void ResultsPresenter::setThreadCount(int threadCount) {
    threadCount_ = threadCount;
    updateMeasurementRequests();
    if (document_.isOpen())
        measurementStore_.restoreMeasurements();
}

void ResultsPresenter::setMeasuresWhenIdle(bool isEnabled) {
    measuresWhenIdle_ = isEnabled;
    updateMeasurementRequests();
}

void ResultsPresenter::setPriorityVariant(std::optional<Variant> variant) {
    priorityVariant_ = std::move(variant);
    updateMeasurementRequests();
}

void ResultsPresenter::timeExport(const Variant& variant, const ExportResult& exportResult,
                                  Banner& banner) {
    // Another file may be open by now.
    const auto hasExportedKernel = [&](const History::Node& node) {
        return node.exploration->variant.kernel == variant.kernel;
    };
    if (!exportResult.exportedKernel || !scheduler_.isEnabled() ||
        std::ranges::none_of(document_.getHistory().getNodes(), hasExportedKernel))
        return;
    if (scheduler_.hasExclusiveJob()) {
        banner.showMessage("The export may be slower than the schedule. To time it, export again "
                           "once the " +
                               scheduler_.getExclusiveJobName() + " ends.",
                           Banner::Severity::Warning);
        return;
    }
    const auto presentMeasurement = [&banner](const ExportMeasurement& measurement) {
        const Banner::Severity severity =
            isShortOfSchedule(measurement) ? Banner::Severity::Warning : Banner::Severity::Info;
        banner.showMessage(toQString(describeExportMeasurement(measurement)),
                           measurement.mismatch.empty() ? severity : Banner::Severity::Error);
    };
    std::optional<Measurement> scheduleMeasurement;
    if (const MeasurementScheduler::MeasurementResult* result = scheduler_.findResult(variant);
        result != nullptr && result->isFinal && !result->measurement.isSaved &&
        getVerifiedTiming(result->measurement))
        scheduleMeasurement = result->measurement;
    isTimingExport_ = true;
    scheduler_.startExclusiveJob(
        "timing of the export",
        [presentMeasurement, variant, exportedKernel = exportResult.exportedKernel,
         options = scheduler_.getRunOptions(), scheduleMeasurement](
            Measurer& measurer, const JobQueue::Job& job, const std::stop_token& stopToken) {
            try {
                job.postResult(std::bind_front(
                    presentMeasurement, measurer.measureExport(variant, exportedKernel, options,
                                                               scheduleMeasurement, stopToken)));
            } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): no figure is claimed
            }
        },
        [this, presentMeasurement](const QString& message) {
            if (std::exchange(isTimingExport_, false) && !message.isEmpty())
                presentMeasurement(
                    {.scheduleMeasurement = Measurement{}, .unknownReason = message.toStdString()});
            updateViews();
        });
    updateViews();
}

void ResultsPresenter::updateMeasurementRequests() {
    if (!document_.isOpen())
        return;
    std::vector<Variant> urgentVariants{document_.getVariant()};
    if (priorityVariant_)
        urgentVariants.insert(urgentVariants.begin(), *priorityVariant_);
    if (const std::optional<std::size_t> previousNode = findPreviousStep(document_.getHistory()))
        urgentVariants.push_back(
            document_.getHistory().getNodes()[*previousNode].exploration->variant);
    for (const History::Node& node : document_.getHistory().getNodes())
        if (!node.name.empty())
            urgentVariants.push_back(node.exploration->variant);
    urgentVariants.push_back(makeBaselineVariant(getSourceKernel(document_.getVariant().kernel)));
    constexpr std::size_t maxIdleDropCount = 6;
    scheduler_.setRunOptions(
        makeRunOptions(document_.getState(), document_.getState().parameters, threadCount_));
    scheduler_.requestMeasurements(
        std::move(urgentVariants),
        schedulePresenter_.getLegalDropVariants(measuresWhenIdle_ ? maxIdleDropCount : 0));
    updateViews();
}

void ResultsPresenter::updateViews() {
    if (!document_.isOpen())
        return;
    const History& history = document_.getHistory();
    NodeResults nodeResults;
    nodeResults.reserve(history.getNodes().size());
    QStringList resultTexts;
    for (const History::Node& node : history.getNodes())
        resultTexts << formatShortResult(
            nodeResults.emplace_back(scheduler_.findResult(node.exploration)));
    measurementStore_.recordMeasurements(nodeResults);
    const std::optional<Legality> legality = schedulePresenter_.getLegality();
    ResultSummary results = summarizeResults(history, nodeResults, legality);
    describeSchedulerState(results);
    if (legality == Legality::Legal)
        results.bars.append_range(makeOtherMachineBars(
            document_.getResults().findOtherMachines(document_.getRunConditions(threadCount_)),
            history.getCurrentExploration().edits));
    panes_.resultsView->setResults(std::move(results));
    panes_.historyView->setHistory(history, resultTexts);
}

void ResultsPresenter::describeSchedulerState(ResultSummary& results) const {
    if (results.offersSmallerSizes && !sizeSearchError_.isEmpty())
        results.note = sizeSearchError_;
    results.offersSmallerSizes &=
        sizeSearchError_.isEmpty() && scheduler_.isEnabled() && !scheduler_.hasExclusiveJob();
    if (isSearchingSizes_)
        results.activity = "Trying smaller sizes";
    if (isTimingExport_)
        results.activity = "Timing the export as it is written";
    if (!scheduler_.isEnabled()) {
        std::erase_if(results.bars, [](const ResultBar& bar) { return !bar.speedup; });
        if (results.headline.isEmpty())
            results.headline = "Timing is off";
        else
            results.conditions +=
                results.conditions.isEmpty() ? "Timing is off" : " · timing is off";
    } else if (results.headline.isEmpty() && scheduler_.hasExclusiveJob()) {
        results.headline = "Measured once the " + scheduler_.getExclusiveJobName() + " ends";
    } else if (results.headline.isEmpty() && scheduler_.isCancelled()) {
        results.headline = "Cancelled. Press F5 to measure.";
    }
}

void ResultsPresenter::startFiniteSizeSearch() {
    if (scheduler_.hasExclusiveJob())
        return;
    const auto applySizes = [this](const std::optional<ParameterValues>& values) {
        if (!isSearchingSizes_)
            return;
        if (!values) {
            sizeSearchError_ =
                "The outputs are not finite at any of the smaller sizes that were tried.";
            return;
        }
        document_.setParameters(
            makeRunConditions(document_.getState().getOriginalKernel(), {}, *values, 1).parameters);
    };
    const auto searchSizes =
        [applySizes, variant = document_.getVariant(), options = scheduler_.getRunOptions()](
            Measurer& measurer, const JobQueue::Job& job, const std::stop_token& stopToken) {
            const auto hasFiniteOutputs = [&](const ParameterValues& values) {
                RunOptions trialOptions = options;
                trialOptions.parameters = values;
                return measurer.measureVariant(variant, trialOptions, stopToken).checkStatus !=
                       Measurement::CheckStatus::NotFinite;
            };
            try {
                job.postResult(std::bind_front(
                    applySizes, findFiniteSizes(*getSourceKernel(variant.kernel),
                                                options.parameters, hasFiniteOutputs)));
            } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): the sizes stay as they are
            }
        };
    isSearchingSizes_ = true;
    scheduler_.startExclusiveJob("search for sizes", searchSizes, [this](const QString& message) {
        if (std::exchange(isSearchingSizes_, false) && !message.isEmpty())
            sizeSearchError_ = message;
    });
}

void ResultsPresenter::resetFiniteSizeSearch() {
    sizeSearchError_.clear();
    if (std::exchange(isSearchingSizes_, false))
        scheduler_.stopExclusiveJob();
}

} // namespace lw
