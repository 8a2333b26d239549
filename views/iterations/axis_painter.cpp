#include "views/iterations/axis_painter.h"

#include "views/common/drawing.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lw {
namespace {

/// Returns the ticks that get a label: round values, at least `minDistance` grid units apart.
std::vector<AxisTick> selectLabelledTicks(const std::vector<AxisTick>& ticks, double minDistance) {
    const long step = computeTickStep(std::min(minDistance, 1e6));
    const auto isRound = [&](const AxisTick& tick) { return tick.value % step == 0; };
    const bool hasRoundValues = std::ranges::any_of(ticks, isRound);
    std::vector<AxisTick> labelledTicks;
    for (const AxisTick& tick : ticks)
        if ((isRound(tick) || !hasRoundValues) &&
            (labelledTicks.empty() || tick.position - labelledTicks.back().position >= minDistance))
            labelledTicks.push_back(tick);
    return labelledTicks;
}

QSizeF computeTickLabelSize(const Theme& theme, const std::vector<AxisTick>& ticks) {
    const QFont font = makeSmaller(theme.font);
    QSizeF size(0, getLineHeight(font));
    for (const AxisTick& tick : ticks)
        size.setWidth(std::max(size.width(), getTextWidth(font, QString::number(tick.value))));
    return size;
}

void drawTickLabel(QPainter& painter, const Theme& theme, const AxisTick& tick, QPointF center,
                   QSizeF size, Qt::Alignment alignment) {
    QRectF box(QPointF(), size);
    box.moveCenter(center);
    drawTextLine(painter, box, QString::number(tick.value), makeSmaller(theme.font),
                 theme.mutedText, alignment);
}

/// Draws `title` along `direction`, never upside down, with an arrow that points that way.
void drawAxisTitle(QPainter& painter, const Theme& theme, const std::string& title, QPointF center,
                   QPointF direction, double maxLength) {
    const bool isReversed = direction.x() < 0 || (direction.x() == 0 && direction.y() > 0);
    const QPointF baseline = isReversed ? -direction : direction;
    const double height = getLineHeight(theme.font);
    painter.save();
    painter.translate(center);
    painter.rotate(std::atan2(baseline.y(), baseline.x()) * 180 / std::numbers::pi);
    drawTextLine(painter, QRectF(-maxLength / 2, -height / 2, maxLength, height),
                 isReversed ? "← " + toQString(title) : toQString(title) + " →",
                 makeBold(theme.codeFont), theme.accentColor, Qt::AlignHCenter);
    painter.restore();
}

void paintAxis2D(QPainter& painter, const Theme& theme, const Panel& panel, std::size_t axis) {
    const QRectF& plotRect = panel.plotRect;
    const bool isHorizontal = axis == panel.horizontalAxis;
    const QLineF axisLine(plotRect.topLeft(),
                          isHorizontal ? plotRect.topRight() : plotRect.bottomLeft());
    const auto projectOntoAxis = [&](double coordinate) {
        GridPosition position{};
        position[axis] = coordinate;
        const QPointF point = panel.projectPoint(position);
        return isHorizontal ? QPointF(point.x(), plotRect.top())
                            : QPointF(plotRect.left(), point.y());
    };
    const auto isInView = [&](QPointF point) {
        return plotRect.adjusted(-1, -1, 1, 1).contains(point);
    };
    painter.setPen(theme.lineColor);
    painter.drawLine(axisLine);

    const std::vector<AxisTick>& ticks = panel.side->ticks[axis];
    const QSizeF labelSize = computeTickLabelSize(theme, ticks);
    const QPointF labelOffset = isHorizontal ? QPointF(0, -labelSize.height() / 2 - 1)
                                             : QPointF(-labelSize.width() / 2 - 4, 0);
    painter.setPen(QPen(theme.mutedText, 1.2));
    for (const AxisTick& tick : ticks)
        if (const QPointF center = projectOntoAxis(tick.position - 1);
            tick.followsBreak && isInView(center))
            for (const double offset : {-2.0, 2.0}) {
                const QPointF markCenter =
                    center + labelOffset + (isHorizontal ? QPointF(offset, 0) : QPointF(0, offset));
                const QPointF halfMark = isHorizontal ? QPointF(2, -5) : QPointF(5, -2);
                painter.drawLine(markCenter - halfMark, markCenter + halfMark);
            }
    for (const AxisTick& tick : selectLabelledTicks(
             ticks,
             (isHorizontal ? labelSize.width() + 4 : labelSize.height() - 2) / panel.gridSpacing))
        if (const QPointF point = projectOntoAxis(tick.position); isInView(point))
            drawTickLabel(painter, theme, tick, point + labelOffset, labelSize,
                          isHorizontal ? Qt::AlignHCenter : Qt::AlignRight);
    const QPointF titleOffset = isHorizontal
                                    ? QPointF(0, -1.5 * panel.lineHeight + 1)
                                    : QPointF(-labelSize.width() - 6 - panel.lineHeight / 2, 0);
    drawAxisTitle(painter, theme, panel.side->axisTitles[axis], axisLine.center() + titleOffset,
                  isHorizontal ? QPointF(1, 0) : QPointF(0, 1),
                  isHorizontal ? panel.bounds.width() : panel.bounds.height());
}

/// Paints the face of the bounding box that is perpendicular to `axis` and behind the points.
void paintWall(QPainter& painter, const Theme& theme, const Panel& panel, std::size_t axis) {
    const auto [minCorner, maxCorner] = panel.getBoundingBox();
    GridPosition corner = minCorner;
    corner[axis] = maxCorner[axis];
    if (panel.computeDepth(corner) < panel.computeDepth(minCorner))
        corner = minCorner;
    const std::size_t firstAxis = (axis + 1) % 3;
    const std::size_t secondAxis = (axis + 2) % 3;
    const auto project = [&](double first, double second) {
        corner[firstAxis] = first;
        corner[secondAxis] = second;
        return panel.projectPoint(corner);
    };
    painter.setPen(theme.lineColor);
    painter.setBrush(theme.tintColor(theme.text, axis == panel.verticalAxis ? 0.06 : 0.025));
    painter.drawConvexPolygon(QPolygonF({project(minCorner[firstAxis], minCorner[secondAxis]),
                                         project(maxCorner[firstAxis], minCorner[secondAxis]),
                                         project(maxCorner[firstAxis], maxCorner[secondAxis]),
                                         project(minCorner[firstAxis], maxCorner[secondAxis])}));
    painter.setPen(theme.tintColor(theme.text, 0.1));
    for (const AxisTick& tick : panel.side->ticks[firstAxis])
        painter.drawLine(project(tick.position, minCorner[secondAxis]),
                         project(tick.position, maxCorner[secondAxis]));
    for (const AxisTick& tick : panel.side->ticks[secondAxis])
        painter.drawLine(project(minCorner[firstAxis], tick.position),
                         project(maxCorner[firstAxis], tick.position));
}

void paintAxis3D(QPainter& painter, const Theme& theme, const Panel& panel, std::size_t axis) {
    const AxisEdge edge = panel.findAxisEdge(axis);
    painter.setPen(QPen(theme.mutedText, 1));
    painter.drawLine(edge.line);
    const std::vector<AxisTick>& ticks = panel.side->ticks[axis];
    const QSizeF labelSize = computeTickLabelSize(theme, ticks);
    // The extent of a label along the unit vector `direction`.
    const auto measureLabel = [&](QPointF direction) {
        return std::abs(direction.x()) * (labelSize.width() + 3) +
               std::abs(direction.y()) * labelSize.height() * 0.8;
    };
    const double unitLength =
        edge.line.length() / (panel.side->maxPosition[axis] - panel.side->minPosition[axis] + 1);
    for (const AxisTick& tick : selectLabelledTicks(ticks, measureLabel(edge.normal.transposed()) /
                                                               std::max(unitLength, 1e-3))) {
        GridPosition position = edge.start;
        position[axis] = tick.position;
        const QPointF point = panel.projectPoint(position);
        painter.setPen(QPen(theme.mutedText, 1));
        painter.drawLine(point, point + edge.normal * 3);
        drawTickLabel(painter, theme, tick,
                      point + edge.normal * (4 + measureLabel(edge.normal) / 2), labelSize,
                      Qt::AlignHCenter);
    }
    drawAxisTitle(painter, theme, panel.side->axisTitles[axis], edge.titleCenter,
                  edge.line.p2() - edge.line.p1(), panel.bounds.width());
}

} // namespace

