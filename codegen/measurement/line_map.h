// Attributes the worker's samples, which are source lines, to loops and statements.
#pragma once

#include "codegen/protocol/protocol.h"
#include "model/reports/time_profile.h"

namespace lw {

struct LineMap {
    std::size_t firstLine = 1;
    /// For each line from `firstLine` on: the loop or statement that its time counts towards.
    std::vector<std::optional<ScheduleNode>> regions;
    /// The other lines of generated code are its setup; those of the user's source are unknown.
    bool isGeneratedCode = true;
};

/// Maps the lines of the C file that the unedited `variant` was read from. A line that holds
/// several statements gets their innermost common loop, and no region if they have none.
LineMap mapSourceLines(const Variant& variant);

/// `lineMap` must refer to the nodes of `schedule`. Leaves the measured time of the result unset.
TimeProfile attributeSamples(const RunReport& report, const LineMap& lineMap,
                             const Schedule& schedule);

} // namespace lw
