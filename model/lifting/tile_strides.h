// Makes a tile loop count elements instead of tiles, which removes the division from its bounds:
//
//     for t in 0 .. floord(N - 1, 32)                 for t in 0 .. N - 1 step 32
//       for i in 32 t .. min(N - 1, 32 t + 31)   =>     for i in t .. min(N - 1, t + 31)
#pragma once

#include "model/lifting/routine.h"

namespace lw {

/// Has no effect unless the body of the lowered `loop` uses only multiples of its induction
/// variable.
void scaleTileLoop(Stmt& loop);

} // namespace lw
