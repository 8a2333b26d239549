// Requests a kernel's reference module from a front end that links LLVM.
#pragma once

#include "model/formats/common/reference.h"
#include "model/support/json_input.h"

namespace lw {

/// {parameter_count, arrays: [{name, bits, is_floating, rank, is_written, has_known_sizes}]} for
/// the argument arrays. One with declared strides also has `axes` and `innermost_scale`.
Json describeEntryArguments(const Kernel& kernel);

/// Runs a front end whose output is {reference, timing}. Throws ReferenceUnavailable or
/// FrontendCrashed.
ReferenceModule requestReference(ToolRequest request, const ToolRunner& runTool,
                                 const std::stop_token& stopToken);

} // namespace lw
