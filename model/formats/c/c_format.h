// The registry entry of C and C++.
#pragma once

#include "model/formats/common/format.h"

namespace lw {

const Format& getCFormat();

} // namespace lw
