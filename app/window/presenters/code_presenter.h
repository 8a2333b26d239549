// Fills the panes of generated code. Code is compiled only for visible panes.
#pragma once

#include "app/window/document/lazy_view_updater.h"
#include "app/window/presenters/schedule_presenter.h"
#include "codegen/c/listing.h"

namespace lw {

class CodePresenter : public QObject {
public:
    CodePresenter(Document& document, const Panes& panes, SchedulePresenter& schedulePresenter);

private:
    void updateCPane();
    void updateListingPane(ListingView* view, ListingKind kind, JobQueue& jobQueue);

    const Panes& panes_;
    std::shared_ptr<const Exploration> shownExploration_;
    LazyViewUpdater cUpdater_;
    LazyViewUpdater irUpdater_;
    LazyViewUpdater assemblyUpdater_;
    JobQueue cQueue_;
    JobQueue irQueue_;
    JobQueue assemblyQueue_;
};

} // namespace lw
