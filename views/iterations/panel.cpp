#include "views/iterations/panel.h"

#include "views/common/drawing.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// The space around the outermost points of a 2D panel, in grid units.
constexpr double gridPadding = 0.65;

std::vector<QPointF> computeConvexHull(std::vector<QPointF> points) {
    std::ranges::sort(points, {}, [](QPointF point) { return std::pair(point.x(), point.y()); });
    std::vector<QPointF> hull;
    for (int pass = 0; pass < 2 && points.size() > 1; ++pass) {
        const std::size_t chainStart = hull.size();
        for (const QPointF point : points) {
            const auto turnsLeft = [&] {
                const QPointF edge = hull.back() - hull[hull.size() - 2];
                const QPointF nextEdge = point - hull.back();
                return edge.x() * nextEdge.y() - edge.y() * nextEdge.x() > 1e-6;
            };
            while (hull.size() >= chainStart + 2 && !turnsLeft())
                hull.pop_back();
            hull.push_back(point);
        }
        hull.pop_back();
        std::ranges::reverse(points);
    }
    return hull.empty() ? points : hull;
}

double computeMaxTickWidth(const std::vector<AxisTick>& ticks, const Theme& theme) {
    double width = 0;
    for (const AxisTick& tick : ticks)
        width = std::max(width, getTextWidth(makeSmaller(theme.font), QString::number(tick.value)));
    return width;
}

} // namespace

Panel::Panel(const IterationSample& panelSample, bool isCurrentSide, const Theme& theme,
             const Viewpoint& viewpoint)
    : sample(&panelSample),
      side(isCurrentSide ? &panelSample.currentLayout : &panelSample.originalLayout),
      lineHeight(getLineHeight(theme.font)) {
    if (side->isTransposed)
        std::swap(horizontalAxis, verticalAxis);
    axisDirections_[horizontalAxis] = {1, 0};
    axisDirections_[verticalAxis] = {0, 1};
    const double sideMargin =
        lineHeight + computeMaxTickWidth(side->ticks[verticalAxis], theme) + 10;
    margins = {sideMargin, 3 * lineHeight + 4, 10, 6};
    gridSize = {2 * gridPadding, 2 * gridPadding};
    if (isThreeDimensional()) {
        const double sinYaw = std::sin(viewpoint.yaw);
        const double cosYaw = std::cos(viewpoint.yaw);
        const double sinPitch = std::sin(viewpoint.pitch);
        const double cosPitch = std::cos(viewpoint.pitch);
        axisDirections_[horizontalAxis] = {cosYaw, sinYaw * sinPitch};
        axisDirections_[verticalAxis] = {0, cosPitch};
        axisDirections_[2] = {sinYaw, -cosYaw * sinPitch};
        viewDirection_[horizontalAxis] = -sinYaw * cosPitch;
        viewDirection_[verticalAxis] = sinPitch;
        viewDirection_[2] = cosYaw * cosPitch;
        margins = {sideMargin + 2, lineHeight + 6, 1.5 * lineHeight, 2 * lineHeight + 4};
        gridSize = {0, 0};
    }
    for (std::size_t axis = 0; axis < 3; ++axis)
        gridSize +=
            QSizeF(std::abs(axisDirections_[axis].x()), std::abs(axisDirections_[axis].y())) *
            (side->maxPosition[axis] - side->minPosition[axis] + (isThreeDimensional() ? 1 : 0));
}

void Panel::setGeometry(const QRectF& area, QPointF gridCorner, double spacing,
                        const Viewpoint& viewpoint) {
    bounds = area;
    gridSpacing = spacing * viewpoint.zoom;
    const QRectF viewportRect = getViewportRect();
    const QRectF gridRect(viewportRect.center() + viewpoint.pan +
                              (gridCorner - viewportRect.center()) * viewpoint.zoom,
                          gridSize * gridSpacing);
    const auto clampToViewport = [&](QPointF corner) {
        return QPointF(std::max(viewportRect.left(), std::min(corner.x(), viewportRect.right())),
                       std::max(viewportRect.top(), std::min(corner.y(), viewportRect.bottom())));
    };
    plotRect = {clampToViewport(gridRect.topLeft()), clampToViewport(gridRect.bottomRight())};
    screenOrigin_ = gridRect.center();
    for (std::size_t axis = 0; axis < 3; ++axis)
        screenOrigin_ -= axisDirections_[axis] * gridSpacing *
                         (side->minPosition[axis] + side->maxPosition[axis]) / 2;

    const double overlapFactor = std::sqrt(static_cast<double>(
        std::max({1UZ, sample->originalLayout.overlapCount, sample->currentLayout.overlapCount})));
    pointRadius = std::clamp(gridSpacing * (isThreeDimensional() ? 0.11 : 0.18) / overlapFactor,
                             1.0, 0.55 * lineHeight);
    screenPositions.clear();
    screenPositions.reserve(side->pointLayouts.size());
    for (const PointLayout& point : side->pointLayouts) {
        const double offset =
            point.overlapOffset * gridSpacing * (side->overlapCount == 2 ? 0.3 : 0.5);
        screenPositions.push_back(projectPoint(point.position) + QPointF(offset, offset));
    }
}

