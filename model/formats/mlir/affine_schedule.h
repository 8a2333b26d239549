// The `schedule` step in MLIR's syntax, which is translated to isl's before it is applied:
//
//     schedule { S0: affine_map<(i, j) -> (j, i)> if affine_set<(i, j)[n] : (n - i >= 4)>; ... }
#pragma once

#include "model/formats/common/read_options.h"

namespace lw {

/// Returns `script` with its affine maps replaced by isl relations. If there are any, `runTool`
/// runs the MLIR front end to parse them. Throws InputError.
std::string translateAffineSchedules(const std::string& script, const Kernel& kernel,
                                     const ToolRunner& runTool);

/// The `schedule` step that reproduces the iteration order of `variant`. Call it within a budget.
std::string formatAffineScheduleStep(const Variant& variant);

} // namespace lw
