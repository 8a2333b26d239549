#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lw::peers {

struct Options {
    std::vector<std::string> files;
    std::vector<std::string>
        preprocessorFlags;                  ///< -I and -D, for Loopwright and for every compiler.
    std::vector<std::string> compilerFlags; ///< For every compiler; may name further sources.
    std::vector<std::string> parameterAssignments; ///< NAME=VALUE
    std::vector<std::string> extraCompilers;       ///< NAME=COMMAND
    std::vector<std::string> rewriters;            ///< NAME=COMMAND, with {in} and {out}.
    std::vector<std::string> excludedPeers;        ///< Names of peers.
    std::string kernelName;
    std::optional<std::string> steps; ///< In place of a search.
    std::optional<double> budgetSeconds;
    int threadCount = 1;
    std::string artifactDirectory; ///< Receives the exports and the optimizer's output.
};

/// Both sides of NAME=VALUE. Throws InputError.
std::pair<std::string, std::string> splitAssignment(const std::string& text);

/// Exits on invalid arguments, and after --help.
Options parseOptions(int argc, char** argv);

} // namespace lw::peers
