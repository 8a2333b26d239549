#include "app/window/presenters/sweep_presenter.h"

#include "app/session/sweep_values.h"
#include "app/window/document/sweep_summary.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace lw {
namespace {

/// Fills in the result of `cell`, whose edits from `firstEdit` on apply to `baseVariant`. Returns
/// the cell's variant.
Variant measureSweepCell(SweepRecord::Cell& cell, const Variant& baseVariant, std::size_t firstEdit,
                         const std::function<Measurement(const Variant&)>& measureVariant) {
    Variant variant = baseVariant;
    try {
        for (std::size_t editIndex = firstEdit; editIndex < cell.edits.size(); ++editIndex)
            variant = applyScript(variant, cell.edits[editIndex]);
        if (const Verdict verdict = checkLegality(variant, 1);
            verdict.legality != Legality::Legal) {
            cell.statusText = toString(verdict.legality);
            cell.statusDetails = describeVerdict(*variant.kernel, verdict);
        } else {
            cell.measurement = measureVariant(variant);
        }
    } catch (const Cancelled&) {
        throw;
    } catch (const std::runtime_error& error) {
        cell.statusText = "refused";
        cell.statusDetails = error.what();
    }
    return variant;
}

SweepRecord createSweepRecord(const std::array<SweepAxis, 2>& axes, const EditList& currentEdits) {
    const auto& [rowAxis, columnAxis] = axes;
    SweepRecord sweep{{rowAxis.tileSize.loopName.toStdString(), rowAxis.values},
                      {columnAxis.tileSize.loopName.toStdString(), columnAxis.values}};
    for (const long rowValue : rowAxis.values)
        for (const long columnValue : columnAxis.values) {
            EditList& edits = sweep.cells.emplace_back(currentEdits).edits;
            for (const auto& [tileSize, value] : {std::pair(rowAxis.tileSize, rowValue),
                                                  std::pair(columnAxis.tileSize, columnValue)})
                edits[tileSize.editIndex] =
                    withTileSize(edits[tileSize.editIndex], tileSize, value);
        }
    return sweep;
}

std::vector<long> proposeTileSizeValues(const History& history, const TileSize& tileSize,
                                        const ParameterValues& parameters) {
    const History::Node& node = history.getNodes()[tileSize.historyNode];
    long tripCount = std::numeric_limits<int>::max();
    try {
        std::vector<Step> steps = parseScript(node.exploration->edits.back());
        const Step tilingStep = steps[tileSize.stepIndex];
        steps.resize(tileSize.stepIndex);
        tripCount = computeTiledTripCount(
            applySteps(history.getNodes()[node.parent].exploration->variant, steps), tilingStep,
            tileSize.sizeIndex, parameters);
    } catch (const DiagnosticError&) { // NOLINT(bugprone-empty-catch): propose without a bound
    }
    return proposeSweepValues(tileSize.value, tripCount);
}

/// Cells near the current tile sizes come first, since the sweep may be stopped early.
std::vector<std::size_t> computeMeasurementOrder(const std::array<SweepAxis, 2>& axes) {
    const auto computeLogDistance = [](const SweepAxis& axis, std::size_t index) {
        return std::abs(std::log(static_cast<double>(axis.values[index]) /
                                 static_cast<double>(axis.tileSize.value)));
    };
    const std::size_t columnCount = axes[1].values.size();
    std::vector<std::size_t> cellOrder(axes[0].values.size() * columnCount);
    std::ranges::iota(cellOrder, 0);
    std::ranges::sort(cellOrder, {}, [&](std::size_t cellIndex) {
        return std::pair(computeLogDistance(axes[0], cellIndex / columnCount) +
                             computeLogDistance(axes[1], cellIndex % columnCount),
                         cellIndex);
    });
    return cellOrder;
}

} // namespace

SweepPresenter::SweepPresenter(Document& document, const Panes& panes,
                               MeasurementScheduler& scheduler)
    : document_(document), view_(*panes.sweepView), scheduler_(scheduler),
      proposalUpdater_(&view_, [this] { startProposalJob(); }) {
    connect(&view_, &SweepView::startRequested, this, &SweepPresenter::startSweep);
    connect(&view_, &SweepView::stopRequested, &scheduler, &MeasurementScheduler::stopExclusiveJob);
    connect(&view_.getHeatMap(), &HeatMap::cellActivated, this, &SweepPresenter::applyCell);
    connect(&scheduler, &MeasurementScheduler::runOptionsChanged, this,
            &SweepPresenter::invalidateSweep);
    connect(&scheduler, &MeasurementScheduler::resultsChanged, this, [this] {
        if (std::exchange(isTimingEnabled_, scheduler_.isEnabled()) != scheduler_.isEnabled())
            updateView();
    });
    connect(&document, &Document::kernelReplaced, this, &SweepPresenter::invalidateSweep);
    connect(&document, &Document::changed, this, &SweepPresenter::onDocumentChanged);
}

void SweepPresenter::onDocumentChanged() {
    jobQueue_.cancelJob();
    isStartPending_ = false;
    view_.setTileSizes(findTileSizes(document_.getHistory()));
    hasCurrentProposals_ = view_.getTileSizes().size() < 2;
    proposalUpdater_.invalidateView();
    updateView();
}

void SweepPresenter::startProposalJob() {
    if (hasCurrentProposals_)
        return;
    jobQueue_.startComputation(
        [history = document_.getHistory(), tileSizes = view_.getTileSizes(),
         parameters = document_.getState().parameters] {
            std::vector<std::vector<long>> proposals;
            proposals.reserve(tileSizes.size());
            for (const TileSize& tileSize : tileSizes)
                proposals.push_back(proposeTileSizeValues(history, tileSize, parameters));
            return proposals;
        },
        [this](std::vector<std::vector<long>> proposals) {
            hasCurrentProposals_ = true;
            view_.setProposedValues(std::move(proposals));
            if (std::exchange(isStartPending_, false))
                startSweep();
        });
}

