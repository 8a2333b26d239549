#include "views/iterations/drag_handles.h"

#include <algorithm>

namespace lw {
namespace {

bool isClearOfHandles(const DragHandles& handles, QPointF position) {
    const auto isClear = [&](QPointF handle) {
        return QLineF(handle, position).length() >= 1.75 * handleHitRadius;
    };
    return std::ranges::all_of(handles.cornerHandles, isClear) &&
           std::ranges::all_of(handles.edgeHandles, isClear);
}

/// Returns the part of the horizontal line at `y` that lies within the convex polygon `outline`.
QLineF intersectHorizontally(const QPolygonF& outline, double y) {
    double left = outline.boundingRect().right();
    double right = outline.boundingRect().left();
    for (qsizetype index = 0; index < outline.size(); ++index) {
        const QPointF from = outline[index];
        const QPointF to = outline[(index + 1) % outline.size()];
        if ((from.y() <= y) != (to.y() <= y)) {
            const double x = from.x() + (to.x() - from.x()) * (y - from.y()) / (to.y() - from.y());
            left = std::min(left, x);
            right = std::max(right, x);
        }
    }
    return {left, y, right, y};
}

/// Adds two opposite handles, as near to the middle of the outline as the other handles allow.
void addEdgeHandles(DragHandles& handles, bool isHorizontal) {
    const auto orient = [&](QPointF point) { return isHorizontal ? point : point.transposed(); };
    QPolygonF outline = handles.outline;
    std::ranges::transform(outline, outline.begin(), orient);
    const QRectF box = outline.boundingRect();
    for (const double fraction : {0.5, 0.65, 0.35, 0.8, 0.2}) {
        const QLineF chord = intersectHorizontally(outline, box.top() + fraction * box.height());
        if (chord.length() >= 2 * handleHitRadius &&
            isClearOfHandles(handles, orient(chord.p1())) &&
            isClearOfHandles(handles, orient(chord.p2()))) {
            handles.edgeHandles.insert(handles.edgeHandles.end(),
                                       {orient(chord.p1()), orient(chord.p2())});
            return;
        }
    }
}

} // namespace

DragHandles computeDragHandles(const Panel& panel, std::size_t statement) {
    DragHandles handles{panel.computeOutline(statement)};
    if (handles.outline.isEmpty())
        return handles;
    const QRectF box = handles.outline.boundingRect();
    const bool isWide = box.width() > 2 * panel.getOutlinePadding() + 1;
    const bool isTall = box.height() > 2 * panel.getOutlinePadding() + 1;
    for (const QPointF corner :
         {box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()})
        if (const QPointF vertex = *std::ranges::min_element(
                handles.outline, {}, [&](QPointF point) { return QLineF(point, corner).length(); });
            isWide && isTall && isClearOfHandles(handles, vertex))
            handles.cornerHandles.push_back(vertex);
    if (isWide)
        addEdgeHandles(handles, true);
    if (isTall)
        addEdgeHandles(handles, false);
    return handles;
}

} // namespace lw
