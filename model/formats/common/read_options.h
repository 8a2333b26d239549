#pragma once

#include "model/history/program.h"

#include <chrono>
#include <stop_token>

namespace lw {

/// An invocation of a helper executable that is installed next to this one. Only those may link
/// LLVM.
struct ToolRequest {
    std::string toolName; ///< Such as "loopwright-clang".
    std::vector<std::string> arguments;
    std::string input;
    std::chrono::milliseconds timeout = std::chrono::seconds(60);
    std::stop_token stopToken;
};

struct ToolResult {
    int exitStatus = 0; ///< Negative if a signal ended the process.
    std::string output;
    std::string errorOutput;
};

/// Throws InputError if the tool cannot start, LimitExceeded after ToolRequest::timeout, or
/// Cancelled.
using ToolRunner = std::function<ToolResult(const ToolRequest&)>;

/// The launch configuration of an OpenCL kernel. Empty fields are inferred.
struct LaunchConfig {
    std::vector<long> globalSize; ///< Work-items in all, for x, y and z.
    std::vector<long> localSize;  ///< Work-items in a group.
    std::vector<std::string> localArguments;
    std::map<std::string, long> argumentValues; ///< Values of integer arguments.
    bool assumesNoRaces = false;                ///< The user rules out races that depend on data.
};

struct ReadOptions {
    /// Called with a program that has only its name, format and document, if the document stores a
    /// graph, so that the graph can be drawn while it is lifted.
    std::function<void(const Program&)> onBeforeLifting;

    ToolRunner runTool; ///< Required for a format that has a front end.
    std::stop_token stopToken;

    std::vector<std::string> compilerFlags; ///< For C: command-line arguments.
    /// A compile_commands.json or its directory. If empty, one is searched for near the input file.
    std::filesystem::path compileCommandsPath;
    bool usesPollyFrontend = false; ///< Read C with the Polly front end.
    LaunchConfig launchConfig;
    /// Which of the file's entries in compile_commands.json to use, counted from 1.
    std::size_t compileEntryNumber = 1;
    /// If not empty, the reader may skip the other kernels of the file.
    std::string kernelName;
};

} // namespace lw
