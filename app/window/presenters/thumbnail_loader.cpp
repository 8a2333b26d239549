#include "app/window/presenters/thumbnail_loader.h"

#include "app/session/thumbnail_cache.h"
#include "views/help/start_page.h"

#include <algorithm>

namespace lw {
namespace {

/// One for each window.
QList<ThumbnailLoader*>& getThumbnailLoaders() {
    static QList<ThumbnailLoader*> loaders;
    return loaders;
}

} // namespace

ThumbnailLoader::ThumbnailLoader(StartPage& page, const Document& document,
                                 MeasurementScheduler& scheduler)
    : page_(page), document_(document), scheduler_(scheduler) {
    getThumbnailLoaders() << this;
    // Both timers expire after a file on the command line has started to open.
    cacheTimer_.setSingleShot(true);
    computeTimer_.setSingleShot(true);
    computeTimer_.setInterval(200);
    connect(&cacheTimer_, &QTimer::timeout, this, &ThumbnailLoader::loadCachedThumbnails);
    connect(&computeTimer_, &QTimer::timeout, this, &ThumbnailLoader::computeNextThumbnail);
    connect(&page, &StartPage::visibilityChanged, this, &ThumbnailLoader::updateAllLoaders);
    connect(&document, &Document::busyChanged, this, &ThumbnailLoader::updateAllLoaders);
    connect(&scheduler, &MeasurementScheduler::resultsChanged, this,
            &ThumbnailLoader::stopOrScheduleWork, Qt::QueuedConnection);
}

ThumbnailLoader::~ThumbnailLoader() {
    getThumbnailLoaders().removeOne(this);
    updateAllLoaders();
}

void ThumbnailLoader::updateAllLoaders() {
    for (ThumbnailLoader* loader : getThumbnailLoaders())
        loader->stopOrScheduleWork();
}

bool ThumbnailLoader::isPageIdle() const {
    return page_.isVisible() && !document_.isBusy();
}

/// Measurements of idle priority do not count, because they are paused meanwhile.
bool ThumbnailLoader::canCompute() const {
    const auto mayMeasure = [this](const ThumbnailLoader* loader) {
        return loader != this && (loader->document_.isOpen() || loader->document_.isBusy());
    };
    return isCacheLoaded_ && isPageIdle() && !scheduler_.hasExclusiveJob() &&
           !scheduler_.hasUrgentMeasurements() &&
           std::ranges::none_of(getThumbnailLoaders(), mayMeasure);
}

void ThumbnailLoader::stopOrScheduleWork() {
    if (!isCacheRequested_ && isPageIdle())
        cacheTimer_.start();
    if (canCompute()) {
        if (!isComputing_ && !computeTimer_.isActive())
            computeTimer_.start();
    } else if (std::exchange(isComputing_, false)) {
        jobQueue_.cancelJob();
        setMeasurementsPaused(false);
    }
}

void ThumbnailLoader::loadCachedThumbnails() {
    if (!isPageIdle() || std::exchange(isCacheRequested_, true))
        return;
    std::vector<std::pair<ExampleCard*, std::filesystem::path>> requests;
    for (ExampleCard* card : page_.getCardsByVisibility())
        requests.emplace_back(card, card->getEntry().path.toStdString());
    jobQueue_.startJob([this, requests](const JobQueue::Job& job) {
        for (const auto& [card, path] : requests)
            if (const std::optional<KernelThumbnail> thumbnail = findCachedThumbnail(path))
                job.postResult([card, value = *thumbnail] { card->setThumbnail(value); });
        job.postResult([this] {
            isCacheLoaded_ = true;
            stopOrScheduleWork();
        });
    });
}

void ThumbnailLoader::computeNextThumbnail() {
    const QList<ExampleCard*> cards = page_.getCardsByVisibility();
    const auto nextCard = std::ranges::find_if(cards, [this](const ExampleCard* card) {
        return !card->getThumbnail() && !failedCards_.contains(card);
    });
    isComputing_ = nextCard != cards.end() && canCompute();
    setMeasurementsPaused(isComputing_);
    if (!isComputing_)
        return;
    ExampleCard* card = *nextCard;
    jobQueue_.startJob(
        [this, card, path = card->getEntry().path.toStdString()](const JobQueue::Job& job) {
            job.postResult([this, card, thumbnail = createThumbnail(path, job.getStopToken())] {
                card->setThumbnail(thumbnail);
                computeNextThumbnail();
            });
        },
        [this, card](const QString& /*message*/) { // Opening the example reports the error.
            failedCards_ << card;
            computeNextThumbnail();
        });
}

void ThumbnailLoader::setMeasurementsPaused(bool isPaused) {
    if (std::exchange(hasPausedMeasurements_, isPaused) || isPaused)
        scheduler_.setPaused(isPaused);
}

} // namespace lw
