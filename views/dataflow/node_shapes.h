// The shape of each kind of node, which follows DaCe's conventions, and the marks of changes.
#pragma once

#include "views/dataflow/dataflow_scene.h"

#include <QPen>

class QPainter;

namespace lw {

struct ShapeStyle {
    QColor fillColor;
    QPen borderPen;
};

/// Paints a node that shows no contents.
void paintCollapsedShape(QPainter& painter, const DataflowNode& node, const QRectF& box,
                         const ShapeStyle& style);

/// Paints the header, the footer and the border of a scope. Only `clipRect` has to be correct.
void paintScopeFrame(QPainter& painter, const DataflowNode& node, const PlacedNode& placedNode,
                     const ShapeStyle& style, const QRectF& clipRect);

/// Paints a circular arrow inside the square `box`.
void paintLoopSymbol(QPainter& painter, const QRectF& box, const QColor& color);

QColor getMarkColor(NodeMark mark, const Theme& theme);

/// Paints the symbol of `mark` on a disc that fills the square `box`.
void paintMarkSymbol(QPainter& painter, NodeMark mark, const QRectF& box, const Theme& theme);

} // namespace lw
