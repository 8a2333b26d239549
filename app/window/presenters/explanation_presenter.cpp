#include "app/window/presenters/explanation_presenter.h"

#include "codegen/tasks/added_buffers.h"
#include "model/support/errors.h"
#include "views/nest/nest_view.h"
#include "views/panes/explanation_view.h"

#include <fmt/format.h>

#include <utility>

namespace lw {
namespace {

/// Each step costs several runs, which the user did not request.
constexpr double maxSecondsForContributions = 1;

} // namespace

ExplanationPresenter::ExplanationPresenter(Document& document, const Panes& panes,
                                           SchedulePresenter& schedulePresenter,
                                           MeasurementScheduler& scheduler)
    : document_(document), panes_(panes), schedulePresenter_(schedulePresenter),
      scheduler_(scheduler), nestUpdater_(panes.nestView, [this] { updateRowTimes(); }),
      explanationUpdater_(panes.explanationView, [this] { updateExplanationView(); },
                          {&jobQueue_}) {
    connect(&document, &Document::kernelReplaced, this, [this] {
        panes_.explanationView->setExplanation(nullptr, {});
        discardAnalyses();
    });
    connect(&document, &Document::changed, this, &ExplanationPresenter::selectCurrentAnalysis);
    for (const auto signal :
         {&MeasurementScheduler::runOptionsChanged, &MeasurementScheduler::resultsDiscarded})
        connect(&scheduler, signal, this, &ExplanationPresenter::discardAnalyses);
    connect(&scheduler, &MeasurementScheduler::resultsChanged, this,
            &ExplanationPresenter::invalidateViews);
    connect(&schedulePresenter, &SchedulePresenter::verdictChanged, this,
            &ExplanationPresenter::invalidateViews);
    connect(&schedulePresenter, &SchedulePresenter::selectionChanged, this,
            [this] { panes_.explanationView->setSelection(schedulePresenter_.getSelection()); });
    connect(panes.explanationView, &ExplanationView::selected, &schedulePresenter,
            &SchedulePresenter::setSelection);
}

void ExplanationPresenter::discardAnalyses() {
    analyses_.clear();
    exploration_.reset();
    selectCurrentAnalysis();
}

void ExplanationPresenter::selectCurrentAnalysis() {
    constexpr std::size_t maxAnalysisCount = 64;
    if (!document_.isOpen() || exploration_ == document_.getCurrentExploration())
        return;
    exploration_ = document_.getCurrentExploration();
    if (analyses_.size() >= maxAnalysisCount)
        analyses_.clear();
    analysis_ = analyses_.try_emplace(exploration_, std::make_shared<Analysis>()).first->second;
    jobQueue_.cancelJob();
    isExplanationJobStarted_ = false;
    shownState_.clear();
    shownTotalSeconds_ = {};
    scheduler_.setBackgroundTask(std::nullopt);
    panes_.nestView->setRowTimes({});
    invalidateViews();
}

void ExplanationPresenter::invalidateViews() {
    nestUpdater_.invalidateView();
    explanationUpdater_.invalidateView();
    emit profileChanged();
}

ExplanationPresenter::ProfileState ExplanationPresenter::requestProfile() {
    if (!analysis_ || !schedulePresenter_.getLegality())
        return {std::nullopt, "Checking the schedule…"};
    scheduler_.setBackgroundTask(makeNextTask());
    return {findProfile(), describeStatus()};
}

const Measurement* ExplanationPresenter::findMeasurement() const {
    const MeasurementScheduler::MeasurementResult* result = scheduler_.findResult(exploration_);
    return result != nullptr && result->isFinal && canProfile(result->measurement)
               ? &result->measurement
               : nullptr;
}

std::optional<VariantProfile> ExplanationPresenter::findProfile() const {
    const Measurement* measurement = findMeasurement();
    std::optional<VariantProfile> profile = analysis_->profile;
    if (measurement == nullptr || !profile)
        return std::nullopt;
    setMeasuredTimes(*profile, *measurement);
    return profile;
}

std::optional<std::size_t>
ExplanationPresenter::findUnmeasuredStep(const VariantProfile& profile) const {
    if (!analysis_->explanation || profile.current.totalSeconds > maxSecondsForContributions ||
        analysis_->contributions.size() == analysis_->explanation->steps.size())
        return std::nullopt;
    Explanation explanation = *analysis_->explanation;
    assignTimes(explanation, {profile.original, profile.current});
    for (const std::size_t stepIndex : listStepsByNest(explanation))
        if (!analysis_->contributions.contains(stepIndex))
            return stepIndex;
    return std::nullopt;
}

void ExplanationPresenter::startExplanationJob(bool isLegal) {
    isExplanationJobStarted_ = true;
    jobQueue_.startComputation(
        [exploration = exploration_, previousReplay = latestReplay_, isLegal,
         parameters = document_.getState().parameters] {
            Analysis result{
                std::make_shared<const StepReplay>(replaySteps(*exploration, *previousReplay))};
            std::vector<TemporaryBuffer> buffers;
            try {
                if (isLegal && !exploration->edits.empty())
                    buffers = findAddedBuffers(exploration->variant, parameters);
            } catch (const LimitExceeded& error) {
                result.explanationError = QString("The added memory is unknown: ") + error.what();
            }
            result.explanation =
                std::make_shared<const Explanation>(explainSteps(*result.replay, buffers));
            return result;
        },
        [this](const Analysis& result) {
            analysis_->replay = latestReplay_ = result.replay;
            analysis_->explanation = result.explanation;
            analysis_->explanationError = result.explanationError;
            invalidateViews();
        },
        [this](const QString& message) {
            analysis_->explanationError = message;
            invalidateViews();
        });
}

std::optional<MeasurementScheduler::BackgroundTask> ExplanationPresenter::makeNextTask() {
    const Measurement* measurement = findMeasurement();
    if (measurement == nullptr || !analysis_->profileError.isEmpty())
        return std::nullopt;
    // A task is dropped as soon as `analysis_` is replaced, so its results belong to that.
    const std::optional<VariantProfile> profile = findProfile();
    if (!profile)
        return MeasurementScheduler::BackgroundTask{
            .key = "profile",
            .run =
                [this, variant = exploration_->variant, options = scheduler_.getRunOptions(),
                 timing = *measurement](Measurer& measurer, const std::stop_token& stopToken) {
                    return [this,
                            result = measurer.profileVariant(variant, options, timing, stopToken)] {
                        analysis_->profile = result;
                        invalidateViews();
                    };
                },
            .onError =
                [this](const QString& message) {
                    analysis_->profileError = message;
                    invalidateViews();
                }};
    const std::optional<std::size_t> stepIndex =
        panes_.explanationView->isVisible() ? findUnmeasuredStep(*profile) : std::nullopt;
    if (!stepIndex)
        return std::nullopt;
    const auto storeContribution = [this,
                                    index = *stepIndex](const StepContribution& contribution) {
        analysis_->contributions[index] = contribution;
        invalidateViews();
    };
    return MeasurementScheduler::BackgroundTask{
        .key = fmt::format("step {}", *stepIndex),
        .waitsUntilIdle = true,
        .run =
            [storeContribution, index = *stepIndex, replay = analysis_->replay,
             options = scheduler_.getRunOptions(),
             generator = profile->generator](Measurer& measurer, const std::stop_token& stopToken) {
                return std::bind_front(
                    storeContribution,
                    measurer.measureContribution(*replay, index, options, generator, stopToken));
            },
        .onError =
            [storeContribution](const QString& message) {
                storeContribution({.detail = message.toStdString()});
            }};
}

QString ExplanationPresenter::describeStatus() const {
    const std::optional<VariantProfile> profile = findProfile();
    const std::size_t stepCount = analysis_->explanation ? analysis_->explanation->steps.size() : 0;
    const MeasurementScheduler::MeasurementResult* result = scheduler_.findResult(exploration_);
    if (profile && analysis_->contributions.size() >= stepCount)
        return {};
    if (schedulePresenter_.getLegality().value_or(Legality::Legal) != Legality::Legal)
        return "Only a legal schedule is timed.";
    if (!scheduler_.isEnabled())
        return "Timing is off.";
    if (!analysis_->profileError.isEmpty())
        return "The profile failed: " + analysis_->profileError;
    if (result != nullptr && result->isFinal && findMeasurement() == nullptr)
        return "There are no times, because the measurement failed. The Results pane says why.";
    if (scheduler_.isCancelled())
        return "Timing was cancelled.";
    if (!profile)
        return findMeasurement() == nullptr ? "Waiting for the measurement…" : "Profiling…";
    if (profile->current.totalSeconds > maxSecondsForContributions)
        return "The kernel is too slow to time each step in the background. Use smaller sizes, or "
               "loopwright explain --contributions.";
    return QString("Timing the schedule without each step: %1 of %2 done…")
        .arg(analysis_->contributions.size())
        .arg(stepCount);
}

void ExplanationPresenter::updateRowTimes() {
    // The nest view shows the current schedule once that has a verdict.
    if (!analysis_ || !schedulePresenter_.getLegality())
        return;
    scheduler_.setBackgroundTask(makeNextTask());
    const std::optional<VariantProfile> profile = findProfile();
    const auto totalSeconds =
        profile ? std::pair(profile->original.totalSeconds, profile->current.totalSeconds)
                : std::pair(0.0, 0.0);
    if (std::exchange(shownTotalSeconds_, totalSeconds) == totalSeconds)
        return;
    std::vector<RowTime> rowTimes;
    if (profile) {
        const auto toTimeShare = [](const TimeEstimate& time) {
            return TimeShare{time.seconds, time.fraction};
        };
        for (const NodeTime& time :
             computeNodeTimes(exploration_->variant, profile->current, profile->original))
            rowTimes.push_back({time.original.transform(toTimeShare), toTimeShare(time.current)});
    }
    panes_.nestView->setRowTimes(std::move(rowTimes));
}

void ExplanationPresenter::updateExplanationView() {
    const std::optional<Legality> legality =
        analysis_ ? schedulePresenter_.getLegality() : std::nullopt;
    if (!legality)
        return;
    scheduler_.setBackgroundTask(makeNextTask());
    if (!analysis_->explanation && analysis_->explanationError.isEmpty()) {
        if (!isExplanationJobStarted_)
            startExplanationJob(legality == Legality::Legal);
        return;
    }
    const std::optional<VariantProfile> profile = findProfile();
    const QString originNote =
        profile && findMeasurement()->isSaved
            ? "The total times are from the saved file; F5 measures them again. "
            : "";
    const QString status =
        (analysis_->explanationError + ' ' + originNote + describeStatus()).trimmed();
    const QString state = QString("%1 %2 ")
                              .arg(profile ? profile->current.totalSeconds : 0)
                              .arg(analysis_->contributions.size()) +
                          status;
    if (std::exchange(shownState_, state) == state)
        return;
    std::shared_ptr<Explanation> explanation;
    if (analysis_->explanation) {
        explanation = std::make_shared<Explanation>(*analysis_->explanation);
        if (profile)
            assignTimes(*explanation, {profile->original, profile->current});
        for (const auto& [stepIndex, contribution] : analysis_->contributions)
            explanation->steps[stepIndex].contribution = contribution;
    }
    panes_.explanationView->setExplanation(std::move(explanation), status);
}

} // namespace lw
