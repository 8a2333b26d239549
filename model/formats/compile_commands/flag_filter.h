// Decides which compiler flags reach Clang. Flags come from files that others wrote, so none may
// load code, start a program or write a file. All others that can change what the source means are
// kept; Clang's option groups say which those are.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace lw {

struct FilteredFlags {
    /// One token each, in canonical spelling and with absolute paths. Filtering them again changes
    /// nothing.
    std::vector<std::string> keptFlags;
    std::vector<std::string> droppedFlags; ///< As they were written, without input files.
    std::vector<std::string> pollyOptions; ///< The values of -mllvm that begin with -polly.
};

/// Relative paths in `tokens` are resolved against `directory`. Response files are not expanded.
FilteredFlags filterFlags(std::span<const std::string> tokens,
                          const std::filesystem::path& directory);

/// `flags`, which filterFlags has kept, with their paths relative to `directory`.
std::vector<std::string> makeFlagsRelative(std::span<const std::string> flags,
                                           const std::filesystem::path& directory);

/// `path` relative to `directory`. A path in /usr or /opt stays absolute, unless `directory` is
/// there too: installed headers do not move with a project.
std::filesystem::path makePathRelative(const std::filesystem::path& path,
                                       const std::filesystem::path& directory);

} // namespace lw
