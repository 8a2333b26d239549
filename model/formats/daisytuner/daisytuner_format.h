// The registry entry of Daisytuner's SDFGs.
#pragma once

#include "model/formats/common/format.h"

namespace lw {

const Format& getDaisytunerFormat();

} // namespace lw
