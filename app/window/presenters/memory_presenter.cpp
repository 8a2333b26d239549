#include "app/window/presenters/memory_presenter.h"

#include "app/session/memory_analysis.h"
#include "codegen/memory/diagnosis.h"
#include "codegen/memory/memory_report.h"
#include "codegen/search/machine.h"
#include "views/iterations/iteration_view.h"
#include "views/memory/memory_view.h"

#include <QEvent>

#include <utility>

namespace lw {
namespace {

std::pair<std::shared_ptr<const Kernel>, std::string> makeEstimateKey(const Variant& variant) {
    std::string signature = computeSignature(variant.schedule);
    for (const ScheduledStatement& scheduledStatement : variant.schedule.scheduledStatements)
        for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions)
            signature += ' ' + loopDimension.name;
    return {variant.kernel, signature};
}

std::string getRooflineLabel(const History& history, std::size_t nodeIndex) {
    const History::Node& historyNode = history.getNodes()[nodeIndex];
    if (nodeIndex == 0)
        return "original";
    if (!historyNode.name.empty())
        return historyNode.name;
    return nodeIndex == history.getCurrentIndex() ? "current"
                                                  : historyNode.exploration->edits.back();
}

} // namespace

MemoryPresenter::MemoryPresenter(Document& document, const Panes& panes,
                                 SchedulePresenter& schedulePresenter,
                                 MeasurementScheduler& scheduler)
    : document_(document), view_(*panes.memoryView), scheduler_(scheduler),
      viewUpdater_(panes.memoryView, [this] { startNextJob(); }, {&jobQueue_}) {
    view_.installEventFilter(this);
    connect(&document, &Document::kernelReplaced, this, [this] {
        cancelJob();
        shownExploration_.reset();
        estimateCache_.clear();
        view_.resetRequest();
        view_.clearTrace({});
        view_.clearReport({});
        clearBottleneck({});
    });
    connect(&document, &Document::changed, this, &MemoryPresenter::onDocumentChanged);
    connect(&scheduler, &MeasurementScheduler::resultsChanged, this,
            [this] { viewUpdater_.invalidateView(); });
    connect(&scheduler, &MeasurementScheduler::runOptionsChanged, this,
            [this] { viewUpdater_.invalidateView(); });
    connect(&schedulePresenter, &SchedulePresenter::selectionChanged, this,
            [this, &schedulePresenter] { view_.setSelection(schedulePresenter.getSelection()); });
    connect(&panes.iterationView->getCanvas(), &IterationCanvas::iterationClicked, &view_,
            &MemoryView::showIteration);
    connect(&view_, &MemoryView::selected, &schedulePresenter, &SchedulePresenter::setSelection);
    connect(&view_, &MemoryView::stepRequested, &document, &Document::applyScript);
    connect(&view_, &MemoryView::requestChanged, this, [this] {
        cancelJob();
        needsTrace_ = true;
        viewUpdater_.invalidateView();
    });
}

bool MemoryPresenter::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Show) { // The times may have changed while hidden.
        requestSuggestionTiming();
        startNextJob();
    }
    if (event->type() == QEvent::Hide) {
        cancelJob();
        scheduler_.requestCeilings({});
        scheduler_.requestBackgroundMeasurements(this, {});
        viewUpdater_.invalidateView();
    }
    return false;
}

void MemoryPresenter::onDocumentChanged() {
    const bool haveParametersChanged =
        std::exchange(parameters_, document_.getState().parameters) !=
        document_.getState().parameters;
    if (haveParametersChanged)
        estimateCache_.clear();
    if (std::exchange(shownExploration_, document_.getCurrentExploration()) !=
            document_.getCurrentExploration() ||
        haveParametersChanged) {
        cancelJob();
        needsTrace_ = true;
        view_.clearTrace("Tracing the accesses…");
        view_.clearReport("Estimating…");
        clearBottleneck("Looking for the bottleneck…");
        view_.clearRoofline("Estimating…");
    }
    viewUpdater_.invalidateView();
}

