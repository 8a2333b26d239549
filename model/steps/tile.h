// The tile sizes among the arguments of a step, for the sliders and sweeps that vary them.
#pragma once

#include "model/steps/step.h"

namespace lw {

/// Returns the loops and sizes of a `tile` or `stripmine` step, and none for any other. `step`
/// must have valid arguments, as parseStep returns them.
std::vector<LoopSize> getTileSizes(const Step& step);

/// Replaces the size at `sizeIndex` of getTileSizes(`step`).
void setTileSize(Step& step, std::size_t sizeIndex, long size);

} // namespace lw
