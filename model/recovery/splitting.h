// Splits the statements whose iterations the target schedules in several parts.
#pragma once

#include "model/recovery/script_builder.h"

namespace lw::recovery {

/// Appends `split` steps until each scheduled statement lies within one of `target`, and then fills
/// `builder.pieces`, except for their target rows and positions. The statements in `excluded` are
/// not split. Returns the other statements for which no steps were found.
std::set<std::size_t> splitIntoPieces(ScriptBuilder& builder, const Schedule& target,
                                      const std::set<std::size_t>& excluded);

} // namespace lw::recovery