std::optional<std::size_t> findPointWithRank(const Panel& panel, std::optional<std::size_t> rank) {
    const std::vector<PointLayout>& points = panel.side->pointLayouts;
    const auto it = std::ranges::find(points, rank, &PointLayout::rank);
    return it == points.end() ? std::nullopt : std::optional<std::size_t>(it - points.begin());
}

QString formatPoint(const IterationSample& sample, std::size_t point) {
    const StatementInstance& instance = sample.points[point];
    return toQString(
        formatInstance(sample.variant.kernel->statements[instance.statement], instance.iteration));
}

void paintPanelTitle(QPainter& painter, const Theme& theme, const Panel& panel,
                     std::optional<std::size_t> playhead) {
    const QString title = panel.isCurrent() ? "Current" : "Original";
    const std::optional<std::size_t> point = findPointWithRank(panel, playhead);
    const QString note =
        point ? formatPoint(*panel.sample, *point) : toQString(panel.side->nestSummary);
    const QFont noteFont = makeSmaller(point ? theme.codeFont : theme.font);
    const double titleWidth = getTextWidth(makeBold(theme.font), title) + 8;
    QRectF box = panel.getTitleRect();
    box.setLeft(
        std::max(box.left(), std::min(panel.plotRect.left(),
                                      box.right() - titleWidth - getTextWidth(noteFont, note))));
    drawTextLine(painter, box, title, makeBold(theme.font), theme.text);
    drawTextLine(painter, box.adjusted(titleWidth, 0, 0, 0), note, noteFont,
                 point ? theme.text : theme.mutedText);
}

void paintPanelAxes(QPainter& painter, const Theme& theme, const Panel& panel) {
    if (panel.screenPositions.empty()) {
        drawTextLine(painter, panel.bounds, "No iteration lies here", theme.font, theme.mutedText,
                     Qt::AlignHCenter);
        return;
    }
    if (!panel.isThreeDimensional()) {
        for (std::size_t axis = 0; axis < panel.side->axisTitles.size(); ++axis)
            paintAxis2D(painter, theme, panel, axis);
        return;
    }
    painter.save();
    painter.setClipRect(panel.getViewportRect().adjusted(-1, -1, 1, 1), Qt::IntersectClip);
    for (std::size_t axis = 0; axis < 3; ++axis)
        paintWall(painter, theme, panel, axis);
    painter.restore();
    painter.save();
    painter.setClipRect(panel.bounds.adjusted(0, panel.margins.top() - 4, 0, 0), Qt::IntersectClip);
    for (std::size_t axis = 0; axis < 3; ++axis)
        paintAxis3D(painter, theme, panel, axis);
    painter.restore();
}

} // namespace lw
