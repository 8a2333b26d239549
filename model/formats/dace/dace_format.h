// The registry entry of DaCe's SDFGs.
#pragma once

#include "model/formats/common/format.h"

namespace lw {

const Format& getDaceFormat();

} // namespace lw
