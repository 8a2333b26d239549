#include "model/formats/compile_commands/saved_build.h"

#include "model/formats/compile_commands/flag_filter.h"
#include "model/support/text.h"

#include <algorithm>
#include <functional>

namespace lw {
namespace {

using FlagList = std::vector<std::string>;
using PathMapping = std::function<std::filesystem::path(const std::filesystem::path&)>;

constexpr const char* fastContractionKey = "fast_contraction";

/// Throws InputError if `output` has no member `buildKey`.
Json& getBuildObject(Json& output, const std::string& buildKey) {
    if (buildKey.empty())
        return output;
    std::ignore = JsonField(output)[buildKey];
    return output[buildKey];
}

void mapBuildPaths(Json& build, const PathMapping& mapping) {
    const auto mapPath = [&](Json& path) { path = mapping(JsonField(path).getString()).string(); };
    if (build.contains("path"))
        mapPath(build["path"]);
    if (build.contains("headers"))
        std::ranges::for_each(build["headers"], mapPath);
}

FlagList readFlagList(const Json& build) {
    FlagList flags;
    for (const JsonField& flag : JsonField(build)["flags"].getElements())
        flags.push_back(flag.getString());
    return flags;
}

/// For a front end that does not list `used_macros`. A header or token pasting can use any macro.
bool mayUseMacro(std::string_view text, const FlagList& flags, const std::string& name) {
    const auto mayReferenceMacro = [&](std::string_view code) {
        return code.contains(name) || code.contains("include") || code.contains("imacros") ||
               code.contains("##");
    };
    return mayReferenceMacro(text) || std::ranges::any_of(flags, [&](const std::string& flag) {
               return mayReferenceMacro(std::string_view(flag).substr(
                   flag.starts_with("-D") ? std::min(flag.find('='), flag.size()) : 0));
           });
}

FlagList removeUnusedDefinitions(const FlagList& flags, const Json& output, std::string_view text) {
    FlagList usedFlags = flags;
    std::erase_if(usedFlags, [&](const std::string& flag) {
        if (!flag.starts_with("-D"))
            return false;
        const std::string name(flag.begin() + 2, std::find_if_not(flag.begin() + 2, flag.end(),
                                                                  isIdentifierCharacter));
        return output.contains("used_macros")
                   ? !std::ranges::contains(output["used_macros"], Json(name))
                   : !mayUseMacro(text, flags, name);
    });
    return usedFlags;
}

} // namespace

Json makeBuildPortable(Json output, std::string_view text, const std::filesystem::path& directory,
                       const std::string& buildKey) {
    Json& build = getBuildObject(output, buildKey);
    mapBuildPaths(build, [&](const std::filesystem::path& path) {
        return makePathRelative(std::filesystem::absolute(path), directory);
    });
    if (build.contains("flags"))
        build["flags"] = makeFlagsRelative(
            removeUnusedDefinitions(readFlagList(build), output, text), directory);
    return output;
}

Json writeSavedBuild(const Program& program, const std::filesystem::path& directory,
                     const std::string& buildKey) {
    Json members;
    members[savedOutputKey] =
        makeBuildPortable(*program.document, program.text, directory, buildKey);
    if (const std::optional<SourceBuild> build = findSourceBuild(program);
        build && build->hasFastContraction)
        members[fastContractionKey] = true;
    return members;
}

Json resolveSavedBuild(const SavedSource& source, const std::string& buildKey,
                       PollyOptions pollyOptions) {
    Json output = source.json.at(savedOutputKey);
    Json& build = getBuildObject(output, buildKey);
    mapBuildPaths(build, [&](const std::filesystem::path& path) {
        return (source.directory / path).lexically_normal();
    });
    if (build.contains("flags")) {
        FilteredFlags flags = filterFlags(readFlagList(build), source.directory);
        if (pollyOptions == PollyOptions::Keep)
            flags.keptFlags.append_range(flags.pollyOptions);
        build["flags"] = flags.keptFlags;
    }
    return output;
}

bool hasSavedFastContraction(const SavedSource& source) {
    return source.json.value(fastContractionKey, Json()) == true;
}

} // namespace lw