Panel Panel::withPositions(std::vector<QPointF> positions, bool keepsInView) const {
    Panel panel = *this;
    panel.screenPositions = std::move(positions);
    if (!keepsInView)
        return panel;
    const double padding = gridSpacing * 0.4;
    const QRectF gridRect = plotRect | QPolygonF(QList<QPointF>(panel.screenPositions.begin(),
                                                                panel.screenPositions.end()))
                                           .boundingRect()
                                           .adjusted(-padding, -padding, padding, padding);
    const QRectF viewportRect = getViewportRect();
    const double factor = std::min(
        {1.0, viewportRect.width() / gridRect.width(), viewportRect.height() / gridRect.height()});
    const QSizeF size = gridRect.size() * factor;
    const QPointF corner(std::max(viewportRect.left(),
                                  std::min(gridRect.left(), viewportRect.right() - size.width())),
                         std::max(viewportRect.top(),
                                  std::min(gridRect.top(), viewportRect.bottom() - size.height())));
    const auto transformPoint = [&](QPointF point) {
        return corner + (point - gridRect.topLeft()) * factor;
    };
    std::ranges::transform(panel.screenPositions, panel.screenPositions.begin(), transformPoint);
    panel.screenOrigin_ = transformPoint(screenOrigin_);
    panel.plotRect = {corner, size};
    panel.gridSpacing *= factor;
    panel.pointRadius = std::max(1.0, pointRadius * factor);
    return panel;
}

QPointF Panel::projectPoint(const GridPosition& position) const {
    return screenOrigin_ + (axisDirections_[0] * position[0] + axisDirections_[1] * position[1] +
                            axisDirections_[2] * position[2]) *
                               gridSpacing;
}

double Panel::computeDepth(const GridPosition& position) const {
    double depth = 0;
    double depthRange = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double minPosition = side->minPosition[axis];
        const double maxPosition = side->maxPosition[axis];
        depth += viewDirection_[axis] * (position[axis] - (minPosition + maxPosition) / 2);
        depthRange += std::abs(viewDirection_[axis]) * (maxPosition - minPosition + 1);
    }
    return depthRange > 0 ? 0.5 + depth / depthRange : 0;
}

std::pair<GridPosition, GridPosition> Panel::getBoundingBox() const {
    std::pair box(side->minPosition, side->maxPosition);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        box.first[axis] -= 0.5;
        box.second[axis] += 0.5;
    }
    return box;
}

/// The edge lies on the box's silhouette, on the left or at the bottom, so nothing covers its
/// labels.
AxisEdge Panel::findAxisEdge(std::size_t axis) const {
    const QPointF direction = axisDirections_[axis];
    const double length = std::hypot(direction.x(), direction.y());
    AxisEdge edge{.normal = length > 1e-6 ? QPointF(-direction.y(), direction.x()) / length
                                          : QPointF(0, 1)};
    if (axis == verticalAxis ? edge.normal.x() > 0 : edge.normal.y() < 0)
        edge.normal = -edge.normal;
    const auto [minCorner, maxCorner] = getBoundingBox();
    for (std::size_t other = 0; other < 3; ++other)
        edge.start[other] =
            other != axis && QPointF::dotProduct(axisDirections_[other], edge.normal) > 0
                ? maxCorner[other]
                : minCorner[other];
    GridPosition end = edge.start;
    end[axis] = maxCorner[axis];
    edge.line = {projectPoint(edge.start), projectPoint(end)};
    const double distance =
        axis == verticalAxis ? margins.left() - 0.6 * lineHeight - 2 : 1.6 * lineHeight + 2;
    const QPointF center = edge.line.center() + edge.normal * distance;
    const double inset = lineHeight / 2;
    edge.titleCenter = {
        std::max(bounds.left() + inset, std::min(center.x(), bounds.right() - inset)),
        std::max(bounds.top() + margins.top(), std::min(center.y(), bounds.bottom() - inset))};
    return edge;
}

QRectF Panel::getTitleRect() const {
    return {bounds.left() + 4, plotRect.top() - margins.top() + 3, bounds.width() - 8, lineHeight};
}

QRectF Panel::getHorizontalAxisRect() const {
    return {plotRect.left(), plotRect.top() - 2 * lineHeight, plotRect.width(), 2 * lineHeight - 1};
}

QRectF Panel::getVerticalAxisRect() const {
    return {plotRect.left() - margins.left(), plotRect.top(), margins.left() - 1,
            plotRect.height()};
}

std::optional<std::size_t> Panel::findPointAt(QPointF position) const {
    const auto computeSquaredDistance = [&](QPointF screenPosition) {
        return QPointF::dotProduct(screenPosition - position, screenPosition - position);
    };
    const auto nearestPosition =
        std::ranges::min_element(screenPositions, {}, computeSquaredDistance);
    if (nearestPosition == screenPositions.end() || !plotRect.contains(position) ||
        std::sqrt(computeSquaredDistance(*nearestPosition)) > pointRadius + 4)
        return std::nullopt;
    return nearestPosition - screenPositions.begin();
}

QPolygonF Panel::computeOutline(std::size_t statement) const {
    std::vector<QPointF> positions;
    for (std::size_t point = 0; point < screenPositions.size(); ++point)
        if (sample->points[point].statement == statement &&
            !side->pointLayouts[point].isOutsideWindow)
            positions.push_back(screenPositions[point]);
    return computePaddedHull(std::move(positions), getOutlinePadding());
}

QPolygonF computePaddedHull(std::vector<QPointF> points, double padding) {
    std::vector<QPointF> corners;
    for (const QPointF point : computeConvexHull(std::move(points)))
        for (const QPointF offset :
             {QPointF(-1, -1), QPointF(1, -1), QPointF(1, 1), QPointF(-1, 1)})
            corners.push_back(point + offset * padding);
    const std::vector<QPointF> hull = computeConvexHull(std::move(corners));
    return QList<QPointF>(hull.begin(), hull.end());
}

} // namespace lw
