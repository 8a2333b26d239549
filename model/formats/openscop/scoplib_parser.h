// Converts ScopLib, which Clan wrote before OpenScop existed, to the data of an OpenScop file.
#pragma once

#include "model/formats/openscop/scop.h"

namespace lw::openscop {

bool isScopLib(std::string_view text);

/// Throws InputError or LimitExceeded, with the line.
Scop parseScopLib(std::string_view text);

} // namespace lw::openscop
