#include "views/iterations/panel_painter.h"

#include "views/common/drawing.h"
#include "views/iterations/axis_painter.h"

#include <QPainterPath>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lw {
namespace {

constexpr std::size_t maxDetailedArrowCount = 1000;
constexpr std::size_t maxWideArrowCount = 250;
constexpr std::size_t maxDetailedMovingArrowCount = 500;
constexpr std::size_t maxRoundPointCount = 1100;

QColor getPointColor(const Theme& theme, const Panel& panel, std::size_t point,
                     ColorMode colorMode) {
    const auto getIndexColor = [&](int index) {
        return index < 0 ? theme.mutedText : theme.getGroupColor(index);
    };
    constexpr double shadeCount = 32;
    switch (colorMode) {
    case ColorMode::Time:
        return theme.getGradientColor(
            std::round(shadeCount * static_cast<double>(panel.side->pointLayouts[point].rank) /
                       static_cast<double>(panel.screenPositions.size())) /
            shadeCount);
    // The original panel uses these colours too, to show which iterations are now grouped together.
    case ColorMode::Tile:
        return getIndexColor(panel.sample->currentLayout.pointLayouts[point].tileIndex);
    case ColorMode::Thread:
        return getIndexColor(panel.sample->currentLayout.pointLayouts[point].threadIndex);
    default: return theme.getCategoryColor(panel.sample->points[point].statement);
    }
}

} // namespace

PanelPainter::PanelPainter(QPainter& painter, const Theme& theme, const Panel& panel,
                           bool isClipped)
    : painter_(painter), theme_(theme), panel_(panel),
      clipRect_(panel.getViewportRect().adjusted(-2, -2, 8, 5)) {
    painter_.save();
    if (isClipped)
        painter_.setClipRect(clipRect_.toAlignedRect(), Qt::IntersectClip);
    else
        clipRect_ = painter.window();
}

bool PanelPainter::isInView(QPointF from, QPointF to) const {
    const double radius = panel_.pointRadius;
    return QRectF(from, to)
        .normalized()
        .adjusted(-radius, -radius, radius, radius)
        .intersects(clipRect_);
}

std::map<std::pair<int, int>, std::vector<GridPosition>>
PanelPainter::groupPositions(int PointLayout::* index) const {
    std::map<std::pair<int, int>, std::vector<GridPosition>> groups;
    for (const PointLayout& point : panel_.side->pointLayouts)
        if (point.*index >= 0 && !point.isOutsideWindow)
            groups[{point.nestIndex, point.*index}].push_back(point.position);
    return groups;
}

void PanelPainter::paintEnclosure(const std::vector<GridPosition>& positions,
                                  double padding) const {
    if (panel_.isThreeDimensional()) {
        paintBox3D(positions, padding);
        return;
    }
    std::vector<QPointF> points(positions.size());
    std::ranges::transform(positions, points.begin(), [&](const GridPosition& position) {
        return panel_.projectPoint(position);
    });
    painter_.drawConvexPolygon(computePaddedHull(std::move(points), padding * panel_.gridSpacing));
}

/// Omits the three edges that the box itself hides.
void PanelPainter::paintBox3D(const std::vector<GridPosition>& positions, double padding) const {
    constexpr unsigned cornerCount = 8;
    std::array<GridPosition, cornerCount> corners{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const auto [minPosition, maxPosition] = std::ranges::minmax(
            positions, {}, [&](const GridPosition& position) { return position[axis]; });
        for (unsigned corner = 0; corner < cornerCount; ++corner)
            corners[corner][axis] = ((corner >> axis) & 1U) != 0 ? maxPosition[axis] + padding
                                                                 : minPosition[axis] - padding;
    }
    std::vector<QPointF> points(cornerCount);
    std::ranges::transform(corners, points.begin(),
                           [&](const GridPosition& corner) { return panel_.projectPoint(corner); });
    const auto hiddenCorner = static_cast<unsigned>(
        std::ranges::max_element(
            corners, {}, [&](const GridPosition& corner) { return panel_.computeDepth(corner); }) -
        corners.begin());
    painter_.drawConvexPolygon(computePaddedHull(points, 0));
    const unsigned nearestCorner = hiddenCorner ^ (cornerCount - 1);
    for (const unsigned axisBit : {1U, 2U, 4U})
        painter_.drawLine(points[nearestCorner], points[nearestCorner ^ axisBit]);
}

void PanelPainter::paintNests() const {
    if (panel_.side->nestCount < 2)
        return;
    painter_.setPen(Qt::NoPen);
    for (const auto& [key, positions] : groupPositions(&PointLayout::nestIndex)) {
        const auto& points = panel_.side->pointLayouts;
        const std::size_t firstPoint =
            std::ranges::find(points, key.first, &PointLayout::nestIndex) - points.begin();
        painter_.setBrush(
            withOpacity(theme_.getCategoryColor(panel_.sample->points[firstPoint].statement), 0.1));
        paintEnclosure(positions, 0.55);
    }
}

