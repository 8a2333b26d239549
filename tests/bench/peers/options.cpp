#include "tests/bench/peers/options.h"

#include "codegen/measurement/measurer.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <filesystem>

namespace lw::peers {

std::pair<std::string, std::string> splitAssignment(const std::string& text) {
    const std::size_t separatorIndex = text.find('=');
    if (separatorIndex == std::string::npos)
        throw InputError(quoteExcerpt(text) + ": the form is NAME=VALUE");
    return {text.substr(0, separatorIndex), text.substr(separatorIndex + 1)};
}

Options parseOptions(int argc, char** argv) {
    Options options{.threadCount = countAvailableCores()};
    std::vector<std::string> includeDirectories;
    std::vector<std::string> definitions;
    std::vector<std::string> sources;
    CLI::App application(
        "Times the kernel of each C file as gcc, clang, Polly and Loopwright make it");
    const auto addRepeatableOption = [&](const char* name, std::vector<std::string>& values,
                                         const char* description) {
        return application.add_option(name, values, description)->allow_extra_args(false);
    };
    const CLI::Validator assignmentValidator(
        [](const std::string& text) {
            return text.find('=') + 1 == 0 ? "expected NAME=VALUE" : "";
        },
        "");
    application.add_option("FILE", options.files, "C files")->required()->check(CLI::ExistingFile);
    addRepeatableOption("-I", includeDirectories, "An include directory");
    addRepeatableOption("-D", definitions, "NAME or NAME=VALUE");
    addRepeatableOption("--source", sources, "A further file to link")->check(CLI::ExistingFile);
    addRepeatableOption("--flag", options.compilerFlags,
                        "For every compiler, as in --flag=-fno-trapping-math");
    addRepeatableOption("--param", options.parameterAssignments, "NAME=VALUE")
        ->check(assignmentValidator);
    addRepeatableOption("--compiler", options.extraCompilers,
                        "NAME=COMMAND: a further compiler, with its flags")
        ->check(assignmentValidator);
    addRepeatableOption("--peer", options.rewriters,
                        "NAME=COMMAND: a source-to-source peer that reads {in} and writes {out}")
        ->check(assignmentValidator);
    addRepeatableOption("--without", options.excludedPeers,
                        "A peer to leave out, named as in the table");
    application.add_option("--kernel", options.kernelName,
                           "The name of the kernel, if the file has several");
    application.add_option("--threads", options.threadCount, "Default: all cores")
        ->check(CLI::PositiveNumber);
    application.add_option("--budget", options.budgetSeconds, "Seconds of search for each kernel");
    application.add_option("--steps", options.steps, "Export these steps instead of searching");
    application.add_option("--keep", options.artifactDirectory,
                           "A directory for the exports and their steps");
    try {
        application.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        std::exit(application.exit(error) == 0 ? 0 : 2);
    }
    // The compilers run in a temporary directory, so make the paths absolute.
    for (const std::string& directory : includeDirectories)
        options.preprocessorFlags.push_back("-I" + std::filesystem::absolute(directory).string());
    for (const std::string& definition : definitions)
        options.preprocessorFlags.push_back("-D" + definition);
    for (const std::string& source : sources)
        options.compilerFlags.push_back(std::filesystem::absolute(source));
    return options;
}

} // namespace lw::peers
