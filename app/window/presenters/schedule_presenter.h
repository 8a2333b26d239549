// Synchronizes the loop nest view, the verdict and the drop positions with the document, and owns
// the selection that all views share.
#pragma once

#include "app/session/verdict.h"
#include "app/window/document/document.h"
#include "app/window/document/measurement_scheduler.h"
#include "app/window/presenters/panes.h"
#include "views/common/selection.h"
#include "views/nest/nest_drag.h"

namespace lw {

class SchedulePresenter : public QObject {
    Q_OBJECT

public:
    SchedulePresenter(Document& document, const Panes& panes,
                      const MeasurementScheduler& scheduler);

    const Selection& getSelection() const { return selection_; }
    void setSelection(const Selection& selection);

    /// Returns nullopt while the current variant is still being checked.
    std::optional<Legality> getLegality() const;

    /// Returns up to `maxCount` legal variants that result from one drag and drop of the selected
    /// row.
    std::vector<Variant> getLegalDropVariants(std::size_t maxCount) const;

signals:
    void selectionChanged();
    void verdictChanged();
    void dropsChanged();

private:
    struct DropResult {
        Variant variant;
        Verdict verdict;
        MeasurementScheduler::VariantIdentity identity;
    };

    void onDocumentChanged();
    void presentVerdict(const std::vector<ProposedRepair>& repairs);
    void startDropPreviewJob();
    StepPreview makePreview(const DropResult& dropResult) const;
    void showPreviews();

    Document& document_;
    const Panes& panes_;
    const MeasurementScheduler& scheduler_;
    Selection selection_;
    std::shared_ptr<const Exploration> shownExploration_;
    std::optional<BreakingStep> breakingStep_;
    std::optional<Verdict> verdict_;
    /// Keyed by the step's text, for the variant that is shown.
    std::map<std::string, DropResult> dropResults_;
    JobQueue nestQueue_;
    JobQueue dropQueue_;
};

} // namespace lw
