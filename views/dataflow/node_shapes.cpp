#include "views/dataflow/node_shapes.h"

#include "views/common/drawing.h"

#include <algorithm>

namespace lw {
namespace {

using Kind = DataflowNode::Kind;

constexpr double loopCornerRadius = 10;
constexpr double innerBorderInset = 3;

QPolygonF makeOctagon(const QRectF& box, double chamfer) {
    return {{{box.left() + chamfer, box.top()},
             {box.right() - chamfer, box.top()},
             {box.right(), box.top() + chamfer},
             {box.right(), box.bottom() - chamfer},
             {box.right() - chamfer, box.bottom()},
             {box.left() + chamfer, box.bottom()},
             {box.left(), box.bottom() - chamfer},
             {box.left(), box.top() + chamfer}}};
}

QPolygonF makeTrapezoid(const QRectF& box, double topInset, double bottomInset) {
    return {{{box.left() + topInset, box.top()},
             {box.right() - topInset, box.top()},
             {box.right() - bottomInset, box.bottom()},
             {box.left() + bottomInset, box.bottom()}}};
}

/// A map's entry and exit, joined.
QPolygonF makeHexagon(const QRectF& box) {
    return {{{box.left() + mapSlantWidth, box.top()},
             {box.right() - mapSlantWidth, box.top()},
             {box.right(), box.center().y()},
             {box.right() - mapSlantWidth, box.bottom()},
             {box.left() + mapSlantWidth, box.bottom()},
             {box.left(), box.center().y()}}};
}

/// A map that runs on threads is a stack of shapes.
void paintMapPolygon(QPainter& painter, const DataflowNode& node, const QPolygonF& polygon) {
    const QPen borderPen = painter.pen();
    painter.setPen(borderPen.color());
    if (std::ranges::any_of(node.dimensions, [](const ScopeDimension& dimension) {
            return dimension.annotations.isParallel;
        }))
        for (const double offset : {7.0, 3.5})
            painter.drawConvexPolygon(polygon.translated(offset, 0));
    painter.setPen(borderPen);
    painter.drawConvexPolygon(polygon);
}

void paintFoldedSheet(QPainter& painter, const QRectF& box) {
    constexpr double foldSize = 9;
    const QPointF foldStart(box.right() - foldSize, box.top());
    const QPointF foldEnd(box.right(), box.top() + foldSize);
    painter.drawConvexPolygon(
        QPolygonF({box.topLeft(), foldStart, foldEnd, box.bottomRight(), box.bottomLeft()}));
    painter.drawPolyline(QPolygonF({foldStart, QPointF(foldStart.x(), foldEnd.y()), foldEnd}));
}

void paintInnerBorder(QPainter& painter, const QRectF& box, const QColor& color) {
    painter.setPen(color);
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(
        box.adjusted(innerBorderInset, innerBorderInset, -innerBorderInset, -innerBorderInset));
}

} // namespace

void paintCollapsedShape(QPainter& painter, const DataflowNode& node, const QRectF& box,
                         const ShapeStyle& style) {
    painter.setPen(style.borderPen);
    painter.setBrush(style.fillColor);
    const auto drawRounded = [&](double radius) { painter.drawRoundedRect(box, radius, radius); };
    switch (node.kind) {
    case Kind::Map: paintMapPolygon(painter, node, makeHexagon(box)); break;
    case Kind::Tasklet: painter.drawConvexPolygon(makeOctagon(box, 6)); break;
    case Kind::Library: paintFoldedSheet(painter, box); break;
    case Kind::Access: drawRounded(std::min(box.height() / 2, 20.0)); break;
    case Kind::Loop: drawRounded(loopCornerRadius); break;
    case Kind::Operation:
    case Kind::Jump: drawRounded(5); break;
    default: painter.drawRect(box);
    }
    if (node.kind == Kind::NestedGraph)
        paintInnerBorder(painter, box, style.borderPen.color());
}

void paintScopeFrame(QPainter& painter, const DataflowNode& node, const PlacedNode& placedNode,
                     const ShapeStyle& style, const QRectF& clipRect) {
    const QRectF& box = placedNode.box;
    const QRectF header(box.topLeft(), QSizeF(box.width(), placedNode.layout.headerHeight));
    const double footerHeight = placedNode.layout.footerHeight;
    const QRectF footer(box.left(), box.bottom() - footerHeight, box.width(), footerHeight);
    // Dashing or antialiasing a very long border is slow.
    const QRectF clippedBox = box & clipRect;
    painter.setPen(style.borderPen);
    if (node.kind == Kind::Map) {
        painter.setBrush(style.fillColor);
        if (header.intersects(clipRect))
            paintMapPolygon(painter, node, makeTrapezoid(header, mapSlantWidth, 0));
        if (footer.intersects(clipRect))
            paintMapPolygon(painter, node, makeTrapezoid(footer, 0, mapSlantWidth));
        QColor sideColor = style.borderPen.color();
        sideColor.setAlphaF(0.45F);
        painter.setPen(sideColor);
        const QRectF body = QRectF(header.bottomLeft(), footer.topRight()) & clipRect;
        painter.drawLine(body.topLeft(), body.bottomLeft());
        painter.drawLine(body.topRight(), body.bottomRight());
        return;
    }
    const double radius = node.kind == Kind::Loop ? loopCornerRadius : 0;
    for (const QRectF& band : {header, footer}) {
        if (!band.intersects(clipRect))
            continue;
        // Only the corners that the band shares with `box` are rounded.
        const double inset = std::min(radius, band.height() / 2);
        if (radius > 0)
            drawCard(painter, band & clipRect, style.fillColor, Qt::NoPen, radius);
        painter.fillRect(band == header ? band.adjusted(0, inset, 0, 0)
                                        : band.adjusted(0, 0, 0, -inset),
                         style.fillColor);
    }
    painter.setPen(style.borderPen);
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(clippedBox, radius, radius);
    if (node.kind == Kind::NestedGraph)
        paintInnerBorder(painter, clippedBox, style.borderPen.color());
}

void paintLoopSymbol(QPainter& painter, const QRectF& box, const QColor& color) {
    const double radius = box.width() * 0.3;
    const QPointF top = box.center() - QPointF(0, radius);
    painter.setPen(QPen(color, box.width() / 11));
    painter.setBrush(Qt::NoBrush);
    painter.drawArc(QRectF(top - QPointF(radius, 0), QSizeF(2 * radius, 2 * radius)), 90 * 16,
                    290 * 16);
    drawArrowHead(painter, top, top + QPointF(radius, 0), 1.3 * radius, color);
}

QColor getMarkColor(NodeMark mark, const Theme& theme) {
    switch (mark) {
    case NodeMark::Added: return theme.legalColor;
    case NodeMark::Modified: return theme.isDark ? 0xffa04d : 0xc95d00;
    case NodeMark::Removed: return theme.isDark ? 0xe08ae0 : 0x9a2f9a;
    default: return theme.illegalColor;
    }
}

void paintMarkSymbol(QPainter& painter, NodeMark mark, const QRectF& box, const Theme& theme) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(getMarkColor(mark, theme));
    painter.drawEllipse(box);
    painter.setPen(QPen(theme.background, box.width() / 7, Qt::SolidLine, Qt::RoundCap));
    painter.setBrush(Qt::NoBrush);
    const QPointF center = box.center();
    const QPointF right(box.width() * 0.24, 0);
    const QPointF down = right.transposed();
    if (mark == NodeMark::Modified) { // A tilde.
        QPainterPath path(center - right * 1.15);
        path.cubicTo(center - down * 1.7, center + down * 1.7, center + right * 1.15);
        painter.drawPath(path);
    } else if (mark == NodeMark::Violation) {
        painter.drawLine(center - (right + down) * 0.8, center + (right + down) * 0.8);
        painter.drawLine(center - (right - down) * 0.8, center + (right - down) * 0.8);
    } else {
        painter.drawLine(center - right, center + right);
        if (mark == NodeMark::Added)
            painter.drawLine(center - down, center + down);
    }
}

} // namespace lw
