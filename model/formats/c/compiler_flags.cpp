#include "model/formats/c/compiler_flags.h"

#include "model/formats/compile_commands/database.h"
#include "model/formats/compile_commands/flag_filter.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace lw {
namespace {

namespace fs = std::filesystem;

/// The last of `flags` that begins with one of `prefixes`, which is the one in effect; or "".
std::string findLastFlag(const std::vector<std::string>& flags,
                         std::initializer_list<std::string_view> prefixes) {
    const auto matches = std::ranges::find_last_if(flags, [&](const std::string& flag) {
        return std::ranges::any_of(prefixes, [&](auto prefix) { return flag.starts_with(prefix); });
    });
    return matches.empty() ? "" : matches.front();
}

/// The target of `compiler`, if that is a symbolic link, as cc is. The compiler is not started.
fs::path resolveCompilerPath(const fs::path& compiler) {
    const char* searchPath = std::getenv("PATH");
    for (const auto directory :
         std::views::split(std::string_view(searchPath == nullptr ? "" : searchPath), ':')) {
        std::error_code errorCode;
        const fs::path target = fs::canonical(std::string_view(directory) / compiler, errorCode);
        if (!errorCode && target.filename() != "ccache")
            return target;
    }
    return compiler;
}

bool isGccCompiler(const fs::path& compiler) {
    for (const fs::path& path : {compiler, resolveCompilerPath(compiler)}) {
        const std::string name = path.filename();
        if (name.contains("clang"))
            return false;
        if (name.contains("gcc") || name.contains("g++"))
            return true;
    }
    // Wrappers such as mpicc call the system's compiler.
    return compiler.native().ends_with("cc") || compiler.native().ends_with("c++") ||
           compiler.native().ends_with("cxx");
}

/// GCC defaults to -ffp-contract=off only for C in an ISO mode without unsafe math. For C++ its
/// default is `fast` in every mode.
bool isGccContractionOff(const std::vector<std::string>& flags, const fs::path& source) {
    const std::string standardFlag = findLastFlag(flags, {"-std=", "-ansi"});
    const std::string languageFlag = findLastFlag(flags, {"-x"});
    const bool isC = languageFlag.empty() ? source.extension() == ".c" || source.extension() == ".h"
                                          : languageFlag == "-xc";
    const std::string mathFlag =
        findLastFlag(flags, {"-ffast-math", "-fno-fast-math", "-funsafe-math", "-fno-unsafe-math"});
    const bool hasUnsafeMath =
        mathFlag.empty() ? findLastFlag(flags, {"-O"}) == "-Ofast" : !mathFlag.starts_with("-fno-");
    return isC && !standardFlag.empty() && !standardFlag.contains("gnu") &&
           !standardFlag.contains("++") && !hasUnsafeMath;
}

/// `text` without comments and white space other than line ends.
std::string removeCommentsAndWhitespace(std::string_view text) {
    std::string code;
    bool isInString = false;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const std::string_view remainingText = text.substr(index);
        if (remainingText.starts_with('\\')) {
            ++index; // An escape or a continued line.
        } else if (!isInString && remainingText.starts_with("/*")) {
            index += std::min(remainingText.find("*/", 2), remainingText.size()) + 1;
        } else if (!isInString && remainingText.starts_with("//")) {
            index += std::min(remainingText.find('\n'), remainingText.size()) - 1;
        } else if (remainingText.front() != ' ' && remainingText.front() != '\t') {
            code += remainingText.front();
            isInString =
                remainingText.front() != '\n' && isInString != (remainingText.front() == '"');
        }
    }
    return code;
}

bool hasOpenMpPragma(std::string_view text) {
    if (!text.contains("omp"))
        return false;
    const std::string code = '\n' + removeCommentsAndWhitespace(text);
    return code.contains("\n#pragmaomp") || code.contains("_Pragma(\"omp");
}

/// Removes duplicates, keeping the first occurrence of an include path and the last of any other
/// flag.
void removeRepeatedFlags(std::vector<std::string>& flags) {
    std::vector<std::string> uniqueFlags;
    for (std::string& flag : flags) {
        if (!flag.starts_with("-I") && !flag.starts_with("-i"))
            std::erase(uniqueFlags, flag);
        if (!std::ranges::contains(uniqueFlags, flag))
            uniqueFlags.push_back(std::move(flag));
    }
    flags = std::move(uniqueFlags);
}

