#pragma once

#include "model/formats/openscop/scop.h"

#include <map>

namespace lw::openscop {

/// Returns the `body` extension of `statement`, as one C statement in which each key of `fileNames`
/// is replaced. Without a body, that is a call such as `S0(i, j);`. An access that only some
/// iterations make is guarded. Throws UnsupportedInput if the text is too long for osl.
Extension writeBody(const Kernel& kernel, const Statement& statement,
                    const std::map<std::string, std::string>& fileNames = {});

} // namespace lw::openscop
