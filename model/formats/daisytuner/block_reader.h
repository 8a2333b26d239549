#pragma once

#include "model/formats/daisytuner/containers.h"

namespace lw::daisytuner {

/// `sourceLocation` is the JSON pointer of `block`. Unsupported nodes become opaque statements.
std::vector<Stmt> readBlock(const JsonField& block, FormatVersion formatVersion,
                            ContainerTable& containers, const std::string& sourceLocation);

} // namespace lw::daisytuner