void MemoryPresenter::cancelJob() {
    jobQueue_.cancelJob();
    if (std::exchange(isBusy_, false))
        scheduler_.setPaused(false);
}

void MemoryPresenter::startNextJob() {
    if (!shownExploration_)
        return;
    std::vector<TimedVariant> timedVariants;
    for (std::size_t nodeIndex = 0; nodeIndex < document_.getHistory().getNodes().size();
         ++nodeIndex)
        if (const std::optional<TimedVariant> timedVariant = findVerifiedTime(nodeIndex))
            timedVariants.push_back(*timedVariant);
    showRoofline(timedVariants);
    // A bottleneck that is based on estimates alone stays until the measured one is available.
    if (const BottleneckInputs currentInputs = getBottleneckInputs();
        analyzedInputs_ && *analyzedInputs_ != currentInputs &&
        *analyzedInputs_ != BottleneckInputs{0, currentInputs.threadCount})
        clearBottleneck("Looking for the bottleneck…");
    showBottleneck();
    if (isBusy_)
        return;
    const Variant& variant = shownExploration_->variant;
    const Variant originalVariant = makeBaselineVariant(getSourceKernel(variant.kernel));
    isBusy_ = startTraceJob() || startEstimateJob(variant);
    if (const MemoryEstimate* currentEstimate = findEstimate(variant);
        !isBusy_ && currentEstimate->report) {
        const MemoryEstimate* originalEstimate =
            makeEstimateKey(variant) == makeEstimateKey(originalVariant)
                ? nullptr
                : findEstimate(originalVariant);
        view_.setReports(currentEstimate->report,
                         originalEstimate != nullptr ? originalEstimate->report : nullptr);
        isBusy_ = startEstimateJob(originalVariant) || startBottleneckJob();
        // Other variants wait until nothing is being timed, since pausing the scheduler restarts
        // the running measurement.
        for (const TimedVariant& timedVariant : timedVariants)
            isBusy_ = isBusy_ || (!scheduler_.hasUrgentMeasurements() &&
                                  startEstimateJob(document_.getHistory()
                                                       .getNodes()[timedVariant.nodeIndex]
                                                       .exploration->variant));
    } else if (!isBusy_) {
        view_.clearReport(currentEstimate->errorMessage);
        clearBottleneck("No estimates: " + currentEstimate->errorMessage);
    }
    scheduler_.setPaused(isBusy_);
}

void MemoryPresenter::startAnalysisJob(
    const std::function<std::function<void()>(const std::stop_token&)>& jobFunction,
    const JobQueue::ErrorHandler& onError) {
    const auto finishJob = [this] {
        isBusy_ = false;
        startNextJob();
    };
    jobQueue_.startJob(
        [jobFunction, finishJob](const JobQueue::Job& job) {
            job.postResult([finishJob, onResult = jobFunction(job.getStopToken())] {
                onResult();
                finishJob();
            });
        },
        [onError, finishJob](const QString& message) {
            onError(message);
            finishJob();
        });
}

bool MemoryPresenter::startTraceJob() {
    if (!needsTrace_)
        return false;
    startAnalysisJob(
        [this, variant = shownExploration_->variant, parameters = parameters_,
         request = view_.getRequest()](const std::stop_token&) {
            return [this, trace = std::make_shared<const AccessTrace>(buildAccessTrace(
                              variant, parameters, getHostCaches().lineBytes, request))] {
                needsTrace_ = false;
                view_.setTrace(trace);
            };
        },
        [this](const QString& message) {
            needsTrace_ = false;
            view_.clearTrace(message);
        });
    return true;
}

