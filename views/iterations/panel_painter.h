// Paints the contents of a panel in layers, so that a view can cache the static ones.
#pragma once

#include "views/iterations/iteration_style.h"

#include <QPainter>

namespace lw {

/// Clips `painter` to the panel's viewport for as long as it exists, unless `isClipped` is false.
class PanelPainter {
public:
    PanelPainter(QPainter& painter, const Theme& theme, const Panel& panel, bool isClipped = true);
    ~PanelPainter() { painter_.restore(); }
    PanelPainter(const PanelPainter&) = delete;
    PanelPainter& operator=(const PanelPainter&) = delete;

    /// The nests, tiles, register blocks and vectors.
    void paintGroups() const;

    /// With many `arrows`, omits the arrowheads and, if `isMoving`, antialiasing.
    void paintArrows(const std::vector<DependenceArrow>& arrows, bool isMoving) const;

    /// Points that run after `playhead` are faint, and the one at `playhead` has a ring.
    void paintPoints(ColorMode colorMode, std::optional<std::size_t> playhead) const;

    void paintArrow(const DependenceArrow& arrow, const QColor& color, double width) const;
    void paintRing(std::size_t point, const QColor& color) const;

    /// Circles the two iterations of the violated dependence, if `arrows` has a witness.
    void paintWitness(const std::vector<DependenceArrow>& arrows) const;

private:
    /// Returns the grid positions of the points, by their nest and their non-negative `index`.
    std::map<std::pair<int, int>, std::vector<GridPosition>>
    groupPositions(int PointLayout::* index) const;

    /// Encloses `positions` with the current pen and brush. `padding` is in grid units.
    void paintEnclosure(const std::vector<GridPosition>& positions, double padding) const;
    void paintBox3D(const std::vector<GridPosition>& positions, double padding) const;
    void paintNests() const;
    /// A capsule around each vector, with a ring for each lane that is masked off.
    void paintLanes() const;
    bool isInView(QPointF from, QPointF to) const;

    QPainter& painter_;
    const Theme& theme_;
    const Panel& panel_;
    QRectF clipRect_;
};

} // namespace lw
