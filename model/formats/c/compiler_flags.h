// The flags that a C or C++ file is read and compiled with: those of its entry in
// compile_commands.json, and then the user's. compile_commands/flag_filter.h says which are kept.
#pragma once

#include "model/formats/common/read_options.h"

namespace lw {

struct CompilerFlags {
    std::vector<std::string> flags; ///< One argument each, with absolute paths.
    std::vector<std::string> pollyOptions;
    bool hasFastContraction = false; ///< See SourceBuild::hasFastContraction.
    std::size_t entryCount = 0;      ///< How many entries the database has for the file.
    std::vector<std::string> notes;  ///< Which entry is used, and what is ignored.
};

/// Adds -ffp-contract=off where that is the default of the entry's compiler. Without an entry, adds
/// -fopenmp if `text` has an OpenMP pragma. Throws InputError, LimitExceeded or Cancelled.
CompilerFlags resolveCompilerFlags(const std::filesystem::path& path, std::string_view text,
                                   const ReadOptions& options);

/// For Polly: the resolved flags, and then the -polly options, among which the caller must choose.
std::vector<std::string> resolveFlagsForPolly(const std::filesystem::path& path,
                                              const ReadOptions& options);

/// Returns the `arguments` that filterFlags keeps, except -O options, for a front end that has its
/// own pass pipeline.
std::vector<std::string> selectFrontendFlags(const std::vector<std::string>& arguments);

} // namespace lw
