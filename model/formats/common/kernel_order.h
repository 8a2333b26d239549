#pragma once

#include "model/history/program.h"

namespace lw {

/// Moves the entry with the deepest loop nest to the front. `program` must have an entry.
void moveDeepestEntryToFront(Program& program);

} // namespace lw