void PanelPainter::paintGroups() const {
    paintNests();
    const bool isDense = panel_.screenPositions.size() > 2 * maxRoundPointCount;
    const auto paintAll = [&](int PointLayout::* index, const QPen& pen, const QBrush& brush,
                              double padding) {
        painter_.setPen(pen);
        painter_.setBrush(isDense ? QBrush() : brush);
        for (const auto& [group, positions] : groupPositions(index))
            paintEnclosure(positions, padding);
    };
    // In 3D, several tiles lie behind each other.
    QColor tileColor = getGroupFillColor(theme_, GroupKind::Tile);
    tileColor.setAlpha(tileColor.alpha() / (panel_.isThreeDimensional() ? 2 : 1));
    paintAll(&PointLayout::tileIndex, Qt::NoPen, tileColor, 0.44);
    paintAll(&PointLayout::registerBlockIndex, getGroupPen(theme_, GroupKind::RegisterBlock),
             getGroupFillColor(theme_, GroupKind::RegisterBlock), 0.33);
    paintLanes();
    paintAll(&PointLayout::tileIndex, getGroupPen(theme_, GroupKind::Tile), {}, 0.44);
    paintAll(&PointLayout::outerTileIndex, QPen(theme_.tintColor(theme_.text, 0.75), 2), {}, 0.5);
}

void PanelPainter::paintLanes() const {
    const double capsuleWidth = std::min(2 * panel_.pointRadius + 7, 0.56 * panel_.gridSpacing);
    for (const LaneStrip& strip : panel_.side->strips) {
        const std::size_t firstPoint = strip.points.front();
        const QPointF pointOffset =
            panel_.screenPositions[firstPoint] -
            panel_.projectPoint(panel_.side->pointLayouts[firstPoint].position);
        std::vector<GridPosition> lanes = strip.maskedPositions;
        lanes.insert(lanes.end(), {panel_.side->pointLayouts[firstPoint].position,
                                   panel_.side->pointLayouts[strip.points.back()].position});
        const auto [firstLane, lastLane] = std::ranges::minmax(
            lanes, {}, [&](const GridPosition& lane) { return lane[strip.axis]; });
        painter_.setPen(QPen(getGroupFillColor(theme_, GroupKind::Vector), capsuleWidth,
                             Qt::SolidLine, Qt::RoundCap));
        painter_.drawLine(panel_.projectPoint(firstLane) + pointOffset,
                          panel_.projectPoint(lastLane) + pointOffset + QPointF(0.01, 0));
        painter_.setPen(QPen(theme_.mutedText, 1));
        painter_.setBrush(theme_.background);
        for (const GridPosition& lane : strip.maskedPositions)
            painter_.drawEllipse(panel_.projectPoint(lane) + pointOffset, panel_.pointRadius * 0.85,
                                 panel_.pointRadius * 0.85);
    }
}

void PanelPainter::paintArrows(const std::vector<DependenceArrow>& arrows, bool isMoving) const {
    const std::vector<QPointF>& positions = panel_.screenPositions;
    std::vector<DependenceArrow> arrowsInView;
    std::ranges::copy_if(arrows, std::back_inserter(arrowsInView),
                         [&](const DependenceArrow& arrow) {
                             return isInView(positions[arrow.source], positions[arrow.target]);
                         });
    if (arrowsInView.size() <= (isMoving ? maxDetailedMovingArrowCount : maxDetailedArrowCount)) {
        // Qt strokes lines of up to one pixel much faster than wider ones.
        const double width = isMoving || arrowsInView.size() > maxWideArrowCount
                                 ? 1
                                 : std::clamp(panel_.gridSpacing / 36, 1.0, 2.0);
        for (const DependenceArrow& arrow : arrowsInView) {
            const PointLayout& target = panel_.side->pointLayouts[arrow.target];
            const double opacity = 0.5 - 0.38 * panel_.computeDepth(target.position);
            if (!arrow.isViolated || !panel_.isCurrent())
                paintArrow(arrow, theme_.tintColor(theme_.text, opacity), width);
            else if (panel_.side->pointLayouts[arrow.source].nestIndex != target.nestIndex)
                paintArrow(arrow, withOpacity(theme_.illegalColor, 0.6), 1); // These are long.
            else
                paintArrow(arrow, theme_.illegalColor, 1.6 * width);
        }
        return;
    }
    painter_.save();
    painter_.setRenderHint(QPainter::Antialiasing, !isMoving);
    for (const bool isViolation : {false, true}) {
        QList<QLineF> lines;
        for (const DependenceArrow& arrow : arrowsInView)
            if ((arrow.isViolated && panel_.isCurrent()) == isViolation)
                lines.emplace_back(positions[arrow.source], positions[arrow.target]);
        painter_.setPen(
            QPen(isViolation ? theme_.illegalColor : theme_.tintColor(theme_.text, 0.25), 0));
        painter_.drawLines(lines);
    }
    painter_.restore();
}

