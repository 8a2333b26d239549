// JSON serialization of routines, which front-end processes use to return them.
#pragma once

#include "model/lifting/routine.h"
#include "model/support/json_input.h"

namespace lw {

/// Omits `objectExtent`, `defersDimensionInference` and `signedOverflowMayWrap`, which readers set
/// after parsing.
Json toJson(const Routine& routine);

/// Validates all of `field`, since saved explorations contain this JSON too. Throws InputError.
Routine parseRoutineJson(const JsonField& field);

} // namespace lw
