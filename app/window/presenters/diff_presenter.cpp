#include "app/window/presenters/diff_presenter.h"

#include "app/window/document/result_summary.h"
#include "codegen/c/lowering.h"
#include "model/reports/nest_diff_text.h"
#include "model/support/text.h"
#include "views/code/code_view.h"
#include "views/code/find_bar.h"
#include "views/common/theme.h"

#include <algorithm>
#include <sstream>
#include <utility>

namespace lw {
namespace {

struct DiffText {
    std::vector<std::string> lines;
    std::size_t startLine = 0; ///< In code, the first line after the helper functions.
};

DiffText formatDiffText(const Exploration& exploration, DiffMode mode) {
    if (mode == DiffMode::Nest)
        return {formatNestForDiff(exploration.variant)};
    DiffText text;
    if (mode == DiffMode::Steps) {
        std::ranges::transform(getSteps(exploration), std::back_inserter(text.lines),
                               replaceControlCharacters);
        return text;
    }
    const GeneratedCode code = lowerToC(exploration.variant);
    std::istringstream source(code.source);
    for (std::string line; std::getline(source, line);)
        text.lines.push_back(line);
    text.startLine = findKernelStartLine(toQString(code.source), code.lineNodes);
    return text;
}

} // namespace

DiffPresenter::DiffPresenter(Document& document, const Panes& panes,
                             SchedulePresenter& schedulePresenter, MeasurementScheduler& scheduler)
    : document_(document), view_(*panes.diffView), schedulePresenter_(schedulePresenter),
      scheduler_(scheduler), diffUpdater_(panes.diffView, [this] { updateDiff(); }, {&diffQueue_}),
      resultUpdater_(panes.diffView, [this] { updateResults(); }) {
    // Keep the old diff until the timer fires, or the pane would flicker with each fast step.
    messageTimer_.setSingleShot(true);
    messageTimer_.setInterval(std::chrono::milliseconds(200));
    connect(&messageTimer_, &QTimer::timeout, this, [this] { view_.showMessage("Comparing…"); });
    connect(&document, &Document::kernelReplaced, this, [this] {
        diffQueue_.cancelJob();
        messageTimer_.stop();
        request_ = shownRequest_ = {};
        scheduler_.requestBackgroundMeasurements(this, {});
        view_.resetVariants();
        view_.setResultTexts({});
        view_.showMessage({});
    });
    connect(&document, &Document::opened, &view_.getFindBar(), &FindBar::clearSearch);
    connect(&document, &Document::changed, this, [this] {
        if (!view_.isVisible()) {
            diffQueue_.cancelJob();
            request_ = {};
            scheduler_.requestBackgroundMeasurements(this, {});
            view_.showMessage({});
        }
        diffUpdater_.invalidateView();
    });
    connect(&view_, &DiffView::requestChanged, &diffUpdater_, &LazyViewUpdater::invalidateView);
    connect(&scheduler, &MeasurementScheduler::resultsChanged, &resultUpdater_,
            &LazyViewUpdater::invalidateView);
    connect(&schedulePresenter, &SchedulePresenter::verdictChanged, &resultUpdater_,
            &LazyViewUpdater::invalidateView);
}

void DiffPresenter::updateDiff() {
    if (!document_.isOpen())
        return;
    const History& history = document_.getHistory();
    view_.setHistory(history);
    const auto [leftNode, rightNode] = view_.getChosenNodes();
    const DiffRequest request{
        {history.getNodes()[leftNode].exploration, history.getNodes()[rightNode].exploration},
        view_.getMode()};
    if (std::exchange(request_, request) != request) {
        scheduler_.requestBackgroundMeasurements(
            this, {request.explorations[1]->variant, request.explorations[0]->variant});
        startDiffJob();
    }
    updateResults();
}

void DiffPresenter::startDiffJob() {
    const auto compareVariants = [this, request = request_, shownRequest = shownRequest_,
                                  shownDiff = view_.getDiff(),
                                  shownStartLines = shownStartLines_](const JobQueue::Job& job) {
        // After a step, the left text is the one that was on the right.
        const auto getText = [&](const std::shared_ptr<const Exploration>& exploration) {
            for (std::size_t side = 0; side < 2; ++side)
                if (shownDiff && !shownDiff->isTruncated && shownRequest.mode == request.mode &&
                    shownRequest.explorations[side] == exploration)
                    return DiffText{shownDiff->texts[side], shownStartLines[side]};
            return formatDiffText(*exploration, request.mode);
        };
        BySide<DiffText> texts{getText(request.explorations[0]), getText(request.explorations[1])};
        const BySide<std::size_t> startLines{texts[0].startLine, texts[1].startLine};
        auto diff = std::make_shared<const TextDiff>(computeTextDiff(
            {std::move(texts[0].lines), std::move(texts[1].lines)},
            request.mode == DiffMode::Nest ? IndentationMode::Compare : IndentationMode::Ignore,
            job.getStopToken()));
        job.postResult([this, request, startLines, diff = std::move(diff)] {
            messageTimer_.stop();
            shownRequest_ = request;
            shownStartLines_ = startLines;
            if (diff->rows.empty())
                view_.showMessage("Neither variant has a step. Apply one, or choose two variants.");
            else
                view_.setDiff(diff, startLines[1]);
        });
    };
    messageTimer_.start();
    diffQueue_.startJob(compareVariants, [this](const QString& message) {
        messageTimer_.stop();
        view_.showMessage(message);
    });
}

void DiffPresenter::updateResults() {
    if (request_.explorations[0])
        view_.setResultTexts(
            {formatResult(request_.explorations[0]), formatResult(request_.explorations[1])});
}

QString DiffPresenter::formatResult(const std::shared_ptr<const Exploration>& exploration) const {
    if (exploration == document_.getCurrentExploration() &&
        schedulePresenter_.getLegality() == Legality::Illegal)
        return toQString(toString(Legality::Illegal));
    const MeasurementScheduler::MeasurementResult* result = scheduler_.findResult(exploration);
    if (result == nullptr || !result->isFinal) {
        if (!scheduler_.isEnabled())
            return "timing is off";
        return result == nullptr ? "not measured yet" : "measuring…";
    }
    const Measurement& measurement = result->measurement;
    if (!result->errorMessage.isEmpty() || !measurement.failureReason.empty() ||
        !measurement.currentTiming)
        return result->errorMessage + toQString(measurement.failureReason);
    QStringList texts{formatShortResult(result),
                      toQString(formatTiming(*measurement.currentTiming))};
    texts.removeAll(QString());
    return texts.join(" · ");
}

} // namespace lw
