#include "views/panes/tile_sizes.h"

#include "model/steps/tile.h"
#include "views/common/theme.h"

namespace lw {

std::vector<TileSize> findTileSizes(const History& history) {
    const std::vector<std::size_t> path = history.getPathFromRoot(history.getCurrentIndex());
    std::vector<TileSize> sizes;
    for (std::size_t editIndex = 0; editIndex + 1 < path.size(); ++editIndex) {
        const std::vector<Step> steps =
            parseScript(history.getCurrentExploration().edits[editIndex]);
        for (std::size_t stepIndex = 0; stepIndex < steps.size(); ++stepIndex)
            for (std::size_t sizeIndex = 0;
                 const LoopSize& loopSize : getTileSizes(steps[stepIndex]))
                sizes.push_back({path[editIndex + 1], editIndex, stepIndex, sizeIndex++,
                                 toQString(loopSize.loop), loopSize.size});
    }
    return sizes;
}

std::string withTileSize(const std::string& edit, const TileSize& size, long value) {
    if (value == size.value) // Keep the user's spelling, by which the history identifies the edit.
        return edit;
    std::vector<Step> steps = parseScript(edit);
    setTileSize(steps[size.stepIndex], size.sizeIndex, value);
    return formatScript(steps);
}

} // namespace lw
