// OpenScop, the format of Clan, Candl, Clay, Pluto and CLooG.
#pragma once

#include "model/formats/common/format.h"

namespace lw {

const Format& getOpenScopFormat();

} // namespace lw
