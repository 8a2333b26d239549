#include "tests/support/c_examples.h"

#include "app/session/files.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <sstream>

namespace lw::test {
namespace {

constexpr const char* cExampleDirectory = SOURCE_DIR "/resources/examples/c";

/// Whether the function at offset `start` of `source` has a loop, unlike a caller that only passes
/// sizes.
bool hasLoop(const std::string& source, std::size_t start) {
    return source.find("for (", start) != std::string::npos;
}

std::string shrinkSizes(const std::string& text) {
    static const std::regex numberPattern(R"(\b[1-9]\d+\b)");
    constexpr long minShrinkableSize = 40;
    std::string result;
    auto position = text.cbegin();
    for (std::smatch match; std::regex_search(position, text.cend(), match, numberPattern);
         position = match.suffix().first) {
        // N + 1 stays one above N, and an even size stays even.
        const long size = parseInteger(match.str());
        result += match.prefix().str() +
                  std::to_string(
                      size < minShrinkableSize ? size : 18 + (2 * (size / 10 % 7)) + (size % 10));
    }
    return result + std::string(position, text.cend());
}

struct ExampleBuffer {
    std::string type;
    std::string name;
    std::string extents;
};

std::vector<ExampleBuffer> parseExampleBuffers(const std::string& declarations, bool sharesType) {
    static const std::regex declaratorPattern(
        R"((?:(?:static|const) )*((?:unsigned |signed )?\w+\*? )?(\w+)((?:\[[^\]]+\])*)\s*(,|$)\s*)");
    std::vector<ExampleBuffer> buffers;
    for (std::sregex_iterator match(declarations.begin(), declarations.end(), declaratorPattern),
         end;
         match != end; ++match) {
        ExampleBuffer buffer{(*match)[1], (*match)[2], (*match)[3]};
        if (buffer.type.empty() && sharesType)
            buffer.type = buffers.back().type;
        if (std::erase(buffer.type, '*') > 0)
            buffer.extents = "[10000]";
        if (!buffer.extents.empty())
            buffers.push_back(buffer);
    }
    return buffers;
}

} // namespace

std::vector<std::string> listCExampleNames() {
    std::vector<std::string> names;
    for (const std::filesystem::directory_entry& entry :
         std::filesystem::directory_iterator(cExampleDirectory))
        names.push_back(entry.path().stem().string());
    std::ranges::sort(names);
    return names;
}

std::string readSmallExample(const std::string& name) {
    const std::string source = readText(fmt::format("{}/{}.c", cExampleDirectory, name));
    const std::size_t lastFunctionOffset = source.rfind("\nvoid ");
    if (!hasLoop(source, lastFunctionOffset))
        return source.substr(0, lastFunctionOffset) +
               shrinkSizes(source.substr(lastFunctionOffset));
    std::string result;
    std::istringstream lines(source);
    for (std::string line; std::getline(lines, line);)
        result +=
            (line.starts_with("#define") || line.starts_with("enum") ? shrinkSizes(line) : line) +
            '\n';
    return result;
}

std::string appendDriver(const std::string& source) {
    const std::size_t nameOffset = source.rfind("\nvoid ") + std::string_view("\nvoid ").size();
    const std::size_t parenthesisOffset = source.find('(', nameOffset);
    std::vector<ExampleBuffer> buffers = parseExampleBuffers(
        source.substr(parenthesisOffset + 1,
                      source.find(") {", parenthesisOffset) - parenthesisOffset - 1),
        false);
    std::string declarations;
    std::vector<std::string> arguments;
    for (const ExampleBuffer& buffer : buffers) {
        // Page-aligned to separate the arrays, because Polly's run-time alias check may extend one
        // element too far.
        declarations += fmt::format("static _Alignas(4096) {}{}{};\n", buffer.type, buffer.name,
                                    buffer.extents);
        arguments.push_back(buffer.name);
    }
    static const std::regex globalPattern(R"(\n(\w[^(\n]*\]);)");
    for (std::sregex_iterator match(source.begin(), source.end(), globalPattern), end; match != end;
         ++match)
        buffers.append_range(parseExampleBuffers((*match)[1], true));

    std::string fillCalls;
    std::string reportCalls;
    for (const ExampleBuffer& buffer : buffers) {
        const bool isMatrix = std::ranges::count(buffer.extents, '[') == 2;
        const std::string bufferArguments =
            fmt::format("{0}, sizeof {0}, ({1})0.5 ? sizeof({1}) : 0", buffer.name, buffer.type);
        fillCalls += fmt::format("fill({}, {});\n", bufferArguments,
                                 isMatrix ? "sizeof *" + buffer.name : "0");
        reportCalls += fmt::format("report({});\n", bufferArguments);
    }
    return fmt::format(
        "{}\nvoid fill(void*, long, long, long);\nvoid report(void*, long, long);\n"
        "int finish(void);\nint main(void) {{\n{}{}{}({});\n{}return finish();\n}}\n",
        source, declarations, fillCalls, source.substr(nameOffset, parenthesisOffset - nameOffset),
        joinStrings(arguments, ", "), reportCalls);
}

ProcessResult runDriver(const Sandbox& sandbox, const std::string& inputs) {
    sandbox.runShell("test -f driver.o || clang-22 -c " SOURCE_DIR "/tests/fixtures/driver.c\n"
                     "clang-22 -march=native -fuse-ld=lld-22 driver.o " +
                     inputs + " -lm");
    const ProcessResult result = sandbox.runProgram(sandbox.getPath("a.out"), {});
    if (result.exitCode != 0)
        throw std::runtime_error("a.out exited with status " + std::to_string(result.exitCode) +
                                 ": " + result.standardError);
    return result;
}

std::string toTestName(const std::string& exampleName) {
    return toIdentifier(exampleName);
}

} // namespace lw::test
