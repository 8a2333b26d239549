// Copies measurements between the scheduler's cache and the results that the document saves.
#pragma once

#include "app/window/document/document.h"
#include "app/window/document/result_summary.h"

namespace lw {

class MeasurementStore {
public:
    MeasurementStore(Document& document, MeasurementScheduler& scheduler)
        : document_(document), scheduler_(scheduler) {}

    /// Adds the new results of the history's nodes to the document's results.
    void recordMeasurements(const NodeResults& nodeResults);

    /// Gives the scheduler the measurements that the file has for the current conditions, each
    /// after its variant has been proved legal. Each is restored once, so that Measure Again
    /// discards it.
    void restoreMeasurements();

    /// Must be called when the scheduler's results no longer apply to the document's kernel.
    void resetRestoredVariants();

private:
    Document& document_;
    MeasurementScheduler& scheduler_;
    RunConditions restoredConditions_;
    std::set<EditList> restoredVariants_;
    JobQueue jobQueue_;
};

} // namespace lw
