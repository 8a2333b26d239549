#pragma once

#include "app/cli/options.h"

namespace lw {

/// Runs the named subcommand, and prints its result or its error.
ExitStatus runCommand(const std::string& commandName, const Options& options);

} // namespace lw
