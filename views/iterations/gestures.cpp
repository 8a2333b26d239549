#include "views/iterations/gestures.h"

#include "model/steps/step.h"
#include "model/support/text.h"

#include <QLineF>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// `direction` is 0 for horizontal and 1 for vertical.
double getComponent(QPointF point, int direction) {
    return direction == 0 ? point.x() : point.y();
}
QPointF getUnitVector(int direction) {
    return direction == 0 ? QPointF(1, 0) : QPointF(0, 1);
}

/// A gesture on the loops around one point.
class LoopGesture : public Gesture {
public:
    LoopGesture(const Panel& panel, std::size_t point, QPointF startPosition)
        : panel_(panel), variant_(panel.sample->variant),
          scheduledIndex_(panel.side->pointLayouts[point].scheduledStatement),
          startPosition_(startPosition) {
        pointerPosition_ = startPosition;
    }

protected:
    std::optional<std::size_t> findLoopDepth(std::size_t scheduledIndex, int direction) const {
        return panel_.side->axisDepths.at(
            scheduledIndex)[direction == 0 ? panel_.horizontalAxis : panel_.verticalAxis];
    }
    std::optional<std::size_t> findLoopDepth(int direction) const {
        return findLoopDepth(scheduledIndex_, direction);
    }

    QString getLoopName(int direction) const {
        const std::optional<std::size_t> loopDepth = findLoopDepth(direction);
        return loopDepth ? toQString(variant_.schedule.scheduledStatements[scheduledIndex_]
                                         .loopDimensions[*loopDepth]
                                         .name)
                         : "this axis";
    }

    /// Empty if no loop runs along `direction`.
    std::string getLoopReference(int direction) const {
        const std::optional<std::size_t> loopDepth = findLoopDepth(direction);
        return loopDepth ? formatLoopReference(variant_, scheduledIndex_, *loopDepth) : "";
    }

    bool hasBothLoops() const { return findLoopDepth(0) && findLoopDepth(1); }
    int getInnerDirection() const { return findLoopDepth(0) > findLoopDepth(1) ? 0 : 1; }

    bool isInLoop(std::size_t point, int direction) const {
        return getEnclosingLoop(variant_.schedule, scheduledIndex_,
                                findLoopDepth(direction).value_or(0))
            .contains(panel_.side->pointLayouts[point].scheduledStatement);
    }

    QPointF getDragOffset() const { return pointerPosition_ - startPosition_; }

    const Panel& panel_;
    const Variant& variant_;
    std::size_t scheduledIndex_;
    QPointF startPosition_;
};

class ShiftGesture : public LoopGesture {
public:
    ShiftGesture(const Panel& panel, std::size_t point, QPointF startPosition,
                 const std::set<std::size_t>& group)
        : LoopGesture(panel, point, startPosition), movedIndices_{scheduledIndex_} {
        if (group.contains(panel.sample->points[point].statement))
            for (const auto& [index, depths] : panel.side->axisDepths)
                if (group.contains(variant_.schedule.scheduledStatements[index].statement))
                    movedIndices_.insert(index);
    }

    QPointF getPreviewPosition(std::size_t point) const override {
        const std::size_t index = panel_.side->pointLayouts[point].scheduledStatement;
        if (!movedIndices_.contains(index))
            return panel_.screenPositions[point];
        return panel_.screenPositions[point] +
               QPointF(findLoopDepth(index, 0) ? getDragOffset().x() : 0,
                       findLoopDepth(index, 1) ? getDragOffset().y() : 0);
    }

    std::string getScript() const override {
        std::vector<std::string> steps;
        for (const std::size_t index : movedIndices_)
            for (const int direction : {1, 0}) {
                const long shiftAmount =
                    std::lround(getComponent(getDragOffset(), direction) / panel_.gridSpacing);
                if (const std::optional<std::size_t> depth = findLoopDepth(index, direction);
                    depth && shiftAmount != 0)
                    steps.push_back(fmt::format(
                        "shift {} {}", formatLoopReference(variant_, index, *depth), shiftAmount));
            }
        return joinStrings(steps, "; ");
    }

    QString getHint() const override {
        return movedIndices_.size() > 1
                   ? "Drag to shift the group. Ctrl+click removes a statement from it."
                   : "Drag the statement to shift it. Ctrl+click groups statements. With Shift, "
                     "drag out a block to tile.";
    }
    Qt::CursorShape getCursorShape() const override { return Qt::SizeAllCursor; }

private:
    std::set<std::size_t> movedIndices_; ///< Scheduled statements.
};

class SkewGesture : public LoopGesture {
public:
    SkewGesture(const Panel& panel, std::size_t point, QPointF startPosition,
                const QRectF& outlineRect)
        : LoopGesture(panel, point, startPosition),
          anchor_(startPosition.x() < outlineRect.center().x() ? outlineRect.right()
                                                               : outlineRect.left(),
                  startPosition.y() < outlineRect.center().y() ? outlineRect.bottom()
                                                               : outlineRect.top()) {}

