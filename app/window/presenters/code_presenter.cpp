#include "app/window/presenters/code_presenter.h"

#include "app/session/tools.h"
#include "codegen/c/lowering.h"
#include "views/code/code_view.h"
#include "views/code/find_bar.h"
#include "views/code/listing_view.h"
#include "views/code/source_editor.h"
#include "views/panes/script_view.h"

#include <QSettings>

#include <utility>

namespace lw {

CodePresenter::CodePresenter(Document& document, const Panes& panes,
                             SchedulePresenter& schedulePresenter)
    : panes_(panes), cUpdater_(panes.codeView, [this] { updateCPane(); }, {&cQueue_}),
      irUpdater_(panes.irView,
                 [this] { updateListingPane(panes_.irView, ListingKind::Ir, irQueue_); },
                 {&irQueue_}),
      assemblyUpdater_(
          panes.assemblyView,
          [this] { updateListingPane(panes_.assemblyView, ListingKind::Assembly, assemblyQueue_); },
          {&assemblyQueue_}) {
    connect(&document, &Document::kernelReplaced, this,
            [this] { panes_.codeView->showMessage({}); });
    connect(&document, &Document::changed, this, [this, &document] {
        if (std::exchange(shownExploration_, document.getCurrentExploration()) ==
            document.getCurrentExploration())
            return;
        for (JobQueue* jobQueue : {&cQueue_, &irQueue_, &assemblyQueue_})
            jobQueue->cancelJob();
        for (ListingView* view : {panes_.irView, panes_.assemblyView})
            view->showMessage("Compiling…");
        for (LazyViewUpdater* updater : {&cUpdater_, &irUpdater_, &assemblyUpdater_})
            updater->invalidateView();
    });
    for (TextPane* view :
         std::initializer_list<TextPane*>{panes.codeView, panes.irView, panes.assemblyView}) {
        connect(view, &TextPane::selected, &schedulePresenter, &SchedulePresenter::setSelection);
        connect(
            &schedulePresenter, &SchedulePresenter::selectionChanged, this,
            [view, &schedulePresenter] { view->setSelection(schedulePresenter.getSelection()); });
    }
    QList<CodeEditor*> editors{panes.sourceEditor, panes.codeView, panes.irView,
                               panes.assemblyView};
    editors << panes.scriptView->findChildren<CodeEditor*>();
    for (CodeEditor* editor : std::as_const(editors)) {
        connect(&document, &Document::opened, &editor->getFindBar(), &FindBar::clearSearch);
        const QString settingsKey = "wrapLines/" + editor->accessibleName();
        editor->setWrapsLines(QSettings().value(settingsKey, editor->wrapsLines()).toBool());
        connect(editor, &CodeEditor::wrappingChanged, this,
                [settingsKey](bool isWrapped) { QSettings().setValue(settingsKey, isWrapped); });
    }
}

void CodePresenter::updateCPane() {
    const Variant variant = shownExploration_->variant;
    cQueue_.startComputation(
        [variant] { return lowerToC(variant); },
        [this, variant](GeneratedCode code) {
            panes_.codeView->setCode(toQString(code.source), std::move(code.lineNodes),
                                     variant.schedule);
        },
        [this](const QString& message) { panes_.codeView->showMessage(message); });
}

void CodePresenter::updateListingPane(ListingView* view, ListingKind kind, JobQueue& jobQueue) {
    jobQueue.startJob(
        [view, kind, variant = shownExploration_->variant](const JobQueue::Job& job) {
            job.postResult([view, variant,
                            listing = generateListing(variant, kind, runTool, job.getStopToken())] {
                view->setListing(toQString(listing.text), listing.scheduledStatements,
                                 listing.innermostLoopIds, variant.schedule);
            });
        },
        [view](const QString& message) { view->showMessage(message); });
}

} // namespace lw
