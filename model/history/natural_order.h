// Infers an original for a file that holds only a transformed schedule: the statements in file
// order, each in the loops of its own iterators.
//
//     S0[i, j] -> [floor(j / 32), i, j]   =>   the original [i, j], and the step `tile j=32` ...
//
// That order is used only if it is proved to have the same dependences as the file's.
#pragma once

#include "model/history/program.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// Gives each kernel of `program` that has a transformed schedule and no edits its natural order as
/// the original, and edits that lead to the file's schedule. Other kernels are unchanged.
void inferOriginalSchedules(Program& program);

/// Makes `times`, one iteration -> time for each statement, the inferred original of `entry`.
/// Throws InputError unless they are a schedule of its kernel. Call it within a budget.
void setInferredOriginal(Program::Entry& entry, const std::vector<Relation>& times);

/// For each iterator of `statement`: -1 if the original schedule runs it downwards, and
/// otherwise 1.
std::vector<int> findIteratorDirections(const Kernel& kernel, std::size_t statement);

} // namespace lw
