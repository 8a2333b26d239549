#include "model/formats/compile_commands/flag_filter.h"

#include "model/formats/compile_commands/driver_options.h"

#include <algorithm>
#include <array>
#include <optional>

namespace lw {
namespace {

namespace fs = std::filesystem;

/// Clang's group of the options that affect preprocessing, the language and the target.
constexpr std::string_view semanticGroup = "CompileOnly_Group";
/// Such options that Clang's table leaves outside that group.
constexpr std::array ungroupedSemanticOptions{
    "-pthread", "-undef", "-stdlib=", "--sysroot=", "--target=", "-nobuiltininc"};

/// Subgroups for dependency files, diagnostics, debug information and offloading.
constexpr std::array excludedGroups{
    "M_Group",   "d_Group",    "Diag_Group",    "DebugInfo_Group", "pedantic_Group", "cuda_Group",
    "hip_Group", "hlsl_Group", "offload_Group", "sycl_Group",      "fsan_cov_Group"};

// clang-format off
/// Clang's table does not record side effects, so options are excluded by a substring of their
/// name.
constexpr std::array excludedNameSubstrings{
    // Loads code or serialized compiler state, or starts another program.
    "plugin", "module", "pch", "apinotes", "vfsoverlay", "integrated", "lto", "offload", "cuda",
    "libclc", "link", "wasm-opt", "multilib", "-input-files", "gpu", "openmp-target", "openmp-host", "clangir", "-fuse-ld", "llvm", "-fembed", "spirv",
    // Writes a file or a report, or changes the format of diagnostics.
    "-fsave-", "-ftime-", "record", "report", "dump", "crash", "cache", "stack-usage", "output",
    "diagnostic", "-fshow-", "-fno-show-", "-fmessage-", "-ferror-limit", "debug", "-fdriver-only",
    "-fsyntax-only", "index", "reproducer", "codegen-data", "symbol-graph", "-fdirectives-only",
    "rewrite", "print", "-fuse-line-directives", "minimize-whitespace", "keep-system-includes",
    "depfile", "build-session", "prefix-map", "-fincremental-extensions",
    // Reads a file other than a header.
    "-file", "-path", "-list", "-dir=", "basic-block-",
    // Instruments the code, and so needs a runtime library.
    "sanitize", "profil", "coverage", "xray", "instrument", "stack-protector", "split-stack",
    "fentry", "mcount", "-fmemory-", "-falloc-token", "pseudo-probe", "-fcs-", "-fjmc", "mudflap"};
// clang-format on

/// They change the preprocessor's output format, or Clang rejects them.
constexpr std::array excludedOptions{"-C", "-CC", "-H", "-P", "-I-"};

/// Their value is a directory.
constexpr std::array directoryOptions{
    "-I",          "-isystem",   "-iquote",        "-idirafter",
    "-iprefix",    "-isysroot",  "-isystem-after", "-cxx-isystem",
    "-iframework", "--sysroot=", "--embed-dir=",   "-stdlib++-isystem"};
/// Their value is a file in the working directory, or else on the include path.
constexpr std::array headerOptions{"-include", "-imacros"};

bool isInGroup(const DriverArgument& argument, std::string_view group) {
    return std::ranges::contains(argument.groups, group);
}

bool hasPathValue(const DriverArgument& argument) {
    return argument.values.size() == 1 && (std::ranges::contains(directoryOptions, argument.name) ||
                                           std::ranges::contains(headerOptions, argument.name));
}

bool isSemantic(const DriverArgument& argument) {
    if (hasPathValue(argument))
        return true;
    if (argument.name == "-Wp,") // Within another -Wp, its values would bypass this filter.
        return false;
    if (argument.name == "-x")
        return argument.values.front() == "c" || argument.values.front() == "c++";
    const auto hasGroup = [&](const char* group) { return isInGroup(argument, group); };
    if (argument.hasNoEffect || std::ranges::contains(excludedOptions, argument.name) ||
        std::ranges::any_of(excludedGroups, hasGroup) ||
        std::ranges::any_of(excludedNameSubstrings, [&](const char* substring) {
            return argument.name.contains(substring);
        }))
        return false;
    if (!isInGroup(argument, "Preprocessor_Group") &&
        std::ranges::any_of(argument.values, [](const auto& value) { return value.contains('/'); }))
        return false;
    // Some -f options, such as -ffinite-math-only, are in no group.
    return isInGroup(argument, semanticGroup) ||
           (argument.groups.empty() && argument.name.starts_with("-f")) ||
           std::ranges::contains(ungroupedSemanticOptions, argument.name);
}

bool isExistingFile(const fs::path& path) {
    std::error_code errorCode;
    return fs::exists(path, errorCode);
}

std::string resolvePathValue(const DriverArgument& argument, const fs::path& directory) {
    const std::string& value = argument.values.front();
    const fs::path resolvedPath = (directory / value).lexically_normal();
    const bool usesIncludePath =
        std::ranges::contains(headerOptions, argument.name) && !isExistingFile(resolvedPath);
    return value.starts_with('=') || usesIncludePath ? value
                                                     : resolvedPath.string(); // = is the sysroot.
}

/// Returns nullopt if no single token has the same meaning to Clang.
std::optional<std::string> renderAsSingleToken(const DriverArgument& argument,
                                               const fs::path& directory) {
    if (argument.name == "-fopenmp=") // With -fopenmp=libgomp, Clang would ignore the directives.
        return "-fopenmp";
    std::string value;
    for (const std::string& argumentValue : argument.values)
        value += (value.empty() ? "" : ",") + argumentValue;
    if (hasPathValue(argument))
        value = resolvePathValue(argument, directory);
    std::string token = std::string(argument.name) + value;
    if (const DriverArgument reparsedArgument = parseDriverArgument({&token, 1});
        reparsedArgument.name != argument.name || reparsedArgument.values.empty() != value.empty())
        return std::nullopt;
    // The driver would load such a precompiled header instead, but it does not look into -Wp.
    if (argument.name == "-include" &&
        (isExistingFile(value + ".pch") || isExistingFile(value + ".gch")))
        return value.contains(',') ? std::nullopt : std::optional("-Wp," + token);
    return token;
}

/// Returns the arguments in `tokens`, followed by those that -Wp, -Xpreprocessor and -Xclang
/// forward.
std::vector<DriverArgument> parseWithForwardedArguments(std::span<const std::string> tokens) {
    std::vector<DriverArgument> arguments;
    std::vector<std::string> preprocessorTokens;
    std::vector<std::string> frontendTokens;
    for (DriverArgument& argument : parseDriverArguments(tokens))
        if (argument.name == "-Wp," || argument.name == "-Xpreprocessor")
            preprocessorTokens.append_range(argument.values);
        else if (argument.name == "-Xclang")
            frontendTokens.append_range(argument.values);
        else
            arguments.push_back(std::move(argument));
    arguments.append_range(parseDriverArguments(preprocessorTokens));
    // CMake force-includes the header of a precompiled header with -Xclang.
    for (DriverArgument& argument : parseDriverArguments(frontendTokens)) {
        if (argument.name != "-include")
            argument = {.tokens = {"-Xclang", argument.tokens.front()}};
        arguments.push_back(std::move(argument));
    }
    return arguments;
}

} // namespace

FilteredFlags filterFlags(std::span<const std::string> tokens, const fs::path& directory) {
    FilteredFlags flags;
    for (const DriverArgument& argument : parseWithForwardedArguments(tokens)) {
        const std::string& option = argument.name == "-mllvm" && !argument.values.empty()
                                        ? argument.values.front()
                                        : argument.tokens.front();
        if (option.starts_with("-polly")) {
            flags.pollyOptions.push_back(option);
        } else if (std::optional<std::string> token = isSemantic(argument)
                                                          ? renderAsSingleToken(argument, directory)
                                                          : std::nullopt) {
            flags.keptFlags.push_back(*std::move(token));
        } else if (argument.tokens.front().starts_with('-')) {
            flags.droppedFlags.append_range(argument.tokens);
        }
    }
    return flags;
}

std::vector<std::string> makeFlagsRelative(std::span<const std::string> flags,
                                           const fs::path& directory) {
    std::vector<std::string> relativeFlags;
    for (const DriverArgument& argument : parseWithForwardedArguments(flags))
        if (hasPathValue(argument) && argument.values.front().starts_with('/'))
            relativeFlags.push_back(
                std::string(argument.name) +
                ("." / makePathRelative(argument.values.front(), directory)).string());
        else
            relativeFlags.append_range(argument.tokens);
    return relativeFlags;
}

fs::path makePathRelative(const fs::path& path, const fs::path& directory) {
    for (const std::string_view prefix : {"/usr/", "/opt/"})
        if (path.native().starts_with(prefix) && !directory.native().starts_with(prefix))
            return path;
    // `..` leaves the target of a symbolic link, not the link.
    std::error_code errorCode;
    const fs::path parent = fs::proximate(path.parent_path(), directory, errorCode);
    return errorCode ? path : (parent / path.filename()).lexically_normal();
}

} // namespace lw
