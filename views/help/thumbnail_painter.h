#pragma once

#include "model/reports/kernel_thumbnail.h"
#include "views/common/drawing.h"

namespace lw {

/// Paints the loop nest in the left half of `box`, and the iterations in the right half.
void paintThumbnail(QPainter& painter, const Theme& theme, const QRectF& box,
                    const KernelThumbnail& thumbnail);

} // namespace lw
