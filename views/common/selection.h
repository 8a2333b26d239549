// The selection that all views share. It identifies a loop through a statement, as steps do, and so
// stays valid when steps are applied.
#pragma once

#include "model/analysis/dependences.h"

#include <optional>

namespace lw {

struct Selection {
    std::optional<std::size_t> statement;
    /// Which scheduled statement is meant, if `statement` is split.
    std::size_t occurrenceIndex = 0;
    std::string loop; ///< Empty if the statement itself is selected.
    std::optional<std::size_t> array;
    /// If not empty, only the arrows of these dependences are drawn.
    std::vector<Dependence> dependences;
    /// More loops to highlight, each as a statement's index and the loop's name.
    std::vector<std::pair<std::size_t, std::string>> otherLoops;
    bool operator==(const Selection&) const = default;
};

Selection makeSelection(const Schedule& schedule, ScheduleNode node);

/// Selects the scheduled statement at `scheduledIndex`.
Selection makeStatementSelection(const Schedule& schedule, std::size_t scheduledIndex);

/// Returns the index of the scheduled statement through which `selection` is identified.
std::optional<std::size_t> findSelectedStatement(const Schedule& schedule,
                                                 const Selection& selection);
std::optional<ScheduleNode> findSelectedNode(const Schedule& schedule, const Selection& selection);

/// Returns the selected loop, or the innermost loop around the selected statement, or else the
/// deepest loop.
std::optional<ScheduleNode> findFocusLoop(const Schedule& schedule, const Selection& selection);

} // namespace lw
