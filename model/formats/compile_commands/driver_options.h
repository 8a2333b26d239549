// Parses a compiler's command line by the option table of Clang's driver. The table is compiled in
// from Clang's Options.inc, so no LLVM library is linked and no process is started.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lw {

struct DriverArgument {
    /// The option's canonical spelling, with aliases resolved: "-D" for "--define-macro". Empty for
    /// an input file and for an option that Clang does not know.
    std::string_view name;
    std::vector<std::string> values;
    /// The option's group and that group's ancestors, such as "f_Group" and "CompileOnly_Group".
    std::vector<std::string_view> groups;
    /// Clang knows the option, but ignores it, rejects it or gives it only to the linker.
    bool hasNoEffect = false;
    std::vector<std::string> tokens; ///< As they were on the command line.
};

/// Parses the argument that begins at `tokens.front()`, which must exist.
DriverArgument parseDriverArgument(std::span<const std::string> tokens);
std::vector<DriverArgument> parseDriverArguments(std::span<const std::string> tokens);

/// The spelling of each option that the driver accepts, with its first prefix.
std::vector<std::string_view> listDriverOptions();

} // namespace lw
