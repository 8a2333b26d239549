// Items that are drawn over the iteration diagram on the screen, but not in an export.
#pragma once

#include "views/iterations/gestures.h"

class QPainter;

namespace lw {

/// Paints the outlines of the group and the handles. The one near `pointerPosition` is filled.
void paintHandles(QPainter& painter, const Theme& theme, const Panel& panel,
                  const GestureTargets& targets, std::optional<QPointF> pointerPosition);

/// Returns "✓ legal", "✗ illegal" or "? unknown".
QString formatLegalityMark(Legality legality);

/// Paints the gesture's rubber band, and the step that it would apply followed by `verdictText`.
void paintGesture(QPainter& painter, const Theme& theme, const Gesture& gesture, const Panel& panel,
                  const QString& verdictText, const QColor& color);

/// A card with `lines`, near `anchor` and within `area`. The first line is bold.
void paintInfoCard(QPainter& painter, const Theme& theme, const QStringList& lines,
                   const QFont& font, QPointF anchor, const QRectF& area);

} // namespace lw
