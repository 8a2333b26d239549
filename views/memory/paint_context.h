// The context that the charts of the Memory view paint in, on the screen or into a file.
#pragma once

#include "model/reports/cache_hierarchy.h"
#include "views/common/diagram.h"
#include "views/common/drawing.h"
#include "views/common/selection.h"

namespace lw {

/// An area of a chart that responds to the mouse.
struct Hotspot {
    QRectF box;
    QString tooltip;
    std::optional<Selection> selection;
};

struct PaintContext {
    QPainter& painter;
    const Theme& theme;
    QSizeF availableSize; ///< A chart fills it, and may need more than the height.
    QRectF exposedRect;   ///< Anything outside it need not be painted.
    std::vector<Hotspot> hotspots;

    static constexpr double margin = 10;
    double getRightEdge() const { return availableSize.width() - margin; }

    /// Draws `text` small, muted and wrapped, starting at `top`. Returns the y coordinate of its
    /// bottom.
    double drawNote(double top, const QString& text) const;
};

/// The height of `text` as a note in a chart of `chartWidth`.
double measureNoteHeight(const Theme& theme, double chartWidth, const QString& text);

/// Paints a chart, and returns its height.
using Chart = std::function<double(PaintContext&)>;

double measureChartHeight(const Chart& chart, const Theme& theme, QSizeF availableSize);

/// Bytes along a logarithmic axis, over which each cache has its zone.
struct ByteAxis {
    const CacheHierarchy& caches;
    double left = 0;
    double right = 0;
    double maxBytes = 0;

    /// The axis extends well past the last cache, and past `largestBytes`.
    ByteAxis(const CacheHierarchy& machineCaches, double leftEdge, double rightEdge,
             double largestBytes);

    double mapToX(double bytes) const;

    /// Paints the zones, with a two-line heading that starts at `top`.
    void paintZones(const PaintContext& context, double top, double bottom) const;
    static double getHeadingHeight(const Theme& theme) {
        return 2 * getLineHeight(makeSmaller(theme.font));
    }
};

/// Returns the colour of cache `level`, which is the same in every chart.
QColor getCacheLevelColor(const Theme& theme, const CacheHierarchy& caches, std::size_t level);

} // namespace lw
