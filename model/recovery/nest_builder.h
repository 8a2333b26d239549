// Builds the loops of a target schedule from the outside in.
#pragma once

#include "model/recovery/script_builder.h"

namespace lw::recovery {

/// Appends the steps that give the nest of `target`, and then its annotations. The ranges of
/// top-level nests `remainders` get a `schedule` step each. Returns the statements for which no
/// steps were found; if there are any, the script is unusable.
std::set<std::size_t> buildNests(ScriptBuilder& builder, const Schedule& target,
                                 const std::vector<ScheduleNode>& remainders);

} // namespace lw::recovery
