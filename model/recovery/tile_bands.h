// Builds a loop whose index may have floor terms. Each term that the current loops do not supply
// becomes a tile loop first.
#pragma once

#include "model/recovery/affine_loop.h"

namespace lw::recovery {

/// Like buildAffineLoop, for the goal `rows.front()`. The other `rows` are the loops that are to be
/// nested perfectly inside it. Those that are tile loops of the same band join one `tile` step.
Fraction buildLoop(ScriptBuilder& builder, ScheduleNode group, std::span<const GroupRow> rows,
                   Precision precision);

} // namespace lw::recovery
