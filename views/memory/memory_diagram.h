#pragma once

#include "views/memory/memory_scene.h"

namespace lw {

/// Stacks the charts of `scene` vertically.
Diagram createMemoryDiagram(const MemoryScene& scene);

} // namespace lw
