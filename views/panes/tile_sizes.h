// The tile sizes in the edits that lead to the current variant.
#pragma once

#include "model/history/history.h"

#include <QString>

namespace lw {

struct TileSize {
    std::size_t historyNode = 0;
    std::size_t editIndex = 0; ///< Index into Exploration::edits.
    std::size_t stepIndex = 0; ///< Index into the steps of that edit.
    std::size_t sizeIndex = 0; ///< Index into the tile sizes of that step.
    QString loopName;
    long value = 0;
};

/// Returns the tile sizes in textual order.
std::vector<TileSize> findTileSizes(const History& history);

/// Returns `edit` with `size` replaced by `value`.
std::string withTileSize(const std::string& edit, const TileSize& size, long value);

} // namespace lw
