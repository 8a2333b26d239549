// Lowers the tasks and the loop AST that the timed C is printed from to a Routine.
#pragma once

#include "model/formats/common/generated_loops.h"
#include "model/lifting/preserved_maps.h"

namespace lw {

/// The loops in `maps` stay parallel where the schedule allows it. A parallel loop that carries a
/// reduction is divided into `threadCount` chunks. Throws LimitExceeded.
GeneratedLoops generateLoops(const Variant& variant, const SourceMapTable& maps, long threadCount);

} // namespace lw
