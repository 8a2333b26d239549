#include "model/formats/polly/polly_usage.h"

#include "model/formats/polly/ir_source.h"
#include "model/formats/polly/jscop.h"
#include "model/formats/polly/opt_passes.h"
#include "model/support/json_input.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

constexpr std::string_view jscopFileExtension = ".jscop";

/// The part before ".jscop", in whatever letter case, and the suffix after it.
std::pair<std::string, std::string> splitJscopFileName(const std::string& name) {
    std::string lowerCaseName = name;
    std::ranges::transform(lowerCaseName, lowerCaseName.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    const std::size_t start = lowerCaseName.rfind(jscopFileExtension);
    if (start == std::string::npos)
        return {};
    return {name.substr(0, start), name.substr(start + jscopFileExtension.size())};
}

std::string extractPollyFileName(const std::string& name) {
    const std::string stem = splitJscopFileName(name).first;
    return stem.contains("___") ? stem + std::string(jscopFileExtension) : "";
}

std::string escapeForRegex(const std::string& text) {
    std::string pattern;
    for (const char character : text)
        pattern += isIdentifierCharacter(character) ? std::string(1, character)
                                                    : std::string{'[', character, ']'};
    return pattern;
}

std::string quoteShellArgument(const std::string& text) {
    const auto isShellSafe = [](char character) {
        return isIdentifierCharacter(character) || std::string_view("%+-./=").contains(character);
    };
    if (std::ranges::all_of(text, isShellSafe))
        return text;
    std::string quotedText = "'";
    for (const char character : text)
        quotedText += character == '\'' ? std::string("'\\''") : std::string(1, character);
    return quotedText + '\'';
}

/// For a -polly option, only the value is quoted.
std::string joinShellArguments(std::vector<std::string> arguments, std::string_view separator) {
    for (std::string& argument : arguments) {
        const std::size_t valueOffset = argument.starts_with("-polly") ? argument.find('=') + 1 : 0;
        argument =
            argument.substr(0, valueOffset) + quoteShellArgument(argument.substr(valueOffset));
    }
    return joinStrings(arguments, separator);
}

/// The name that Polly looks for, and the suffix that `path` adds to it, with its dot.
struct PollyFileNaming {
    std::string expectedName;
    std::optional<std::string> suffix; ///< None if Polly would not find the file.
};

PollyFileNaming analyzePollyFileName(const Exploration& exploration,
                                     const std::filesystem::path& path) {
    const std::string name = path.filename().string();
    std::string expectedName = getPollyFileName(exploration);
    if (expectedName.empty())
        expectedName = extractPollyFileName(name);
    const bool matchesExpectedName =
        !expectedName.empty() && (name == expectedName || name.starts_with(expectedName + '.'));
    return {expectedName,
            matchesExpectedName ? std::optional(name.substr(expectedName.size())) : std::nullopt};
}

std::vector<std::string> concatenateOptions(std::vector<std::string> first,
                                            const std::vector<std::string>& second) {
    first.append_range(second);
    return first;
}

std::string formatKnownBuildCommands(const PollyBuild& build,
                                     const std::vector<std::string>& importOptions) {
    const std::vector<std::string> options =
        concatenateOptions(getDetectionOptions(build), importOptions);
    if (build.isClang())
        return fmt::format("clang-22 {} \\\n  -mllvm {} \\\n  -c {}\n",
                           joinShellArguments(getPollyClangFlags(build), " "),
                           joinShellArguments(options, " \\\n  -mllvm "),
                           quoteShellArgument(build.path));
    return fmt::format("opt-22 -passes='{}' \\\n  {} \\\n  {} -o scheduled.bc\n"
                       "clang-22 -O3 -march=native -c scheduled.bc\n",
                       build.pipeline == "prepared"
                           ? fmt::format("{},{}", canonicalizationPasses, prepareAndImportPass)
                           : importPass,
                       joinShellArguments(options, " \\\n  "), quoteShellArgument(build.path));
}

/// For a file that does not say how it was exported.
std::string formatDefaultBuildCommands(const std::vector<std::string>& importOptions,
                                       bool isParallel) {
    const std::vector<std::string> options =
        concatenateOptions(getDetectionOptions({}), importOptions);
    return fmt::format("# If opt exported the kernel from kernel.ll:\n"
                       "opt-22 -passes='{3}' \\\n"
                       "  {0} kernel.ll -o scheduled.bc\n"
                       "clang-22 -O3 -march=native scheduled.bc{2}\n"
                       "# If clang exported it from kernel.c:\n"
                       "clang-22 -O3 -march=native -fno-discard-value-names -mllvm -polly "
                       "-mllvm -polly-import \\\n"
                       "  -mllvm -polly-position=early -mllvm -polly-optimizer=none \\\n"
                       "  -mllvm {1} kernel.c{2}\n",
                       joinShellArguments(options, " \\\n  "),
                       joinShellArguments(options, " \\\n  -mllvm "), isParallel ? " -lgomp" : "",
                       importPass);
}

} // namespace

