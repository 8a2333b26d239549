// Polly finds a file only by its name, FUNCTION___REGION.jscop, with an optional further suffix.
#pragma once

#include "model/formats/common/format_writer.h"

namespace lw {

/// Returns the file name that Polly looks for, without an extra suffix; empty if neither the
/// document nor its file name determines it.
std::string getPollyFileName(const Program& program);

/// Likewise for the current kernel of a file in which Polly has found several.
std::string getPollyFileName(const Exploration& exploration);

/// For `X.jscop.interchanged`, the path of `X.jscop`; empty if the name has no further suffix.
std::filesystem::path getBaselinePath(const std::filesystem::path& path);

/// Returns a message that lists the `steps` that an export omitted, and the reason.
std::string describeOmittedSteps(const std::vector<std::string>& steps);

/// Returns the export to `path`, followed by the unchanged files of any regions that Polly's
/// options cannot exclude. Those only need to exist, so existing ones should not be overwritten.
std::vector<ExportedFile> buildPollyFiles(const Exploration& exploration,
                                          const std::filesystem::path& path);

/// Returns the LLVM options that make Polly import the export at `path` and transform nothing else.
std::vector<std::string> getPollyImportOptions(const Exploration& exploration,
                                               const std::filesystem::path& path);

/// Shell commands, with comments, that build a program with the schedule exported to `path`.
std::string formatPollyCommands(const Exploration& exploration, const std::filesystem::path& path);

} // namespace lw
