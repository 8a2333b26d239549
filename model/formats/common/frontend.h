// Runs a front end, and converts the messages that it prints to diagnostics.
#pragma once

#include "model/formats/common/read_options.h"
#include "model/support/errors.h"

namespace lw {

/// A header was not found, so other compiler options may make the file readable.
struct MissingHeader : InputError {
    using InputError::InputError;
};

/// Calls `runTool`. Throws FrontendCrashed if a signal ended the process.
ToolResult runFrontend(const ToolRunner& runTool, const ToolRequest& request);

/// Moves a leading "line L: ", "line L:C: " or "line L, column C: " of `message` to the location.
Diagnostic parseFrontendMessage(std::string_view message);

/// Throws the first error in `errorOutput`, which Clang printed for the file at `absolutePath`, as
/// an InputError or a MissingHeader.
[[noreturn]] void throwFirstClangError(std::string_view errorOutput,
                                       const std::filesystem::path& absolutePath);

} // namespace lw
