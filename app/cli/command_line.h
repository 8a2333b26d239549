#pragma once

#include "app/cli/options.h"

#include <functional>
#include <string>
#include <vector>

namespace lw {

/// Receives the file paths and the options for reading them. Returns the exit status.
using WindowOpener = std::function<int(const std::vector<std::string>&, const Options&)>;

/// Runs a subcommand, or calls `openWindow` with the files. Returns the exit status.
int runCommandLine(int argc, char** argv, const WindowOpener& openWindow);

} // namespace lw
