// Fills the iteration view with a sample of the current variant.
#pragma once

#include "app/window/document/lazy_view_updater.h"
#include "app/window/presenters/schedule_presenter.h"

namespace lw {

struct Animation;

class IterationPresenter : public QObject {
    Q_OBJECT

public:
    IterationPresenter(Document& document, const Panes& panes,
                       SchedulePresenter& schedulePresenter);

    void setThreadCount(int threadCount);

    /// Asks for a file name, starting in `directory`, and writes `animation` in the background.
    void exportAnimation(const Animation& animation, const std::filesystem::path& directory);

signals:
    void fileWritten(const QString& path);
    void exportFailed(const QString& message);

private:
    void updateIterationView();
    void startInstanceInfoJob(const StatementInstance& instance);
    void startPreviewJob(const std::string& script);
    void startStepCheckJob(const Variant& variant, const std::vector<std::string>& scripts);

    Document& document_;
    const Panes& panes_;
    std::shared_ptr<const Exploration> shownExploration_;
    LazyViewUpdater iterationUpdater_;
    int threadCount_ = 1;
    JobQueue iterationQueue_;
    JobQueue instanceInfoQueue_;
    JobQueue previewQueue_; ///< For the verdicts of a drag and of the context menu.
    JobQueue exportQueue_;
};

} // namespace lw
