// The iteration diagram for a file or the clipboard. These functions may run on any thread.
#pragma once

#include "views/common/diagram.h"
#include "views/iterations/animation.h"
#include "views/iterations/iteration_scene.h"

namespace lw {

/// Shows all of `samples`, whatever the zoom and the pan of `style`.
Diagram createIterationDiagram(const std::vector<IterationSample>& samples,
                               const IterationStyle& style,
                               DiagramSides sides = DiagramSides::Both);

/// Plays the execution order on both sides. `speed` is a factor, as in the playback bar.
Animation createIterationAnimation(const std::vector<IterationSample>& samples,
                                   const IterationStyle& style, double speed = 1);

} // namespace lw
