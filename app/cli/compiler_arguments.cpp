#include "app/cli/compiler_arguments.h"

#include "model/formats/compile_commands/driver_options.h"

namespace lw {
namespace {

bool isCompilerArgument(const DriverArgument& argument) {
    const std::string& spelling = argument.tokens.front();
    if (spelling.starts_with("--"))
        return argument.name == "-std=" || argument.name == "--sysroot=" ||
               argument.name == "--target=";
    if (argument.name.empty()) // GCC has options that Clang does not know.
        return spelling.starts_with('@') || spelling.starts_with("-f") ||
               spelling.starts_with("-m");
    return !spelling.starts_with("-o") && spelling != "-p" && spelling != "-h";
}

} // namespace

std::vector<std::string>
extractCompilerFlags(std::vector<std::string>& arguments,
                     const std::function<bool(const std::string&)>& takesValue) {
    std::vector<std::string> flags;
    for (auto it = arguments.begin(); it != arguments.end() && *it != "--";)
        if (takesValue(*it) && it + 1 != arguments.end()) {
            it += 2;
        } else if (const DriverArgument argument = parseDriverArgument({it, arguments.end()});
                   isCompilerArgument(argument)) {
            flags.append_range(argument.tokens);
            it = arguments.erase(it, it + std::ssize(argument.tokens));
        } else {
            ++it;
        }
    return flags;
}

} // namespace lw