void PanelPainter::paintArrow(const DependenceArrow& arrow, const QColor& color,
                              double width) const {
    const QLineF chord(panel_.screenPositions[arrow.source], panel_.screenPositions[arrow.target]);
    const double clearance = panel_.pointRadius + 0.8;
    if (chord.length() <= 2 * clearance)
        return;
    // A long arrow is curved, so that it does not cross the points between its ends.
    const bool crossesNests = panel_.side->pointLayouts[arrow.source].nestIndex !=
                              panel_.side->pointLayouts[arrow.target].nestIndex;
    const double curvature =
        chord.length() > (crossesNests ? 2.6 : 1.6) * panel_.gridSpacing
            ? std::min({0.3, 0.45 * std::sqrt(panel_.gridSpacing / chord.length()),
                        1.1 * panel_.gridSpacing / chord.length()})
            : 0;
    const QPointF controlPoint = chord.center() + QPointF(chord.dy(), -chord.dx()) * curvature;
    const auto moveTowardsControl = [&](QPointF endPoint, double distance) {
        return endPoint +
               (controlPoint - endPoint) * distance / QLineF(endPoint, controlPoint).length();
    };
    const double headLength = std::min(3.6 + 1.6 * width, (chord.length() - 2 * clearance) * 0.7);
    QPainterPath path(moveTowardsControl(chord.p1(), clearance));
    if (const QPointF endPoint = moveTowardsControl(chord.p2(), clearance + headLength * 0.8);
        curvature > 0)
        path.quadTo(controlPoint, endPoint);
    else
        path.lineTo(endPoint);
    painter_.strokePath(path, makeArrowPen(arrow.kind, color, width));
    drawArrowHead(painter_, controlPoint, moveTowardsControl(chord.p2(), clearance), headLength,
                  color);
}

void PanelPainter::paintPoints(ColorMode colorMode, std::optional<std::size_t> playhead) const {
    const std::vector<QPointF>& positions = panel_.screenPositions;
    std::vector<QColor> colors(positions.size());
    for (std::size_t point = 0; point < positions.size(); ++point)
        colors[point] = playhead && panel_.side->pointLayouts[point].rank > *playhead
                            ? theme_.lineColor
                            : getPointColor(theme_, panel_, point, colorMode);
    const bool isDense = std::cmp_greater(
        std::ranges::count_if(positions,
                              [&](QPointF position) { return clipRect_.contains(position); }),
        maxRoundPointCount);
    painter_.save();
    painter_.setRenderHint(QPainter::Antialiasing, !isDense);
    painter_.setPen(Qt::NoPen);
    const auto paintPoint = [&](QPointF position, double radius, const QColor& color) {
        const QRectF box(position - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius));
        if (!box.intersects(clipRect_))
            return;
        if (isDense) {
            painter_.fillRect(box, color);
        } else {
            painter_.setBrush(color);
            painter_.drawEllipse(box);
        }
    };
    if (panel_.isThreeDimensional()) { // Distant points are smaller and paler, and drawn first.
        std::vector<std::pair<double, std::size_t>> pointsByDepth(positions.size());
        for (std::size_t point = 0; point < positions.size(); ++point)
            pointsByDepth[point] = {panel_.computeDepth(panel_.side->pointLayouts[point].position),
                                    point};
        std::ranges::sort(pointsByDepth, std::greater<>());
        for (const auto& [depth, point] : pointsByDepth)
            paintPoint(positions[point], panel_.pointRadius * (1.3 - 0.7 * depth),
                       theme_.tintColor(colors[point], std::min(1.0, 1.2 - 0.9 * depth)));
    } else {
        for (std::size_t point = 0; point < positions.size(); ++point)
            paintPoint(positions[point], panel_.pointRadius, colors[point]);
    }
    painter_.restore();
    if (const std::optional<std::size_t> point = findPointWithRank(panel_, playhead))
        paintRing(*point, theme_.text);
}

void PanelPainter::paintRing(std::size_t point, const QColor& color) const {
    painter_.setPen(QPen(color, 2));
    painter_.setBrush(Qt::NoBrush);
    painter_.drawEllipse(panel_.screenPositions[point], panel_.pointRadius + 3,
                         panel_.pointRadius + 3);
}

void PanelPainter::paintWitness(const std::vector<DependenceArrow>& arrows) const {
    if (arrows.empty() || !arrows.back().isWitness)
        return;
    const DependenceArrow& witness = arrows.back();
    const QColor color = panel_.isCurrent() ? theme_.illegalColor : theme_.text;
    paintArrow(witness, color, 2.6);
    paintRing(witness.source, color);
    paintRing(witness.target, color);
}

} // namespace lw
