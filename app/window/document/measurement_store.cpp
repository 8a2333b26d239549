#include "app/window/document/measurement_store.h"

#include "model/analysis/legality.h"

#include <utility>

namespace lw {

void MeasurementStore::recordMeasurements(const NodeResults& nodeResults) {
    const RunOptions& runOptions = scheduler_.getRunOptions();
    // The scheduler gets new sizes and inputs slightly after the document.
    if (runOptions.parameters != document_.getState().parameters ||
        runOptions.inputFiles != document_.getState().inputFiles)
        return;
    const RunConditions conditions = document_.getRunConditions(runOptions.threadCount);
    for (std::size_t node = 0; node < nodeResults.size(); ++node) {
        const MeasurementScheduler::MeasurementResult* result = nodeResults[node];
        if (result == nullptr || !result->isFinal || !result->errorMessage.isEmpty() ||
            result->measurement.isSaved)
            continue;
        // A failure is recorded too, since it supersedes a saved success.
        document_.getResults()
            .updateResultSet(conditions)
            .measurements[document_.getHistory().getNodes()[node].exploration->edits] =
            result->measurement;
    }
}

void MeasurementStore::restoreMeasurements() {
    jobQueue_.cancelJob();
    const RunConditions conditions =
        document_.getRunConditions(scheduler_.getRunOptions().threadCount);
    if (std::exchange(restoredConditions_, conditions) != conditions)
        restoredVariants_.clear();
    const ResultSet* resultSet = document_.getResults().findResultSet(conditions);
    if (resultSet == nullptr)
        return;
    const History& history = document_.getHistory();
    std::vector<std::pair<std::shared_ptr<const Exploration>, Measurement>> savedVariants;
    for (const History::Node& node : history.getNodes())
        if (const Measurement* measurement = resultSet->findMeasurement(node.exploration->edits);
            measurement != nullptr && measurement->isSaved &&
            !restoredVariants_.contains(node.exploration->edits))
            savedVariants.emplace(node.exploration.get() == &history.getCurrentExploration()
                                      ? savedVariants.begin()
                                      : savedVariants.end(),
                                  node.exploration, *measurement);
    const auto restoreMeasurement = [this](const std::shared_ptr<const Exploration>& exploration,
                                           Measurement measurement, bool isLegal) {
        restoredVariants_.insert(exploration->edits);
        const MeasurementScheduler::MeasurementResult* result = scheduler_.findResult(exploration);
        if (!isLegal || (result != nullptr && result->isFinal))
            return;
        measurement.parameters = scheduler_.getRunOptions().parameters;
        scheduler_.storeMeasurement(exploration->variant, measurement);
    };
    if (!savedVariants.empty())
        jobQueue_.startJob([savedVariants, restoreMeasurement](const JobQueue::Job& job) {
            for (const auto& [exploration, measurement] : savedVariants)
                if (!job.getStopToken().stop_requested())
                    job.postResult(std::bind_front(
                        restoreMeasurement, exploration, measurement,
                        checkLegality(exploration->variant, 0).legality == Legality::Legal));
        });
}

void MeasurementStore::resetRestoredVariants() {
    jobQueue_.cancelJob();
    restoredVariants_.clear();
}

} // namespace lw
