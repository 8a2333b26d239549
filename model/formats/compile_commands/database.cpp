#include "model/formats/compile_commands/database.h"

#include "model/formats/common/frontend.h"
#include "model/support/json_input.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace lw {
namespace {

namespace fs = std::filesystem;

constexpr const char* databaseFileName = "compile_commands.json";

Json runDatabaseReader(std::vector<std::string> arguments, std::string input,
                       const ReadOptions& options) {
    const ToolResult reply =
        runFrontend(options.runTool, {.toolName = "loopwright-compile-commands",
                                      .arguments = std::move(arguments),
                                      .input = std::move(input),
                                      .stopToken = options.stopToken});
    if (reply.exitStatus != 0)
        throw InputError(replaceControlCharacters(trimWhitespace(reply.errorOutput)));
    return parseJson(reply.output);
}

std::string readDatabaseText(const fs::path& databasePath) {
    std::ifstream file;
    if (std::error_code errorCode; fs::is_regular_file(databasePath, errorCode))
        file.open(databasePath);
    if (!file.is_open())
        throw InputError("the database is not a readable file");
    if (const auto size = fs::file_size(databasePath); size > limits::maxFileBytes)
        throw LimitExceeded(fmt::format("the database is {} MiB; the limit is {} MiB", size >> 20U,
                                        limits::maxFileBytes >> 20U));
    return (std::ostringstream() << file.rdbuf()).str();
}

/// False only if `text` certainly does not name the file. JSON writers escape other characters.
bool mayMentionFile(const std::string& text, const std::string& fileName) {
    const auto isNeverEscaped = [](char character) {
        return isIdentifierCharacter(character) || std::string_view(" .-+").contains(character);
    };
    return !std::ranges::all_of(fileName, isNeverEscaped) || text.contains(fileName + '"');
}

std::vector<CompileEntry> readEntries(const fs::path& databasePath, const fs::path& sourcePath,
                                      const ReadOptions& options) {
    return withFileContext(databasePath, [&] {
        std::vector<CompileEntry> entries;
        std::string text = readDatabaseText(databasePath);
        if (options.compileCommandsPath.empty() && !mayMentionFile(text, sourcePath.filename()))
            return entries;
        for (const Json& entry : runDatabaseReader(
                 {sourcePath, fs::absolute(databasePath).parent_path()}, std::move(text), options))
            entries.push_back({entry.at("compiler"), entry.at("output"), entry.at("flags"),
                               entry.at("polly_options"), entry.at("unsupported_flags"),
                               entry.at("missing_response_files")});
        return entries;
    });
}

} // namespace

CompileEntries findCompileEntries(const fs::path& sourcePath, const ReadOptions& options) {
    const fs::path absoluteSource = fs::absolute(sourcePath).lexically_normal();
    if (fs::path databasePath = options.compileCommandsPath; !databasePath.empty()) {
        if (fs::is_directory(databasePath))
            databasePath /= databaseFileName;
        CompileEntries result{databasePath, readEntries(databasePath, absoluteSource, options)};
        if (result.entries.empty())
            throw InputError(databasePath.string() + " has no entry for " +
                             sourcePath.filename().string());
        return result;
    }
    for (fs::path directory = absoluteSource; directory != directory.parent_path();) {
        directory = directory.parent_path();
        for (const fs::path& databasePath :
             {directory / databaseFileName, directory / "build" / databaseFileName})
            if (std::error_code errorCode; fs::is_regular_file(databasePath, errorCode))
                if (auto entries = readEntries(databasePath, absoluteSource, options);
                    !entries.empty())
                    return {databasePath, std::move(entries)};
    }
    return {};
}

std::vector<std::string> describeCompileEntries(const std::vector<CompileEntry>& entries) {
    std::vector<std::string> descriptions;
    for (const CompileEntry& entry : entries) {
        std::vector<std::string> tokens{fs::path(entry.compiler).filename()};
        for (const std::string& flag : entry.flags)
            if (!std::ranges::all_of(entries, [&](const CompileEntry& otherEntry) {
                    return std::ranges::contains(otherEntry.flags, flag);
                }))
                tokens.push_back(flag);
        if (!entry.outputFile.empty())
            tokens.push_back("-o " + entry.outputFile);
        descriptions.push_back(replaceControlCharacters(joinStrings(tokens, " ")));
    }
    return descriptions;
}

std::vector<std::string> expandResponseFiles(std::vector<std::string> tokens,
                                             const ReadOptions& options) {
    const auto isResponseFile = [](const std::string& token) { return token.starts_with('@'); };
    if (std::ranges::none_of(tokens, isResponseFile))
        return tokens;
    tokens.insert(tokens.begin(), "--expand");
    tokens = runDatabaseReader(std::move(tokens), {}, options);
    if (const auto missingFile = std::ranges::find_if(tokens, isResponseFile);
        missingFile != tokens.end())
        throw InputError("the response file " + quoteExcerpt(missingFile->substr(1)) +
                         " does not exist");
    return tokens;
}

} // namespace lw
