// OpenScop carries an order of iterations, and marks for parallel and vector loops. Its consumers
// see only the access relations, and so the export must be legal by those alone.
#pragma once

#include "model/formats/common/format_writer.h"

namespace lw::openscop {

/// Omits packs, plain unrolling and changes of accesses, and the steps and annotations that are
/// legal only because of those, or because a statement is a reduction.
ImportableSchedule selectWritableSteps(const Exploration& exploration);

} // namespace lw::openscop
