#include "model/formats/polly/polly_build.h"

#include "model/formats/c/c_reader.h"
#include "model/formats/c/compiler_flags.h"
#include "model/support/text.h"

#include <algorithm>
#include <array>

namespace lw {
namespace {

/// Whether `flag` is one of Polly's options for SCoP detection, with at most a simple value.
bool isDetectionFlag(std::string_view flag) {
    static constexpr std::array<std::string_view, 8> names{
        "-polly-invariant-load-hoisting", "-polly-run-inliner",
        "-polly-ignore-aliasing",         "-polly-delinearize",
        "-polly-allow-nonaffine",         "-polly-allow-nonaffine-branches",
        "-polly-allow-nonaffine-loops",   "-polly-stmt-granularity"};
    const std::string_view name = flag.substr(0, flag.find('='));
    const auto isValueCharacter = [](char character) {
        return isIdentifierCharacter(character) || character == '-';
    };
    return std::ranges::contains(names, name) && !flag.ends_with('=') &&
           std::ranges::all_of(flag.substr(std::min(name.size() + 1, flag.size())),
                               isValueCharacter);
}

std::string toAbsolutePathString(const std::filesystem::path& path) {
    return std::filesystem::absolute(path).lexically_normal().string();
}

} // namespace

PollyBuild makeClangBuild(const std::filesystem::path& path, ReadOptions options) {
    if (!isCFile(path))
        throw InputError("Polly can be given only C, C++ or LLVM IR");
    options.usesPollyFrontend = true;
    std::vector<std::string> userFlags = resolveFlagsForPolly(path, options);
    const auto hasFlag = [&](const char* flag) { return std::ranges::contains(userFlags, flag); };
    const bool isLate = hasFlag("-polly") && !hasFlag("-polly-position=early");
    return {toAbsolutePathString(path), isLate ? "before-vectorizer" : "early",
            std::move(userFlags)};
}

PollyBuild makeOptBuild(const std::filesystem::path& path, std::string pipeline) {
    return {toAbsolutePathString(path), std::move(pipeline)};
}

std::vector<std::string> getPollyClangFlags(const PollyBuild& build) {
    std::vector<std::string> flags{"-O3", "-march=native", "-fno-discard-value-names"};
    std::ranges::move(selectFrontendFlags(build.userFlags), std::back_inserter(flags));
    // Clang would go by the extension's letter case. Only .c and .h are C.
    const std::string extension = std::filesystem::path(build.path).extension().string();
    if (build.isClang() && extension != ".c")
        flags.insert(flags.end(), {"-x", extension.size() == 2 ? "c" : "c++"});
    return flags;
}

std::vector<std::string> getDetectionOptions(const PollyBuild& build) {
    std::vector<std::string> options{"-polly-use-llvm-names", "-polly-process-unprofitable"};
    // Other languages keep sizes and pointers in memory, and unoptimized IR forbids all passes.
    if (build.pipeline == "prepared")
        options.insert(options.end(),
                       {"-polly-invariant-load-hoisting", "-force-remove-attribute=optnone"});
    std::ranges::copy_if(build.userFlags, std::back_inserter(options), isDetectionFlag);
    return options;
}

ToolRequest makePollyRequest(const PollyBuild& build, const std::string& mode, std::string contents,
                             const std::vector<std::string>& extraOptions) {
    std::vector<std::string> arguments{mode, build.pipeline, toAbsolutePathString(build.path)};
    for (const std::vector<std::string>& argumentGroup :
         {getDetectionOptions(build), extraOptions, {"--"}, getPollyClangFlags(build)})
        arguments.append_range(argumentGroup);
    return {"loopwright-polly", arguments, std::move(contents)};
}

Json toJson(const PollyBuild& build) {
    return {{"path", build.path}, {"pipeline", build.pipeline}, {"flags", build.userFlags}};
}

PollyBuild readPollyBuild(const JsonField& field) {
    PollyBuild build{field["path"].getString(), field["pipeline"].getString()};
    if (!build.isClang() && build.pipeline != "prepared" && build.pipeline != "as-is")
        field["pipeline"].throwInputError(
            "there is no such pipeline; expected early, before-vectorizer, prepared or as-is");
    for (const JsonField& flag : field["flags"].getElements())
        build.userFlags.push_back(flag.getString());
    return build;
}

} // namespace lw