bool MemoryPresenter::startEstimateJob(const Variant& variant) {
    if (findEstimate(variant) != nullptr)
        return false;
    startAnalysisJob(
        [this, variant, parameters = parameters_](const std::stop_token& stopToken) {
            return [this, variant,
                    report = std::make_shared<const MemoryReport>(buildMemoryReport(
                        variant, parameters, getHostCaches(), ReportDetail::Full, stopToken))] {
                estimateCache_[makeEstimateKey(variant)] = {report};
            };
        },
        [this, variant](const QString& message) {
            estimateCache_[makeEstimateKey(variant)] = {nullptr, message};
        });
    return true;
}

MemoryPresenter::BottleneckInputs MemoryPresenter::getBottleneckInputs() const {
    const std::optional<MeasuredTime> measuredTime = findCurrentTime();
    return {measuredTime ? measuredTime->seconds : 0, scheduler_.getRunOptions().threadCount};
}

bool MemoryPresenter::startBottleneckJob() {
    const BottleneckInputs currentInputs = getBottleneckInputs();
    if (analyzedInputs_ == currentInputs)
        return false;
    const auto storeBottleneck =
        [this,
         currentInputs](const Bottleneck& bottleneck,
                        const std::optional<MeasurementScheduler::VariantIdentity>& identity) {
            analyzedInputs_ = currentInputs;
            bottleneck_ = bottleneck;
            suggestionIdentity_ = identity;
            requestSuggestionTiming();
        };
    startAnalysisJob(
        [storeBottleneck, measuredTime = findCurrentTime(), currentInputs,
         report = view_.getScene().report](const std::stop_token& stopToken) {
            const Bottleneck bottleneck =
                diagnoseBottleneck(*report, measuredTime, currentInputs.threadCount, stopToken);
            return std::bind_front(
                storeBottleneck, bottleneck,
                bottleneck.suggestedVariant.transform(&MeasurementScheduler::computeIdentity));
        },
        [storeBottleneck](const QString& message) {
            storeBottleneck({.description = "No bottleneck found: " + message.toStdString()},
                            std::nullopt);
        });
    return true;
}

void MemoryPresenter::clearBottleneck(const QString& message) {
    analyzedInputs_.reset();
    suggestionIdentity_.reset();
    if (std::exchange(bottleneck_, std::nullopt))
        requestSuggestionTiming();
    view_.clearBottleneck(message);
}

void MemoryPresenter::requestSuggestionTiming() {
    std::vector<Variant> variants;
    if (bottleneck_ && bottleneck_->suggestedVariant)
        variants.push_back(*bottleneck_->suggestedVariant);
    scheduler_.requestBackgroundMeasurements(this, std::move(variants));
}

SuggestionTiming MemoryPresenter::findSuggestionTiming(
    const MeasurementScheduler::VariantIdentity& suggestionIdentity) const {
    const MeasurementScheduler::MeasurementResult* current =
        scheduler_.findResult(shownExploration_);
    const MeasurementScheduler::MeasurementResult* suggested =
        scheduler_.findResult(suggestionIdentity);
    if (current != nullptr && current->isFinal && suggested != nullptr && suggested->isFinal) {
        if (!suggested->errorMessage.isEmpty())
            return {.status = SuggestionTiming::Status::Failed,
                    .detail = suggested->errorMessage.toStdString()};
        return judgeSuggestion(current->measurement, suggested->measurement);
    }
    if (!scheduler_.isEnabled())
        return {.detail = "timing is off"};
    if (scheduler_.isCancelled())
        return {.detail = "timing was cancelled, and F5 restarts it"};
    return {.status = SuggestionTiming::Status::Pending};
}

void MemoryPresenter::showBottleneck() {
    if (!bottleneck_)
        return;
    Bottleneck timedBottleneck = *bottleneck_;
    if (suggestionIdentity_)
        timedBottleneck.timing = findSuggestionTiming(*suggestionIdentity_);
    view_.setBottleneck(timedBottleneck);
}