/// Returns the entry with the one-based `entryNumber`, and adds notes on the selection to
/// `resolvedFlags`.
const CompileEntry& selectEntry(const CompileEntries& compileEntries, const fs::path& source,
                                std::size_t entryNumber, CompilerFlags& resolvedFlags) {
    std::vector<std::string> descriptions = describeCompileEntries(compileEntries.entries);
    for (std::size_t number = 1; std::string& description : descriptions)
        description = fmt::format("{}: {}", number++, description);
    const std::string summary =
        fmt::format("{} has {} for {} ({})", compileEntries.databasePath.filename().string(),
                    compileEntries.entries.size() == 1
                        ? "1 entry"
                        : fmt::format("{} entries", compileEntries.entries.size()),
                    source.filename().string(), joinStrings(descriptions, "; "));
    if (entryNumber == 0 || entryNumber > compileEntries.entries.size())
        throw InputError(fmt::format("there is no entry {}: {}", entryNumber, summary));
    if (compileEntries.entries.size() > 1)
        resolvedFlags.notes.push_back(fmt::format("{}. Using entry {}.", summary, entryNumber));
    const CompileEntry& entry = compileEntries.entries[entryNumber - 1];
    if (!entry.unsupportedFlags.empty())
        resolvedFlags.notes.push_back("Ignoring flags that Clang does not support here: " +
                                      joinStrings(entry.unsupportedFlags, " ") + '.');
    if (!entry.missingResponseFiles.empty())
        resolvedFlags.notes.push_back("Ignoring response files that do not exist: " +
                                      joinStrings(entry.missingResponseFiles, " ") + '.');
    return entry;
}

} // namespace

CompilerFlags resolveCompilerFlags(const fs::path& path, std::string_view text,
                                   const ReadOptions& options) {
    const CompileEntries compileEntries = findCompileEntries(path, options);
    CompilerFlags resolvedFlags{.entryCount = compileEntries.entries.size()};
    std::vector<std::string>& flags = resolvedFlags.flags;
    bool isGcc = false;
    if (!compileEntries.entries.empty()) {
        const CompileEntry& entry =
            selectEntry(compileEntries, path, options.compileEntryNumber, resolvedFlags);
        flags = entry.flags;
        resolvedFlags.pollyOptions = entry.pollyOptions;
        isGcc = isGccCompiler(entry.compiler);
    } else if (options.compileEntryNumber > 1) {
        throw InputError(
            fmt::format("there is no entry {}: no compile_commands.json lists the file",
                        options.compileEntryNumber));
    } else if (hasOpenMpPragma(text)) {
        flags.emplace_back("-fopenmp");
    }

    const FilteredFlags userFlags =
        filterFlags(expandResponseFiles(options.compilerFlags, options), fs::current_path());
    flags.append_range(userFlags.keptFlags);
    resolvedFlags.pollyOptions.append_range(userFlags.pollyOptions);
    if (!userFlags.droppedFlags.empty())
        resolvedFlags.notes.push_back(
            "Ignoring flags that Clang does not know, or that do not affect the code's meaning: " +
            joinStrings(userFlags.droppedFlags, " ") + '.');
    removeRepeatedFlags(flags);

    const std::string contractionFlag = findLastFlag(flags, {"-ffp-contract="});
    if (contractionFlag.empty() && isGcc && isGccContractionOff(flags, path))
        flags.emplace_back("-ffp-contract=off");
    else
        resolvedFlags.hasFastContraction =
            contractionFlag.empty() ? isGcc : contractionFlag.starts_with("-ffp-contract=fast");
    return resolvedFlags;
}

std::vector<std::string> resolveFlagsForPolly(const fs::path& path, const ReadOptions& options) {
    CompilerFlags resolvedFlags = resolveCompilerFlags(path, {}, options);
    resolvedFlags.flags.append_range(resolvedFlags.pollyOptions);
    return std::move(resolvedFlags.flags);
}

std::vector<std::string> selectFrontendFlags(const std::vector<std::string>& arguments) {
    std::vector<std::string> flags = filterFlags(arguments, fs::current_path()).keptFlags;
    std::erase_if(flags, [](const std::string& flag) { return flag.starts_with("-O"); });
    return flags;
}

} // namespace lw
