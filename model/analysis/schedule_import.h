// Recovers a loop nest from one time relation per statement:
//
//     S0[i, j] -> [i, j, 0, 0]        for i, for j: S0
//     S1[i, j, k] -> [i, j, 1, k]                   for k: S1
#pragma once

#include "model/kernel/kernel.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// `relation` with unnamed tuples and exactly the kernel's parameters. Throws InputError if it has
/// other parameters, or does not take as many iterators as the statement has.
isl::map normalizeRelation(const Kernel& kernel, const Statement& statement,
                           const isl::map& relation);
isl::set normalizeSet(const Kernel& kernel, const isl::set& set);

/// Throws InputError, with an example, unless `times` gives each iteration exactly one time.
void checkTimeRelation(const Kernel& kernel, const Statement& statement, const isl::map& times);

/// `times` holds a checked iteration -> time for each statement; shorter ones count as padded with
/// zeros. Iterations with equal times keep the order of the statements and of their iterators.
Schedule buildScheduleFromTimes(const Kernel& kernel, std::vector<isl::map> times);

/// Like buildScheduleFromTimes, for the body of a loop: `scheduledStatements` have only the loop
/// dimensions that they all share, which are preserved.
std::vector<ScheduledStatement>
buildNestFromTimes(const Kernel& kernel, const std::vector<ScheduledStatement>& scheduledStatements,
                   std::vector<isl::map> times);

/// `relation` with zeros appended to its range, up to `length`.
isl::map padTimeRelation(const isl::map& relation, unsigned length);

} // namespace lw
