// Fills the start page's cards with thumbnails: from the cache at once, and the others one at a
// time, visible cards first. Computing one runs a front end, so that happens only while the page is
// shown and no window of this process is measuring.
#pragma once

#include "app/window/document/document.h"
#include "app/window/document/measurement_scheduler.h"

#include <QSet>

namespace lw {

class ExampleCard;
class StartPage;

class ThumbnailLoader : public QObject {
public:
    ThumbnailLoader(StartPage& page, const Document& document, MeasurementScheduler& scheduler);
    ~ThumbnailLoader() override;

private:
    static void updateAllLoaders();
    bool isPageIdle() const;
    bool canCompute() const;
    void stopOrScheduleWork();
    void loadCachedThumbnails();
    void computeNextThumbnail();
    void setMeasurementsPaused(bool isPaused);

    StartPage& page_;
    const Document& document_;
    MeasurementScheduler& scheduler_;
    QSet<const ExampleCard*> failedCards_;
    bool isCacheRequested_ = false;
    bool isCacheLoaded_ = false;
    bool isComputing_ = false;
    bool hasPausedMeasurements_ = false;
    QTimer cacheTimer_;
    QTimer computeTimer_;
    JobQueue jobQueue_;
};

} // namespace lw
