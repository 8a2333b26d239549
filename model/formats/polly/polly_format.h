// The registry entries of Polly's input and of its exchange format.
#pragma once

#include "model/formats/common/format.h"

namespace lw {

const Format& getLlvmIrFormat();
const Format& getJscopFormat();

} // namespace lw
