// The frame of a panel: its title, its axes and, in 3D, the walls behind its points.
#pragma once

#include "views/iterations/panel.h"

class QPainter;

namespace lw {

/// Paints "Original" or "Current", followed by the instance at `playhead` or else by the nests.
void paintPanelTitle(QPainter& painter, const Theme& theme, const Panel& panel,
                     std::optional<std::size_t> playhead);

void paintPanelAxes(QPainter& painter, const Theme& theme, const Panel& panel);

/// Returns the point that runs at `rank` in the order of `panel`.
std::optional<std::size_t> findPointWithRank(const Panel& panel, std::optional<std::size_t> rank);

/// Such as "S1[i=0, j=3]".
QString formatPoint(const IterationSample& sample, std::size_t point);

} // namespace lw
