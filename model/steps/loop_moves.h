// The steps that correspond to dragging a loop or a statement onto another row of the nest.
#pragma once

#include "model/steps/step_definition.h"

namespace lw {

struct LoopMove {
    enum class Kind : std::uint8_t {
        Outward, ///< To just above the target, which encloses it.
        Inward,  ///< To just below the target, which it encloses.
        Fuse,    ///< Into the target, which is next to it.
        Before,  ///< To before the target, an earlier sibling.
        After,   ///< To after the target, a later sibling.
    };
    Kind kind = Kind::Outward;
    ScheduleNode target;
    std::string step; ///< The text of the step that performs the move.
};

/// Returns every drop target of `draggedNode`, in program order.
std::vector<LoopMove> findLoopMoves(const Variant& variant, ScheduleNode draggedNode);

/// Returns a suggester of the nearest move of this `kind` for the selected node.
ArgumentSuggester makeMoveSuggester(LoopMove::Kind kind);

} // namespace lw
