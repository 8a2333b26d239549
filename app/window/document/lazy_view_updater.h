#pragma once

#include "app/window/document/job_queue.h"

#include <vector>

namespace lw {

/// Updates a stale view: on the next event loop iteration if it is visible, and otherwise once it
/// is shown.
class LazyViewUpdater : public QObject {
public:
    /// `jobQueues` are those on which `updateView` computes the view's contents.
    LazyViewUpdater(QWidget* view, std::function<void()> updateView,
                    std::vector<const JobQueue*> jobQueues = {});
    ~LazyViewUpdater() override;

    void invalidateView();

    /// Whether no updater of `view` is waiting to run, or waiting for a job.
    static bool isUpToDate(const QWidget& view);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    static std::vector<const LazyViewUpdater*>& getInstances();
    void scheduleUpdate();

    QWidget* view_;
    std::function<void()> updateView_;
    std::vector<const JobQueue*> jobQueues_;
    bool isStale_ = false;
};

} // namespace lw