void SweepPresenter::startSweep() {
    showPane(&view_);
    if (!scheduler_.isEnabled())
        return;
    if (!hasCurrentProposals_ && view_.usesProposedValues()) {
        isStartPending_ = true;
        return;
    }
    try {
        if (scheduler_.hasExclusiveJob())
            throw InputError("stop the " + scheduler_.getExclusiveJobName().toStdString() +
                             " first");
        if (!document_.getVariant().unknownReason.empty())
            throw InputError(document_.getVariant().unknownReason);
        startMeasurements(view_.getAxes());
        updateView();
    } catch (const InputError& error) {
        view_.setStatus(QString("Cannot sweep: ") + error.what() + '.');
    }
}

void SweepPresenter::startMeasurements(const std::array<SweepAxis, 2>& axes) {
    const SweepRecord sweep = createSweepRecord(axes, document_.getCurrentExploration()->edits);
    const std::optional<SweepRecord> previousSweep =
        std::exchange(document_.getResults().updateResultSet(getRunConditions()).sweep, sweep);
    const auto showRunningCell = [this](std::size_t cellIndex) {
        runningCell_ = cellIndex;
        updateView();
    };
    const auto recordCell = [this](std::size_t cellIndex, const SweepRecord::Cell& cell,
                                   const Variant& variant) {
        runningCell_.reset();
        if (isOutdated_)
            return;
        if (auto& storedSweep = document_.getResults().updateResultSet(getRunConditions()).sweep)
            storedSweep->cells[cellIndex] = cell;
        if (cell.measurement) {
            hasMeasuredCell_ = true;
            scheduler_.storeMeasurement(variant, *cell.measurement);
            document_.markResultsUnsaved();
        }
        updateView();
    };
    const TileSize earliestTileSize =
        std::ranges::min({axes[0].tileSize, axes[1].tileSize}, {}, &TileSize::editIndex);
    const std::vector<History::Node>& nodes = document_.getHistory().getNodes();
    const auto runSweep =
        [showRunningCell, recordCell, sweep, cellOrder = computeMeasurementOrder(axes),
         firstEdit = earliestTileSize.editIndex, options = scheduler_.getRunOptions(),
         baseVariant = nodes[nodes[earliestTileSize.historyNode].parent].exploration->variant](
            Measurer& measurer, const JobQueue::Job& job, const std::stop_token& stopToken) {
            const auto measureVariant = [&](const Variant& variant) {
                return measurer.measureVariant(variant, options, stopToken);
            };
            for (const std::size_t cellIndex : cellOrder) {
                job.postResult(std::bind_front(showRunningCell, cellIndex));
                SweepRecord::Cell cell = sweep.cells[cellIndex];
                const Variant cellVariant =
                    measureSweepCell(cell, baseVariant, firstEdit, measureVariant);
                job.postResult(std::bind_front(recordCell, cellIndex, cell, cellVariant));
                if (stopToken.stop_requested())
                    return;
            }
        };
    isRunning_ = true;
    isOutdated_ = false;
    hasMeasuredCell_ = false;
    scheduler_.startExclusiveJob(
        "sweep", runSweep, [this, previousSweep](const QString& /*errorMessage*/) {
            if (previousSweep && !hasMeasuredCell_ && !isOutdated_)
                document_.getResults().updateResultSet(getRunConditions()).sweep = previousSweep;
            isRunning_ = false;
            runningCell_.reset();
            updateView();
        });
}

void SweepPresenter::applyCell(std::size_t cellIndex) {
    if (const ResultSet* resultSet = findDisplayedSet(); resultSet != nullptr && resultSet->sweep)
        document_.replayEditLines(joinStrings(resultSet->sweep->cells[cellIndex].edits, "\n"));
}

RunConditions SweepPresenter::getRunConditions() const {
    return document_.getRunConditions(scheduler_.getRunOptions().threadCount);
}

const ResultSet* SweepPresenter::findDisplayedSet() const {
    return document_.getResults().findDisplayedSet(
        getRunConditions(), [](const ResultSet& resultSet) { return resultSet.sweep.has_value(); });
}

void SweepPresenter::updateView() {
    if (!document_.isOpen())
        return;
    HeatMapGrid grid;
    QString status = "Measures a grid of two tile sizes from the history, with the later steps "
                     "reapplied.";
    if (const ResultSet* resultSet = findDisplayedSet(); resultSet != nullptr && resultSet->sweep) {
        grid = buildHeatMapGrid(*resultSet->sweep, document_.getCurrentExploration()->edits);
        grid.isFromOtherMachine = resultSet->conditions.machine != getHostMachineInfo();
        if (runningCell_ && !isOutdated_ && *runningCell_ < grid.cells.size())
            grid.cells[*runningCell_].valueText = "…";
        status = describeSweep(*resultSet->sweep, resultSet->conditions, grid);
    }
    view_.getHeatMap().setGrid(std::move(grid));
    view_.getHeatMap().setPlaceholderText(view_.getTileSizes().size() < 2
                                              ? "Tile two loops first (Ctrl+T)"
                                              : "No sweep at these sizes yet");
    view_.setState(isRunning_, scheduler_.isEnabled());
    view_.setStatus(scheduler_.isEnabled() ? status : "Timing is off. " + status);
}

void SweepPresenter::invalidateSweep() {
    isOutdated_ = true;
    if (isRunning_)
        scheduler_.stopExclusiveJob();
    updateView();
}

} // namespace lw
