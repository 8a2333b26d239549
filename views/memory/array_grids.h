// The arrays as grids of elements and cache lines, under the original schedule and the current one.
#pragma once

#include "views/memory/memory_scene.h"

namespace lw {

/// What is highlighted: one iteration, one tile or one execution of a loop.
struct FootprintHighlight {
    /// Ranks in the current trace. As many are highlighted in the original.
    std::vector<std::size_t> ranks;
    std::size_t currentRank = 0;
    /// If set, steps after `currentRank` are faint, and earlier ones leave a trail.
    bool isPlaying = false;
    QString title; ///< Such as "One run of k".
    /// The full footprint, including accesses outside the trace, once it is known.
    std::optional<double> footprintBytes;
};

/// Returns the highlight for the selected loop or statement at the playhead. For a tile loop, it is
/// one tile.
FootprintHighlight computeFootprintHighlight(const MemoryScene& scene);

QString formatHighlightTitle(const AccessTrace& trace, ScheduleNode node);

Chart createArrayGridsChart(std::shared_ptr<const AccessTrace> trace, FootprintHighlight highlight);

struct GridElement {
    bool isOriginal = false;
    std::size_t array = 0;
    long row = 0;
    long column = 0;
};

std::optional<GridElement> findElementAt(const AccessTrace& trace, const Theme& theme,
                                         QSizeF availableSize, QPointF position);
QRectF getElementRect(const AccessTrace& trace, const Theme& theme, QSizeF availableSize,
                      const GridElement& element);

/// Returns the rank of the next step after `rank` that accesses `element`, wrapping around at the
/// end.
std::optional<std::size_t> findNextAccess(const AccessTrace& trace, const GridElement& element,
                                          std::size_t rank);

} // namespace lw