    QPointF getPreviewPosition(std::size_t point) const override {
        const QPointF screenPosition = panel_.screenPositions[point];
        return hasBothLoops() && isInLoop(point, getInnerDirection())
                   ? screenPosition +
                         getUnitVector(getDragDirection()) * computeShear() *
                             getComponent(screenPosition - anchor_, 1 - getDragDirection())
                   : screenPosition;
    }

    std::string getScript() const override {
        // A shear of 1 would mean dragging the corner out of the diagram, so 0.2 is enough.
        const double factor =
            std::copysign(std::ceil(std::abs(computeShear()) - 0.2), computeShear());
        return hasBothLoops() && factor != 0
                   ? fmt::format("skew {} {} {}", getLoopReference(getDragDirection()),
                                 getLoopReference(1 - getDragDirection()), std::lround(factor))
                   : "";
    }

    QString getHint() const override {
        return QString("Drag sideways to skew %1, or up or down to skew %2.")
            .arg(getLoopName(0), getLoopName(1));
    }
    QString getHandleName() const override { return "Skew"; }
    Qt::CursorShape getCursorShape() const override { return Qt::SizeFDiagCursor; }

private:
    int getDragDirection() const {
        return std::abs(getDragOffset().x()) >= std::abs(getDragOffset().y()) ? 0 : 1;
    }
    double computeShear() const {
        const double leverLength = getComponent(startPosition_ - anchor_, 1 - getDragDirection());
        return getComponent(getDragOffset(), getDragDirection()) /
               std::copysign(std::max(1.0, std::abs(leverLength)), leverLength);
    }

    QPointF anchor_;
};

class ReverseGesture : public LoopGesture {
public:
    ReverseGesture(const Panel& panel, std::size_t point, QPointF startPosition, int direction,
                   QPointF oppositeEdge)
        : LoopGesture(panel, point, startPosition), direction_(direction),
          oppositeEdge_(oppositeEdge) {}

    QPointF getPreviewPosition(std::size_t point) const override {
        const QPointF screenPosition = panel_.screenPositions[point];
        return findLoopDepth(direction_) && isInLoop(point, direction_)
                   ? screenPosition + getUnitVector(direction_) * (computeScaleFactor() - 1) *
                                          getComponent(screenPosition - oppositeEdge_, direction_)
                   : screenPosition;
    }

    std::string getScript() const override {
        return computeScaleFactor() < 0 && findLoopDepth(direction_)
                   ? "reverse " + getLoopReference(direction_)
                   : "";
    }
    QString getHint() const override {
        return QString("Drag past the opposite handle to reverse %1.").arg(getLoopName(direction_));
    }
    QString getHandleName() const override { return "Reverse"; }
    Qt::CursorShape getCursorShape() const override {
        return direction_ == 0 ? Qt::SizeHorCursor : Qt::SizeVerCursor;
    }

private:
    double computeScaleFactor() const {
        return std::min(1.0, getComponent(pointerPosition_ - oppositeEdge_, direction_) /
                                 getComponent(startPosition_ - oppositeEdge_, direction_));
    }

    int direction_;
    QPointF oppositeEdge_;
};

class InterchangeGesture : public LoopGesture {
public:
    InterchangeGesture(const Panel& panel, std::size_t point, QPointF startPosition,
                       QPointF targetPosition)
        : LoopGesture(panel, point, startPosition), targetPosition_(targetPosition) {}

    QPointF getPreviewPosition(std::size_t point) const override {
        const QPointF screenPosition = panel_.screenPositions[point];
        const QPointF transposedPosition =
            panel_.plotRect.topLeft() + (screenPosition - panel_.plotRect.topLeft()).transposed();
        return hasBothLoops() && isInLoop(point, getInnerDirection())
                   ? screenPosition + (transposedPosition - screenPosition) * computeProgress()
                   : screenPosition;
    }

    std::string getScript() const override {
        return hasBothLoops() && computeProgress() > 0.6
                   ? "reorder " + getLoopReference(getInnerDirection()) + ' ' +
                         getLoopReference(1 - getInnerDirection())
                   : "";
    }

    QString getHint() const override {
        return QString("Drag onto the other axis to interchange %1 and %2.")
            .arg(getLoopName(1), getLoopName(0));
    }
    QString getHandleName() const override { return "Interchange"; }
    Qt::CursorShape getCursorShape() const override { return Qt::OpenHandCursor; }

private:
    double computeProgress() const {
        const QPointF targetOffset = targetPosition_ - startPosition_;
        return std::clamp(QPointF::dotProduct(getDragOffset(), targetOffset) /
                              QPointF::dotProduct(targetOffset, targetOffset),
                          0.0, 1.0);
    }

    QPointF targetPosition_;
};

class TileGesture : public LoopGesture {
public:
    using LoopGesture::LoopGesture;

