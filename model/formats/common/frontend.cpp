#include "model/formats/common/frontend.h"

#include "model/support/text.h"

#include <fmt/core.h>

#include <charconv>
#include <ranges>

namespace lw {
namespace {

/// If `text` starts with `prefix` and a positive number, removes both and returns the number.
/// Otherwise returns zero.
long consumePrefixedNumber(std::string_view& text, std::string_view prefix) {
    long number = 0;
    if (!text.starts_with(prefix))
        return 0;
    const char* end = std::from_chars(text.begin() + prefix.size(), text.end(), number).ptr;
    if (number <= 0)
        return 0;
    text = {end, text.end()};
    return number;
}

/// Parses `linePrefix`, a line, an optional column, ": " and the message.
Diagnostic parseLocatedMessage(std::string_view text, std::string_view linePrefix) {
    std::string_view remainingText = text;
    InputLocation location{.line = consumePrefixedNumber(remainingText, linePrefix)};
    for (const char* columnPrefix : {":", ", column "})
        if (location.column == 0)
            location.column = consumePrefixedNumber(remainingText, columnPrefix);
    if (location.line == 0 || !remainingText.starts_with(": "))
        return {.message = replaceControlCharacters(text)};
    return {.message = replaceControlCharacters(remainingText.substr(2)), .location = location};
}

/// Parses "FILE:LINE:COLUMN: error: MESSAGE". A header's name becomes the context.
Diagnostic parseClangError(std::string_view line, const std::filesystem::path& mainFile) {
    const bool isInMainFile = line.starts_with(mainFile.string() + ':');
    const std::string file(
        line.substr(0, isInMainFile ? mainFile.native().size() : line.find(':')));
    Diagnostic diagnostic = parseLocatedMessage(line, file + ':');
    if (diagnostic.location.line > 0) {
        diagnostic.location.file = file;
        if (!isInMainFile)
            diagnostic.contexts.push_back(replaceControlCharacters(file));
    }
    return diagnostic;
}

} // namespace

ToolResult runFrontend(const ToolRunner& runTool, const ToolRequest& request) {
    constexpr std::size_t maxExcerptLength = 500;
    ToolResult result = runTool(request);
    if (result.exitStatus >= 0)
        return result;
    const std::string excerpt =
        replaceControlCharacters(trimWhitespace(result.errorOutput).substr(0, maxExcerptLength));
    throw FrontendCrashed(fmt::format(
        "{} crashed{}", request.toolName,
        excerpt.empty() ? ", perhaps because the input nests too deeply" : ": " + excerpt));
}

Diagnostic parseFrontendMessage(std::string_view message) {
    return parseLocatedMessage(trimWhitespace(message), "line ");
}

void throwFirstClangError(std::string_view errorOutput, const std::filesystem::path& absolutePath) {
    for (const auto range : std::views::split(errorOutput, '\n')) {
        const std::string_view line(range);
        if (!line.contains("error: "))
            continue;
        Diagnostic diagnostic = parseClangError(line, absolutePath);
        if (!line.ends_with("file not found"))
            throw InputError(std::move(diagnostic));
        diagnostic.message += "; add its directory with -I, or provide compile_commands.json";
        throw MissingHeader(std::move(diagnostic));
    }
    throw InputError("Clang could not parse the file");
}

} // namespace lw
