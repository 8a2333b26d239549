// The registry entry of OpenCL kernels, in OpenCL C or LLVM IR.
#pragma once

#include "model/formats/common/format.h"

namespace lw {

const Format& getOpenClFormat();

} // namespace lw
