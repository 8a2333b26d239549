// One schedule's half of the iteration diagram: the screen position of each point.
#pragma once

#include "model/reports/iteration_sample.h"
#include "views/common/theme.h"

#include <QLineF>
#include <QPolygonF>

namespace lw {

/// The camera, which all panels share.
struct Viewpoint {
    double yaw = 0.5;    ///< Of a 3D diagram, in radians.
    double pitch = 0.38; ///< Likewise.
    double zoom = 1;     ///< Relative to the scale at which the panels fit.
    QPointF pan;         ///< In pixels.
    bool operator==(const Viewpoint&) const = default;
};

/// The edge of a 3D diagram's bounding box that carries the ticks of one axis.
struct AxisEdge {
    GridPosition start{};
    QLineF line;
    QPointF normal; ///< A unit vector that points away from the box.
    QPointF titleCenter;
};

struct Panel {
    /// `panelSample` must outlive the panel. It has no geometry until setGeometry is called.
    Panel(const IterationSample& panelSample, bool isCurrentSide, const Theme& theme,
          const Viewpoint& viewpoint);

    const IterationSample* sample;
    const SampleLayout* side;
    std::size_t horizontalAxis = 0; ///< The window axis that runs to the right.
    std::size_t verticalAxis = 1;   ///< The window axis that runs downwards.
    QSizeF gridSize;                ///< Of the projected points, in units of `gridSpacing`.
    QMarginsF margins;              ///< The space for the title and the axes.
    double lineHeight = 0;

    QRectF bounds;
    QRectF plotRect;        ///< The part of the grid that is in view.
    double gridSpacing = 1; ///< Pixels from one iteration to the next.
    double pointRadius = 1; ///< In pixels.
    std::vector<QPointF> screenPositions;

    /// `gridCorner` is the top left corner of the grid before `viewpoint` zooms and pans it.
    void setGeometry(const QRectF& area, QPointF gridCorner, double spacing,
                     const Viewpoint& viewpoint);

    /// Returns a copy whose points are at `positions`. If `keepsInView` is set, the copy is moved
    /// and shrunk as far as necessary to keep them within `bounds`.
    Panel withPositions(std::vector<QPointF> positions, bool keepsInView) const;

    bool isCurrent() const { return side == &sample->currentLayout; }
    bool isThreeDimensional() const { return sample->window.axes.size() == 3; }
    QPointF projectPoint(const GridPosition& position) const;

    /// Returns the distance of `position` from the viewer, from 0 to 1 within the 3D bounding box.
    double computeDepth(const GridPosition& position) const;

    /// The corners of the 3D bounding box, which leaves half a unit around the points.
    std::pair<GridPosition, GridPosition> getBoundingBox() const;
    AxisEdge findAxisEdge(std::size_t axis) const;

    /// The area that points may occupy.
    QRectF getViewportRect() const { return bounds.marginsRemoved(margins); }
    QRectF getTitleRect() const;

    /// The rectangles that hold the titles and the ticks of the 2D axes.
    QRectF getHorizontalAxisRect() const;
    QRectF getVerticalAxisRect() const;

    std::optional<std::size_t> findPointAt(QPointF position) const;

    /// Returns the padded convex hull of the points of `statement` that are within the window.
    QPolygonF computeOutline(std::size_t statement) const;
    double getOutlinePadding() const { return std::max(pointRadius + 5, gridSpacing * 0.4); }

private:
    std::array<QPointF, 3> axisDirections_;
    GridPosition viewDirection_{};
    QPointF screenOrigin_;
};

/// The convex hull of squares of half-width `padding` around the points.
QPolygonF computePaddedHull(std::vector<QPointF> points, double padding);

} // namespace lw