    QPointF getPreviewPosition(std::size_t point) const override {
        return panel_.screenPositions[point];
    }

    std::string getScript() const override {
        const QPointF gridPoint = panel_.projectPoint({});
        std::string sizeArguments;
        for (const int direction : {1 - getInnerDirection(), getInnerDirection()}) {
            const auto toGridCoordinate = [&](QPointF corner) {
                return getComponent(corner - gridPoint, direction) / panel_.gridSpacing;
            };
            const long tileSize =
                std::lround(std::floor(toGridCoordinate(getRubberBand().bottomRight())) -
                            std::ceil(toGridCoordinate(getRubberBand().topLeft()))) +
                1;
            if (tileSize >= 2 && findLoopDepth(direction))
                sizeArguments += fmt::format(" {}={}", getLoopReference(direction), tileSize);
        }
        return sizeArguments.empty() ? "" : "tile" + sizeArguments;
    }

    QString getHint() const override { return "Drag out a block of points to tile by its size."; }
    Qt::CursorShape getCursorShape() const override { return Qt::CrossCursor; }
    QRectF getRubberBand() const override {
        return QRectF(startPosition_, pointerPosition_).normalized() & panel_.plotRect;
    }
};

std::unique_ptr<Gesture> createHandleGesture(const Panel& panel, const DragHandles& handles,
                                             std::size_t point, QPointF position) {
    const auto isHandleHit = [&](QPointF handle) {
        return QLineF(handle, position).length() <= handleHitRadius &&
               panel.plotRect.adjusted(-4, -4, 4, 4).contains(handle);
    };
    if (std::ranges::any_of(handles.cornerHandles, isHandleHit))
        return std::make_unique<SkewGesture>(panel, point, position,
                                             handles.outline.boundingRect());
    for (std::size_t edge = 0; edge < handles.edgeHandles.size(); ++edge)
        if (const QPointF oppositeEdge = handles.edgeHandles[edge ^ 1U];
            isHandleHit(handles.edgeHandles[edge]))
            return std::make_unique<ReverseGesture>(
                panel, point, position, oppositeEdge.y() == handles.edgeHandles[edge].y() ? 0 : 1,
                oppositeEdge);
    if (panel.sample->window.axes.size() < 2)
        return nullptr;
    if (panel.getHorizontalAxisRect().contains(position))
        return std::make_unique<InterchangeGesture>(panel, point, position,
                                                    panel.getVerticalAxisRect().center());
    if (panel.getVerticalAxisRect().contains(position))
        return std::make_unique<InterchangeGesture>(panel, point, position,
                                                    panel.getHorizontalAxisRect().center());
    return nullptr;
}

} // namespace

std::optional<std::size_t> findNearestPoint(const Panel& panel, QPointF position,
                                            std::optional<std::size_t> statement) {
    std::optional<std::size_t> nearestIndex;
    const auto computeDistance = [&](std::size_t point) {
        return (panel.screenPositions[point] - position).manhattanLength();
    };
    for (std::size_t point = 0; point < panel.screenPositions.size(); ++point)
        if ((!statement || panel.sample->points[point].statement == statement) &&
            (!nearestIndex || computeDistance(point) < computeDistance(*nearestIndex)))
            nearestIndex = point;
    return nearestIndex;
}

std::unique_ptr<Gesture> createGesture(const Panel& panel, const GestureTargets& targets,
                                       QPointF position, bool forcesTiling) {
    const std::optional<std::size_t> handlePoint =
        findNearestPoint(panel, position, targets.statement);
    if (!handlePoint || !panel.bounds.contains(position))
        return nullptr;
    if (std::unique_ptr<Gesture> gesture =
            forcesTiling ? nullptr
                         : createHandleGesture(panel, targets.handles, *handlePoint, position))
        return gesture;
    // Over another nest, the gesture acts on that nest's nearest statement.
    const std::size_t nearestPoint = findNearestPoint(panel, position).value_or(*handlePoint);
    const bool isOtherNest = panel.side->pointLayouts[nearestPoint].nestIndex !=
                             panel.side->pointLayouts[*handlePoint].nestIndex;
    const std::size_t point = isOtherNest ? nearestPoint : *handlePoint;
    if (forcesTiling)
        return std::make_unique<TileGesture>(panel, point, position);
    if (!panel.plotRect.contains(position))
        return nullptr;
    if (const std::optional<std::size_t> hitPoint = panel.findPointAt(position))
        return std::make_unique<ShiftGesture>(panel, *hitPoint, position, targets.group);
    if ((isOtherNest ? panel.computeOutline(panel.sample->points[point].statement)
                     : targets.handles.outline)
            .containsPoint(position, Qt::OddEvenFill))
        return std::make_unique<ShiftGesture>(panel, point, position, targets.group);
    return std::make_unique<TileGesture>(panel, point, position);
}

} // namespace lw
