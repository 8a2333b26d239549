// Drawing primitives that several views share.
#pragma once

#include "views/common/theme.h"

#include <QPainter>

namespace lw {

double getTextWidth(const QFont& font, const QString& text);
double getLineHeight(const QFont& font);

/// Returns the tick spacing for an axis: the first of 1, 2, 5, 10, 20, ... that is at least
/// `minStep`.
long computeTickStep(double minStep);

/// Draws one line of `text`, elided if it does not fit in `box`.
void drawTextLine(QPainter& painter, const QRectF& box, const QString& text, const QFont& font,
                  const QColor& color, Qt::Alignment alignment = Qt::AlignLeft);

void drawCard(QPainter& painter, const QRectF& box, const QColor& fillColor,
              const QPen& border = Qt::NoPen, double radius = 5);

QSizeF getBadgeSize(const Theme& theme, const QString& text);

/// Draws a small rounded label, solid or tinted, whose right edge is centred on `rightAnchor`.
/// Returns the x coordinate of its left edge.
double drawBadge(QPainter& painter, const Theme& theme, QPointF rightAnchor, const QString& text,
                 const QColor& color, bool isSolid);

/// Draws a filled arrowhead at `tip`, pointing away from `from`.
void drawArrowHead(QPainter& painter, QPointF from, QPointF tip, double length,
                   const QColor& color);

} // namespace lw
