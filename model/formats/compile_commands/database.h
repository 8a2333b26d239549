// Finds the entries of a source file in a compile_commands.json. Clang's tooling library reads it,
// in the program loopwright-compile-commands.
#pragma once

#include "model/formats/common/read_options.h"

namespace lw {

struct CompileEntry {
    std::string compiler;
    std::string outputFile;         ///< The object file, if the entry names one.
    std::vector<std::string> flags; ///< Those that filterFlags keeps and Clang accepts.
    std::vector<std::string> pollyOptions;
    std::vector<std::string> unsupportedFlags; ///< Known to Clang, but not with that value.
    std::vector<std::string> missingResponseFiles;
};

struct CompileEntries {
    std::filesystem::path databasePath;
    std::vector<CompileEntry> entries; ///< In the order of the database.
};

/// Searches `options.compileCommandsPath`, or else the nearest database that has an entry for
/// `sourcePath`: in an ancestor directory or in its `build` subdirectory. No process is started for
/// a database that does not mention the file. Throws InputError, LimitExceeded or Cancelled.
CompileEntries findCompileEntries(const std::filesystem::path& sourcePath,
                                  const ReadOptions& options);

/// For each entry, its compiler, its output, and the flags that not all entries have.
std::vector<std::string> describeCompileEntries(const std::vector<CompileEntry>& entries);

/// Returns `tokens` with each `@file` replaced by the tokens in that file. Throws the same
/// exceptions as findCompileEntries.
std::vector<std::string> expandResponseFiles(std::vector<std::string> tokens,
                                             const ReadOptions& options);

} // namespace lw
