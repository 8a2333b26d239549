#include "app/window/presenters/dependence_presenter.h"

#include "views/panes/dependence_view.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

/// A loop's scope is the dependences inside it, and a statement's is those from or to it.
DependenceScope makeDependenceScope(const Variant& variant, const Selection& selection) {
    DependenceScope scope{.array = selection.array};
    if (const std::optional<ScheduleNode> node = findSelectedNode(variant.schedule, selection)) {
        scope.statements.resize(variant.kernel->statements.size());
        for (std::size_t index = node->begin; index < node->end; ++index)
            scope.statements[variant.schedule.scheduledStatements[index].statement] = true;
        scope.requiresBothEndpoints = isLoop(variant.schedule, *node);
    }
    return scope;
}

} // namespace

DependencePresenter::DependencePresenter(Document& document, const Panes& panes,
                                         SchedulePresenter& schedulePresenter)
    : document_(document), view_(*panes.dependenceView), schedulePresenter_(schedulePresenter),
      analysisUpdater_(panes.dependenceView, [this] { startAnalysisJob(); }, {&analysisQueue_}),
      arrangementUpdater_(panes.dependenceView, [this] { startArrangementJob(); },
                          {&arrangementQueue_}) {
    // Keep the old rows until the timer fires, or the table would flicker with each fast step.
    messageTimer_.setSingleShot(true);
    messageTimer_.setInterval(std::chrono::milliseconds(200));
    connect(&messageTimer_, &QTimer::timeout, this,
            [this] { view_.showMessage("Finding the dependences…"); });
    connect(&document, &Document::kernelReplaced, this, [this] { view_.showMessage({}); });
    connect(&document, &Document::opened, &view_, &DependenceView::clearFilters);
    connect(&document, &Document::changed, this, &DependencePresenter::onDocumentChanged);
    connect(&schedulePresenter, &SchedulePresenter::selectionChanged, this,
            &DependencePresenter::onSelectionChanged);
    connect(&view_, &DependenceView::queryChanged, &arrangementUpdater_,
            &LazyViewUpdater::invalidateView);
    connect(&view_.getTable(), &DependenceTable::dependencesSelected, this,
            &DependencePresenter::selectDependences);
}

void DependencePresenter::onDocumentChanged() {
    if (std::exchange(shownExploration_, document_.getCurrentExploration()) ==
        document_.getCurrentExploration())
        return;
    analysisQueue_.cancelJob();
    arrangementQueue_.cancelJob();
    dependences_.reset();
    selectDependences({}); // Their loops and distances are those of the previous schedule.
    analysisUpdater_.invalidateView();
}

void DependencePresenter::onSelectionChanged() {
    const Selection& selection = schedulePresenter_.getSelection();
    if (!selection.dependences.empty())
        return;
    view_.getTable().deselectDependences();
    if (std::exchange(outerSelection_, selection) != selection && view_.isRestrictedToSelection())
        arrangementUpdater_.invalidateView();
}

void DependencePresenter::selectDependences(const std::vector<Dependence>& dependences) {
    // The rows are those of the previous variant while `dependences_` is null.
    if (dependences.empty() || !dependences_) {
        view_.getTable().deselectDependences();
        if (!schedulePresenter_.getSelection().dependences.empty())
            schedulePresenter_.setSelection(Selection(outerSelection_));
        return;
    }
    const Dependence& first = dependences.front();
    const auto isCommon = [&](auto member) {
        return std::ranges::count(dependences, first.*member, member) == std::ssize(dependences);
    };
    schedulePresenter_.setSelection(
        {.statement = first.source,
         .loop = isCommon(&Dependence::carryingLoop) ? first.carryingLoop : "",
         .array = isCommon(&Dependence::array) ? std::optional(first.array) : std::nullopt,
         .dependences = dependences});
}

void DependencePresenter::startAnalysisJob() {
    messageTimer_.start();
    analysisQueue_.startComputation(
        [variant = shownExploration_->variant] {
            return std::make_shared<const std::vector<Dependence>>(computeDependences(variant));
        },
        [this](std::shared_ptr<const std::vector<Dependence>> dependences) {
            dependences_ = std::move(dependences);
            startArrangementJob();
        },
        [this](const QString& message) {
            messageTimer_.stop();
            view_.showMessage(message);
        });
}

void DependencePresenter::startArrangementJob() {
    if (!dependences_)
        return;
    DependenceQuery query = view_.getQuery();
    if (view_.isRestrictedToSelection())
        query.scope = makeDependenceScope(shownExploration_->variant, outerSelection_);
    arrangementQueue_.startComputation(
        [kernel = shownExploration_->variant.kernel, dependences = dependences_, query] {
            return std::make_shared<const DependenceList>(
                arrangeDependences(kernel, dependences, query));
        },
        [this](std::shared_ptr<const DependenceList> list) {
            messageTimer_.stop();
            view_.setList(std::move(list));
        });
}

} // namespace lw
