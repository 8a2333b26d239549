// Primitive edits of the loop nest that several steps share.
#pragma once

#include "model/kernel/schedule.h"

#include <functional>

namespace lw {

/// Closes the loops from `depth` inwards before `scheduledStatement`, and opens copies of them.
void distributeBefore(Schedule& schedule, std::size_t scheduledStatement, std::size_t depth);

/// Moves the loop at depth `permutation[d]` around `scheduledStatement` to depth `d`. Other
/// statements between the moved loops are first distributed into loops of their own.
void permuteLoops(Schedule& schedule, std::size_t scheduledStatement,
                  const std::vector<std::size_t>& permutation);

/// Adds a loop directly around `loop` that steps through it `size` iterations at a time.
void stripMine(Schedule& schedule, ScheduleNode loop, long size);

/// Replaces `node` with `replacement`, whose first statement starts a new loop at the depth of
/// `node`.
void replaceNode(Schedule& schedule, ScheduleNode node,
                 std::vector<ScheduledStatement> replacement);

/// Splits `loop` in two: the first runs the iterations that `getFirstInstances` returns for each
/// scheduled statement, and the second the rest. Throws InputError if either would be empty.
void splitLoop(Schedule& schedule, ScheduleNode loop,
               const std::function<Set(const ScheduledStatement&)>& getFirstInstances);

/// Returns 0, 1, ..., `count` - 1.
std::vector<std::size_t> makeIdentityPermutation(std::size_t count);

} // namespace lw
