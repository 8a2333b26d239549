#include "app/window/document/sweep_summary.h"

#include <algorithm>

namespace lw {
namespace {

HeatMapCell buildHeatMapCell(const SweepRecord::Cell& cell) {
    if (!cell.measurement)
        return {.valueText = toQString(cell.statusText), .tooltip = toQString(cell.statusDetails)};
    const Measurement& measurement = *cell.measurement;
    const QString summary = toQString(formatMeasurementSummary(measurement));
    const std::optional<Timing> timing = getVerifiedTiming(measurement);
    if (!timing || !measurement.baselineTiming)
        return {.valueText = measurement.hasFallenBack ? "guard fails" : "no result",
                .tooltip = summary};
    const TimingComparison comparison = compareTimings(*measurement.baselineTiming, *timing);
    const QString timeText = toQString(formatTiming(*timing));
    return {.speedup = comparison.speedup,
            .valueText = toQString(formatSpeedup(comparison.speedup)),
            .spreadText = toQString(formatSpeedupSpread(comparison)),
            .timeText = timeText.section(' ', 0, 1),
            .tooltip = summary + '\n' + timeText};
}

} // namespace

HeatMapGrid buildHeatMapGrid(const SweepRecord& sweep, const EditList& currentEdits) {
    HeatMapGrid grid{toQString(sweep.rowAxis.loopName), toQString(sweep.columnAxis.loopName),
                     sweep.rowAxis.values, sweep.columnAxis.values};
    std::vector<std::optional<Timing>> timings;
    timings.reserve(sweep.cells.size());
    for (const SweepRecord::Cell& cell : sweep.cells) {
        if (cell.edits == currentEdits)
            grid.currentCell = grid.cells.size();
        grid.cells.push_back(buildHeatMapCell(cell));
        timings.push_back(cell.measurement ? getVerifiedTiming(*cell.measurement) : std::nullopt);
    }
    const std::vector<std::size_t> fastestCells = findFastestTimings(timings);
    for (const std::size_t cellIndex : fastestCells)
        grid.cells[cellIndex].rank =
            fastestCells.size() == 1 ? HeatMapCell::Rank::Fastest : HeatMapCell::Rank::Tied;
    return grid;
}

QString describeSweep(const SweepRecord& sweep, const RunConditions& conditions,
                      const HeatMapGrid& grid) {
    const auto measuredCount =
        std::ranges::count_if(sweep.cells, [](const SweepRecord::Cell& cell) {
            return cell.measurement && getVerifiedTiming(*cell.measurement);
        });
    QString text = QString("%1 of %2 measured.").arg(measuredCount).arg(grid.cells.size());
    if (const auto tiedCount =
            std::ranges::count(grid.cells, HeatMapCell::Rank::Tied, &HeatMapCell::rank))
        text += QString(" ☆ %1 tie for the fastest, within noise.").arg(tiedCount);
    else if (std::ranges::contains(grid.cells, HeatMapCell::Rank::Fastest, &HeatMapCell::rank))
        text += measuredCount > 1 ? " ★ is the fastest, beyond noise." : "";
    text += grid.currentCell
                ? " Click a cell to apply it."
                : " The current schedule is not in the grid. Click a cell to apply it.";
    for (const SweepRecord::Cell& cell : sweep.cells)
        if (cell.measurement)
            return text + '\n' + toQString(describeResultOrigin(conditions, *cell.measurement));
    return text;
}

} // namespace lw
