#include "views/iterations/panel_grid.h"

#include <algorithm>

namespace lw {
namespace {

/// A row or a column.
struct GridTrack {
    double marginLength = 0; ///< In pixels.
    double gridLength = 0;   ///< In units of the grid spacing.
};

struct PanelGrid {
    std::vector<std::pair<std::size_t, std::size_t>> cells; ///< The row and column of each panel.
    std::vector<GridTrack> rows;
    std::vector<GridTrack> columns;
    double spacing = 0;
};

GridTrack sumTracks(const std::vector<GridTrack>& tracks) {
    GridTrack sum;
    for (const GridTrack& track : tracks)
        sum = {sum.marginLength + track.marginLength, sum.gridLength + track.gridLength};
    return sum;
}

double computeTrackLength(const GridTrack& track, double spacing) {
    return track.marginLength + track.gridLength * spacing;
}

void growTrack(std::vector<GridTrack>& tracks, std::size_t index, GridTrack minimum) {
    tracks.resize(std::max(tracks.size(), index + 1));
    tracks[index] = {std::max(tracks[index].marginLength, minimum.marginLength),
                     std::max(tracks[index].gridLength, minimum.gridLength)};
}

PanelGrid buildPanelGrid(const std::vector<Panel>& panels, std::size_t groupSize,
                         std::size_t groupsPerRow, bool isStacked, QSizeF size) {
    PanelGrid grid;
    grid.cells.reserve(panels.size());
    for (const Panel& panel : panels) {
        const std::size_t group = grid.cells.size() / groupSize;
        const std::size_t member = grid.cells.size() % groupSize;
        const auto [row, column] =
            isStacked ? std::pair(group / groupsPerRow * groupSize + member, group % groupsPerRow)
                      : std::pair(group / groupsPerRow, group % groupsPerRow * groupSize + member);
        grid.cells.emplace_back(row, column);
        growTrack(grid.rows, row,
                  {panel.margins.top() + panel.margins.bottom(), panel.gridSize.height()});
        growTrack(grid.columns, column,
                  {panel.margins.left() + panel.margins.right(), panel.gridSize.width()});
    }
    const GridTrack width = sumTracks(grid.columns);
    const GridTrack height = sumTracks(grid.rows);
    grid.spacing = std::min((size.width() - width.marginLength) / width.gridLength,
                            (size.height() - height.marginLength) / height.gridLength);
    return grid;
}

/// Returns the boundaries of `tracks`, which share the unused part of `length` equally.
std::vector<double> computeTrackEdges(const std::vector<GridTrack>& tracks, double spacing,
                                      double start, double length) {
    const double extraLength = (length - computeTrackLength(sumTracks(tracks), spacing)) /
                               static_cast<double>(tracks.size());
    std::vector<double> edges{start};
    edges.reserve(tracks.size() + 1);
    for (const GridTrack& track : tracks)
        edges.push_back(edges.back() + computeTrackLength(track, spacing) + extraLength);
    edges.back() = start + length;
    return edges;
}

} // namespace

QSizeF arrangePanels(std::vector<Panel>& panels, std::size_t groupSize, const QRectF& area,
                     double maxSpacing, const Viewpoint& viewpoint) {
    if (panels.empty())
        return {};
    PanelGrid grid;
    for (const bool isStacked : {false, true})
        for (std::size_t groupsPerRow = 1; groupsPerRow <= panels.size() / groupSize;
             ++groupsPerRow) {
            PanelGrid candidate =
                buildPanelGrid(panels, groupSize, groupsPerRow, isStacked, area.size());
            candidate.spacing = std::min(candidate.spacing, maxSpacing);
            if (grid.cells.empty() || candidate.spacing > grid.spacing)
                grid = std::move(candidate);
        }
    const double spacing = std::max(grid.spacing, 1e-9);
    const std::vector<double> rowEdges =
        computeTrackEdges(grid.rows, spacing, area.top(), area.height());
    const std::vector<double> columnEdges =
        computeTrackEdges(grid.columns, spacing, area.left(), area.width());
    for (std::size_t index = 0; index < panels.size(); ++index) {
        const auto [row, column] = grid.cells[index];
        const QRectF bounds(QPointF(columnEdges[column], rowEdges[row]),
                            QPointF(columnEdges[column + 1], rowEdges[row + 1]));
        // The grids of one row or column start at the same coordinate.
        const QPointF halfSize =
            QPointF(grid.columns[column].gridLength, grid.rows[row].gridLength) * spacing / 2;
        panels[index].setGeometry(bounds,
                                  bounds.marginsRemoved(panels[index].margins).center() - halfSize,
                                  spacing, viewpoint);
    }
    return {computeTrackLength(sumTracks(grid.columns), spacing),
            computeTrackLength(sumTracks(grid.rows), spacing)};
}

} // namespace lw
