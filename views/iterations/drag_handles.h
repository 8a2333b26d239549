// The handles by which a statement's outline can be dragged.
#pragma once

#include "views/iterations/panel.h"

namespace lw {

constexpr double handleHitRadius = 8;

/// All handles lie on `outline`, and no two are within reach of one click.
struct DragHandles {
    QPolygonF outline;
    std::vector<QPointF> cornerHandles; ///< To skew.
    std::vector<QPointF> edgeHandles;   ///< To reverse, in pairs: left and right, top and bottom.
};

DragHandles computeDragHandles(const Panel& panel, std::size_t statement);

} // namespace lw
