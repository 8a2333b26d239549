#pragma once

#include "model/formats/daisytuner/containers.h"

namespace lw::daisytuner {

/// The loop nest that implements the library node `node`. Throws InputError or Unliftable.
std::vector<Stmt> expandLibraryNode(const CodeNode& node, ContainerTable& containers,
                                    const std::string& sourceLocation);

/// Like expandLibraryNode, for nodes whose code starts with `ml::`.
std::vector<Stmt> expandTensorNode(const CodeNode& node, ContainerTable& containers,
                                   const std::string& sourceLocation);

} // namespace lw::daisytuner
