#include "app/window/presenters/schedule_presenter.h"

#include "app/window/document/result_summary.h"
#include "model/kernel/work_groups.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "views/common/banner.h"
#include "views/common/table_view.h"
#include "views/iterations/iteration_view.h"
#include "views/nest/nest_view.h"

#include <QDockWidget>

#include <algorithm>
#include <utility>

namespace lw {

namespace {

/// Returns the selected row, or else the deepest loop, which users tend to drag first.
std::optional<ScheduleNode> predictDraggedNode(const Schedule& schedule,
                                               const Selection& selection) {
    return selection.statement ? findSelectedNode(schedule, selection)
                               : findFocusLoop(schedule, {});
}

/// Sorted by distance, since the pointer reaches the nearest drop positions first.
std::vector<LoopMove> listMovesByDistance(const Variant& variant, ScheduleNode draggedNode) {
    std::vector<LoopMove> moves = findLoopMoves(variant, draggedNode);
    const auto computeDistance = [](std::size_t lhs, std::size_t rhs) {
        return std::max(lhs, rhs) - std::min(lhs, rhs);
    };
    std::ranges::sort(moves, {}, [&](const LoopMove& move) {
        return computeDistance(move.target.begin, draggedNode.begin) +
               computeDistance(move.target.depth, draggedNode.depth);
    });
    return moves;
}

} // namespace

SchedulePresenter::SchedulePresenter(Document& document, const Panes& panes,
                                     const MeasurementScheduler& scheduler)
    : document_(document), panes_(panes), scheduler_(scheduler) {
    connect(&document, &Document::kernelReplaced, this, [this] {
        selection_ = {};
        panes_.nestView->setNest({}, {});
        emit selectionChanged();
    });
    connect(&document, &Document::changed, this, &SchedulePresenter::onDocumentChanged);
    connect(&scheduler, &MeasurementScheduler::resultsChanged, this,
            &SchedulePresenter::showPreviews);
    connect(panes.nestView, &NestView::selected, this, &SchedulePresenter::setSelection);
    connect(panes.nestView, &NestView::stepRequested, &document, &Document::applyScript);
    connect(this, &SchedulePresenter::selectionChanged, this,
            [this] { panes_.nestView->setSelection(selection_); });
    connect(panes.problemTable, &TableView::rowActivated, this, [this](std::size_t rowIndex) {
        if (!verdict_ || rowIndex >= verdict_->violations.size())
            return;
        panes_.iterationView->showViolation(*shownExploration_->variant.kernel,
                                            verdict_->violations[rowIndex]);
        showPane(panes_.iterationView);
    });
}

void SchedulePresenter::setSelection(const Selection& selection) {
    if (std::exchange(selection_, selection) == selection)
        return;
    startDropPreviewJob();
    emit selectionChanged();
}

std::optional<Legality> SchedulePresenter::getLegality() const {
    return verdict_ && shownExploration_.get() == &document_.getHistory().getCurrentExploration()
               ? std::optional(verdict_->legality)
               : std::nullopt;
}

std::vector<Variant> SchedulePresenter::getLegalDropVariants(std::size_t maxCount) const {
    std::vector<Variant> variants;
    for (const auto& [step, dropResult] : dropResults_)
        if (dropResult.verdict.legality == Legality::Legal && variants.size() < maxCount)
            variants.push_back(dropResult.variant);
    return variants;
}

void SchedulePresenter::onDocumentChanged() {
    const History& history = document_.getHistory();
    if (std::exchange(shownExploration_, document_.getCurrentExploration()) ==
        document_.getCurrentExploration())
        return;
    verdict_.reset();
    breakingStep_.reset();
    // Freeing the variants of a large kernel takes half a frame, so the queue's thread does it.
    dropQueue_.appendJob(
        [discardedResults = std::exchange(dropResults_, {})](const JobQueue::Job&) {}, {});
    showPreviews();
    emit verdictChanged();
    const auto analyzeSchedule = [this, history](const JobQueue::Job& job) {
        const Variant& variant = history.getCurrentExploration().variant;
        const Verdict verdict = checkLegality(variant);
        const std::vector<OutlineRow> rows = buildOutline(variant);
        job.postResult([this, verdict, variant, rows] {
            panes_.nestView->setNest(variant, rows);
            verdict_ = verdict;
            panes_.iterationView->showViolation(*variant.kernel,
                                                verdict.violations.empty()
                                                    ? std::nullopt
                                                    : std::optional(verdict.violations.front()));
            presentVerdict({});
            emit verdictChanged();
        });
        if (const auto step = findBreakingStep(history, verdict); step && step->stepCount > 1)
            job.postResult([this, step] {
                breakingStep_ = step;
                presentVerdict({});
            });
        if (const auto repairs = proposeRepairs(history, verdict); !repairs.empty())
            job.postResult([this, repairs] { presentVerdict(repairs); });
        job.postResult([this, annotatedRows = addVectorVerdicts(rows, variant)] {
            panes_.nestView->setVectorVerdicts(annotatedRows);
        });
    };
    nestQueue_.startJob(analyzeSchedule, [this](const QString& message) {
        verdict_ = {Legality::Unknown, {}, message.toStdString()};
        presentVerdict({});
        emit verdictChanged();
    });
    startDropPreviewJob();
}

void SchedulePresenter::presentVerdict(const std::vector<ProposedRepair>& repairs) {
    const Verdict verdict = verdict_.value_or(Verdict());
    const Kernel& kernel = *shownExploration_->variant.kernel;
    std::vector<TableRow> problemRows;
    for (const std::string& problem : listProblems(kernel, verdict))
        problemRows.push_back({{toQString(problem)}});
    panes_.problemTable->setRows(problemRows);
    findDock(panes_.problemTable)
        ->setWindowTitle(problemRows.empty() ? "Problems"
                                             : QString("Problems (%1)").arg(problemRows.size()));
    if (verdict.legality == Legality::Legal) {
        panes_.verdictBanner->hide();
        return;
    }
    std::vector<Banner::Button> buttons;
    buttons.reserve(repairs.size() + 2);
    QStringList paragraphs{(verdict.legality == Legality::Illegal ? "Illegal: " : "Unknown: ") +
                           toQString(describeVerdict(kernel, verdict))};
    if (breakingStep_) {
        paragraphs << toQString(describeBreakingStep(*breakingStep_));
        if (const std::size_t node = breakingStep_->node;
            node != document_.getHistory().getCurrentIndex())
            buttons.push_back({"Go to That Step", [this, node] { document_.moveToNode(node); }});
    }
    for (const ProposedRepair& repair : repairs) {
        // The button of a long repair has only its verbs, and the message has its steps.
        const std::string summary = summarizeRepair(repair.steps);
        if (summary != repair.steps)
            paragraphs << "Repair: " + toQString(repair.steps);
        buttons.push_back({"Repair: " + toQString(summary), [this, repair] {
                               document_.rewriteEdit(repair.illegalNode, repair.getRepairedEdit());
                           }});
    }
    if (!kernel.workGroups || !kernel.workGroups->hasUndefinedBehavior())
        buttons.push_back({"Undo", [this] { document_.undoEdit(); }});
    panes_.verdictBanner->showMessage(paragraphs.join('\n'), getBannerSeverity(verdict.legality),
                                      buttons);
}

void SchedulePresenter::startDropPreviewJob() {
    if (!shownExploration_)
        return;
    const Variant& variant = shownExploration_->variant;
    std::vector<std::string> steps;
    if (const std::optional<ScheduleNode> draggedNode =
            predictDraggedNode(variant.schedule, selection_))
        for (const LoopMove& move : listMovesByDistance(variant, *draggedNode))
            if (!dropResults_.contains(move.step))
                steps.push_back(move.step);
    dropQueue_.startJob([this, variant, steps](const JobQueue::Job& job) {
        for (const std::string& step : steps) {
            DropResult dropResult{variant};
            try {
                dropResult.variant = applyStep(variant, step);
                dropResult.verdict = checkLegality(dropResult.variant, 1);
                dropResult.identity = MeasurementScheduler::computeIdentity(dropResult.variant);
            } catch (const InputError& error) {
                dropResult.verdict = {Legality::Illegal, {}, error.what()};
            }
            job.postResult([this, step, dropResult = std::move(dropResult)]() mutable {
                panes_.nestView->addPreview(step, makePreview(dropResult));
                dropResults_.emplace(step, std::move(dropResult));
            });
        }
        job.postResult([this] { emit dropsChanged(); });
    });
}

StepPreview SchedulePresenter::makePreview(const DropResult& dropResult) const {
    return {dropResult.verdict.legality,
            toQString(describeVerdict(*dropResult.variant.kernel, dropResult.verdict)),
            dropResult.verdict.legality == Legality::Legal
                ? formatShortResult(scheduler_.findResult(dropResult.identity))
                : ""};
}

void SchedulePresenter::showPreviews() {
    StepPreviews previews;
    for (const auto& [step, dropResult] : dropResults_)
        previews[step] = makePreview(dropResult);
    panes_.nestView->setPreviews(std::move(previews));
}

} // namespace lw
