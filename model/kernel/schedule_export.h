// Converts a schedule to the representations that isl and Polly accept.
#pragma once

#include "model/kernel/kernel.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// Returns iteration -> the induction variables of the outermost `depth` loops.
isl::multi_aff getInductionVariables(const ScheduledStatement& scheduledStatement,
                                     std::size_t depth);

/// Returns { [induction variables of the enclosing loops, that of `loop`] } over all instances in
/// `loop`.
isl::set computeInductionVariableValues(const Schedule& schedule, ScheduleNode loop);

/// Whether all iterations of `loop` do about equal work. False for a triangular nest.
bool hasUniformWorkload(const Schedule& schedule, ScheduleNode loop);

/// Returns iteration -> time for each scheduled statement. All vectors have the same length, and
/// are ordered lexicographically.
std::vector<isl::multi_aff> computeTimeVectors(const Schedule& schedule);

/// iteration -> time for each statement, in the same time space as computeTimeVectors.
std::vector<isl::map> computeTimeRelations(const Variant& variant);

/// Convert between a scheduled statement's index and its tuple identifier in a schedule tree.
isl::id makeScheduledStatementId(std::size_t scheduledStatement);
std::size_t parseScheduledStatementId(const isl::id& id);

/// Takes a loop's band, and returns the same band.
using BandDecorator =
    std::function<isl::schedule_node(const isl::schedule_node_band&, ScheduleNode)>;

/// One band per loop, over the tuples of makeScheduledStatementId.
isl::schedule buildScheduleTree(const Schedule& schedule, const BandDecorator& decorator = {});

} // namespace lw
