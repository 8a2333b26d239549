// The OpenMP directives of generated code, which is also correct if they are ignored.
#pragma once

#include "codegen/c/code_lines.h"
#include "codegen/tasks/tasks.h"

namespace lw {

CodeLines prependOpenMpDirective(const std::string& directive, CodeLines statement,
                                 std::optional<ScheduleNode> node = {});

/// The worksharing directive of a parallel loop, such as "for simd". `isInTeam` says that its
/// threads keep partial results.
std::string chooseLoopDirective(const TaskNest& nest, const Schedule& schedule, ScheduleNode loop,
                                bool isInTeam);

/// Runs `body` in a parallel region, and stores the thread count in a new variable called
/// `teamSizeName`.
CodeLines makeThreadTeam(CodeLines body, const std::string& teamSizeName,
                         bool sharesFloatingPointState);

/// Within a team: runs `body` on one thread. Unlike with `single`, it is the same thread every
/// time, so that consecutive bodies share that thread's local variables. `indexName` must be an
/// unused name.
CodeLines runOnFirstThread(CodeLines body, const std::string& indexName);

/// The threads run `body` in a fixed order, so that every run gives the same sums.
CodeLines makeOrderedRegion(CodeLines body, const std::string& teamSizeName);

} // namespace lw
