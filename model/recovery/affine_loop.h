// Builds one loop as a linear combination of the loops that the statements have.
#pragma once

#include "model/recovery/script_builder.h"

namespace lw::recovery {

enum class Precision : std::uint8_t {
    Order, ///< The loop index may differ by a function of the outer loops.
    Index, ///< For a loop whose tiles or vectors depend on the values of its index.
};

/// Which of the loops in the combination becomes the new loop. The others are kept.
enum class PivotChoice : std::uint8_t { Simplest, Outermost };

/// Makes `group` one loop, whose index is a multiple of `goal`, and returns that positive factor.
/// ScriptBuilder::express must succeed for each function of `goal`. Throws InputError if no loop
/// can hold the statements.
Fraction buildAffineLoop(ScriptBuilder& builder, ScheduleNode group, const GroupRow& goal,
                         Precision precision, PivotChoice pivotChoice = PivotChoice::Simplest);

/// Whether a loop of the target around `piece` has the schedule function `row`, up to a constant.
bool isTargetRow(const Piece& piece, const Form& row);

} // namespace lw::recovery