void MemoryPresenter::showRoofline(const std::vector<TimedVariant>& timedVariants) {
    const MemoryEstimate* currentEstimate = findEstimate(shownExploration_->variant);
    if (currentEstimate == nullptr || !currentEstimate->report) {
        view_.clearRoofline(currentEstimate == nullptr ? "Estimating…"
                                                       : currentEstimate->errorMessage);
        return;
    }
    const History& history = document_.getHistory();
    std::vector<TimedReport> timedReports;
    for (const auto& [nodeIndex, seconds, threadCount] : timedVariants)
        if (const MemoryEstimate* estimate =
                findEstimate(history.getNodes()[nodeIndex].exploration->variant);
            estimate != nullptr && estimate->report)
            timedReports.push_back({estimate->report.get(), getRooflineLabel(history, nodeIndex),
                                    seconds, threadCount, nodeIndex == history.getCurrentIndex()});
    Roofline roofline = plotTimedReports(*currentEstimate->report, timedReports);
    const std::set<int> threadCounts = listCeilingThreadCounts(timedReports);
    std::vector<MeasurementScheduler::CeilingsKey> ceilingsKeys;
    QString errorMessage;
    for (const int threadCount : threadCounts) {
        ceilingsKeys.emplace_back(currentEstimate->report->dominantType, threadCount);
        const MeasurementScheduler::CeilingsResult* ceilingsResult =
            scheduler_.findCeilings(ceilingsKeys.back());
        if (ceilingsResult != nullptr && ceilingsResult->ceilings)
            roofline.ceilings.push_back(*ceilingsResult->ceilings);
        else if (ceilingsResult != nullptr)
            errorMessage = ceilingsResult->errorMessage;
    }
    scheduler_.requestCeilings(ceilingsKeys);
    if (roofline.ceilings.size() == threadCounts.size())
        view_.setRoofline(std::move(roofline));
    else if (!errorMessage.isEmpty())
        view_.clearRoofline("The ceilings could not be measured: " + errorMessage);
    else if (!scheduler_.isEnabled())
        view_.clearRoofline("Timing is off, and the roofline needs measured times.");
    else
        view_.clearRoofline(scheduler_.isCancelled()
                                ? "Cancelled. Press F5 to measure."
                                : "This computer's peak and bandwidths are measured next…");
}

const MemoryPresenter::MemoryEstimate* MemoryPresenter::findEstimate(const Variant& variant) const {
    const auto it = estimateCache_.find(makeEstimateKey(variant));
    return it == estimateCache_.end() ? nullptr : &it->second;
}

std::optional<MemoryPresenter::TimedVariant>
MemoryPresenter::findVerifiedTime(std::size_t nodeIndex) const {
    const MeasurementScheduler::MeasurementResult* result =
        scheduler_.findResult(document_.getHistory().getNodes()[nodeIndex].exploration);
    if (result == nullptr || !result->isFinal || !result->measurement.currentTiming ||
        !hasVerifiedTime(result->measurement))
        return std::nullopt;
    return TimedVariant{nodeIndex, result->measurement.currentTiming->medianSeconds,
                        result->measurement.threadCount};
}

std::optional<MeasuredTime> MemoryPresenter::findCurrentTime() const {
    const std::optional<TimedVariant> timedVariant =
        findVerifiedTime(document_.getHistory().getCurrentIndex());
    const MemoryEstimate* currentEstimate = findEstimate(shownExploration_->variant);
    if (!timedVariant || currentEstimate == nullptr || !currentEstimate->report)
        return std::nullopt;
    const MeasurementScheduler::CeilingsResult* ceilingsResult =
        scheduler_.findCeilings({currentEstimate->report->dominantType, timedVariant->threadCount});
    if (ceilingsResult == nullptr || !ceilingsResult->ceilings)
        return std::nullopt;
    return MeasuredTime{timedVariant->seconds, *ceilingsResult->ceilings};
}

} // namespace lw
