#pragma once

#include "model/history/history.h"

namespace lw {

/// Adds the schedule of `otherProgram`, a file of the same kernel, as a branch of steps from the
/// original that is named after the file, and makes it current. If the accesses differ, the
/// branch's legality is unknown. Returns a sentence for each annotation that was omitted. Throws
/// InputError if the kernels differ.
std::vector<std::string> addComparisonBranch(History& history,
                                             const std::shared_ptr<const Program>& otherProgram);

} // namespace lw