std::string getPollyFileName(const Program& program) {
    const Json::json_pointer key(fmt::format("/{}/polly_file", jscopExtensionKey));
    static const Json nullDocument;
    const Json& document = program.document ? *program.document : nullDocument;
    const bool isSaved = document.contains(key) && document[key].is_string();
    const std::filesystem::path path =
        isSaved ? document[key].get<std::string>() : program.sourceName;
    return extractPollyFileName(path.filename().string());
}

std::string getPollyFileName(const Exploration& exploration) {
    const PollyRegion* region = findPollyRegion(exploration);
    return region != nullptr ? std::filesystem::path(region->fileName).filename().string()
                             : getPollyFileName(*exploration.program);
}

std::filesystem::path getBaselinePath(const std::filesystem::path& path) {
    const std::string name = path.filename().string();
    const std::string suffix = splitJscopFileName(name).second;
    return suffix.starts_with('.')
               ? path.parent_path() / name.substr(0, name.size() - suffix.size())
               : std::filesystem::path();
}

std::string describeOmittedSteps(const std::vector<std::string>& steps) {
    return "Left out, since Polly judges a schedule by the file's own accesses: " +
           joinStrings(steps, "; ");
}

std::vector<ExportedFile> buildPollyFiles(const Exploration& exploration,
                                          const std::filesystem::path& path) {
    std::vector<ExportedFile> files{{path, writeJscop(exploration)}};
    const std::optional<std::string> suffix = analyzePollyFileName(exploration, path).suffix;
    const PollyRegion* region = findPollyRegion(exploration);
    if (region == nullptr || !suffix)
        return files;
    for (const auto& [name, companion] : region->siblingRegions.items()) {
        const std::string companionName =
            extractPollyFileName(std::filesystem::path(name).filename().string());
        if (!companionName.empty())
            files.push_back({path.parent_path() / (companionName + *suffix),
                             withImportableArrays(companion).dump(3) + '\n'});
    }
    return files;
}

std::vector<std::string> getPollyImportOptions(const Exploration& exploration,
                                               const std::filesystem::path& path) {
    const auto [expectedName, suffix] = analyzePollyFileName(exploration, path);
    const PollyRegion* knownRegion = findPollyRegion(exploration);
    std::vector<std::string> options;
    if (knownRegion != nullptr && getPayload<IrSource>(*exploration.program).build.isClang())
        options = {"-polly", "-polly-import", "-polly-optimizer=none",
                   "-polly-position=" + getPayload<IrSource>(*exploration.program).build.pipeline};
    options.push_back("-polly-import-jscop-dir=" +
                      std::filesystem::absolute(path).parent_path().string());
    if (suffix && !suffix->empty())
        options.push_back("-polly-import-jscop-postfix=" + suffix->substr(1));
    // Polly aborts if any other region that it finds has no file.
    if (const std::size_t regionStart = expectedName.rfind("___%");
        regionStart != std::string::npos) {
        const std::string regionName = expectedName.substr(regionStart + 4);
        options.push_back("-polly-only-func=^" +
                          escapeForRegex(expectedName.substr(0, regionStart)) + '$');
        if (knownRegion == nullptr || !knownRegion->isOnlyScop)
            options.push_back("-polly-only-region=" + regionName.substr(0, regionName.find("---")));
    }
    // Polly also aborts if its budget for dependences runs out.
    options.emplace_back("-polly-dependences-computeout=0");
    // These passes only remove scalars, and can take half a minute on skewed tiles even if there
    // are none.
    if (std::ranges::none_of(exploration.variant.kernel->arrays,
                             [](const Array& array) { return array.sizes.empty(); }))
        options.insert(options.end(), {"-polly-enable-optree=false", "-polly-enable-delicm=false"});
    if (usesThreads(exploration.variant.schedule))
        options.emplace_back("-polly-parallel");
    return options;
}

std::string formatPollyCommands(const Exploration& exploration, const std::filesystem::path& path) {
    const auto [expectedName, suffix] = analyzePollyFileName(exploration, path);
    const bool isParallel = usesThreads(exploration.variant.schedule);
    std::string text;
    if (!suffix)
        text = fmt::format("# Polly finds the file only under the name {}; rename it first.\n",
                           expectedName.empty() ? "FUNCTION___REGION.jscop"
                                                : replaceControlCharacters(expectedName));
    if (isParallel)
        text += "# Polly cannot be told which loops are parallel; -polly-parallel picks its own.\n";
    const std::vector<std::string> options = getPollyImportOptions(exploration, path);
    if (findPollyRegion(exploration) == nullptr)
        return text + formatDefaultBuildCommands(options, isParallel);
    return text + (isParallel ? "# Link with -lgomp.\n" : "") +
           formatKnownBuildCommands(getPayload<IrSource>(*exploration.program).build, options);
}

} // namespace lw
