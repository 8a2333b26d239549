#include "app/window/document/lazy_view_updater.h"

#include <QEvent>
#include <QTimer>
#include <QWidget>

#include <utility>

namespace lw {

LazyViewUpdater::LazyViewUpdater(QWidget* view, std::function<void()> updateView,
                                 std::vector<const JobQueue*> jobQueues)
    : view_(view), updateView_(std::move(updateView)), jobQueues_(std::move(jobQueues)) {
    view->installEventFilter(this);
    getInstances().push_back(this);
}

LazyViewUpdater::~LazyViewUpdater() {
    std::erase(getInstances(), this);
}

bool LazyViewUpdater::isUpToDate(const QWidget& view) {
    return std::ranges::none_of(getInstances(), [&](const LazyViewUpdater* updater) {
        return updater->view_ == &view &&
               (updater->isStale_ || std::ranges::any_of(updater->jobQueues_, &JobQueue::isBusy));
    });
}

std::vector<const LazyViewUpdater*>& LazyViewUpdater::getInstances() {
    static std::vector<const LazyViewUpdater*> instances;
    return instances;
}

void LazyViewUpdater::invalidateView() {
    isStale_ = true;
    scheduleUpdate();
}

bool LazyViewUpdater::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (isStale_ && event->type() == QEvent::Show)
        scheduleUpdate();
    return false;
}

void LazyViewUpdater::scheduleUpdate() {
    QTimer::singleShot(0, this, [this] {
        if (view_->isVisible() && std::exchange(isStale_, false))
            updateView_();
    });
}

} // namespace lw
