// The registry entry of MLIR.
#pragma once

#include "model/formats/common/format.h"

namespace lw {

const Format& getMlirFormat();

} // namespace lw
