// Reads C and C++ files by running the program loopwright-clang.
#pragma once

#include "model/formats/common/read_options.h"
#include "model/support/json_input.h"

namespace lw {

/// Tests the extension of `path`, ignoring case.
bool isCFile(const std::filesystem::path& path);

/// Returns the standard output of loopwright-clang. Throws the same exceptions as analyzeWithClang.
std::string runClangFrontend(const std::string& text, const std::filesystem::path& path,
                             const std::vector<std::string>& flags, const ReadOptions& options,
                             bool emitsRegion);

/// Runs the front end on `text` as the contents of the file at `path`, and returns its JSON output.
/// Throws InputError with Clang's first error, FrontendCrashed, LimitExceeded or Cancelled.
Json analyzeWithClang(const std::string& text, const std::filesystem::path& path,
                      const std::vector<std::string>& flags, const ReadOptions& options);

/// Builds a program from `frontendOutput`, without running a tool or reading a header. The deepest
/// nest is the first entry. If there is no kernel, throws InputError with the unsupported construct
/// of each loop.
Program readC(Json frontendOutput, std::string text, std::string name,
              std::string staleReason = {});

/// Reads the C file of a saved exploration. Clang parses `text` again, since only code that it has
/// just accepted may run as the reference. If that fails, for example because headers are missing,
/// the saved `frontendOutput` is used.
Program readSavedC(const Json& frontendOutput, const std::string& text, const std::string& name,
                   const ReadOptions& options);

/// Reads `text` as the contents of `path`, with the flags from resolveCompilerFlags. An export is
/// read as its original source with the exported steps.
Program readCFile(const std::string& text, const std::filesystem::path& path,
                  const ReadOptions& options);

} // namespace lw
