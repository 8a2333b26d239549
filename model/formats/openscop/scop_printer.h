#pragma once

#include "model/formats/openscop/scop.h"

namespace lw::openscop {

/// Returns the text from the start tag to the end tag, without a final newline.
std::string printScop(const Scop& scop);

} // namespace lw::openscop
