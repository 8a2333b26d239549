#pragma once

#include "model/formats/daisytuner/containers.h"

namespace lw::daisytuner {

/// Like readDaisytuner, and fills in the addresses for the source locations in `pointsToMap`.
Routine readFunction(const Json& document, PointsToMap& pointsToMap);

} // namespace lw::daisytuner
