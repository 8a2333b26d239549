// Arranges the panels of the iteration diagram in rows and columns, all at one scale.
#pragma once

#include "views/iterations/panel.h"

namespace lw {

/// Sets the geometry of `panels`, in the arrangement that gives the largest grid spacing up to
/// `maxSpacing`. Every `groupSize` consecutive panels stay side by side, or one above the other.
/// Returns the size that they need at that spacing.
QSizeF arrangePanels(std::vector<Panel>& panels, std::size_t groupSize, const QRectF& area,
                     double maxSpacing, const Viewpoint& viewpoint);

} // namespace lw
