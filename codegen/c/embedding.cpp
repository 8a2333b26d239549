#include "codegen/c/embedding.h"

#include "codegen/c/c_prelude.h"
#include "codegen/c/cxx_conversion.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace lw {
namespace {

constexpr const char* embeddingPrologue = R"(#ifdef __clang__
#pragma float_control(push)
#endif
#pragma GCC diagnostic push
)";

constexpr const char* cxxVlaPragmas = R"(#ifdef __clang__
#pragma GCC diagnostic ignored "-Wvla-extension"
#endif
#pragma GCC diagnostic ignored "-Wvla"
)";

constexpr const char* embeddingEpilogue = R"(#pragma GCC diagnostic pop
#ifdef __clang__
#pragma float_control(pop)
#endif
)";

/// Replaces each line of `code` by `rewriteLine(its code, its comment)`.
template <class RewriteLine>
std::string rewriteCodeLines(const std::string& code, const RewriteLine& rewriteLine) {
    std::string result;
    std::istringstream lines(code);
    for (std::string line; std::getline(lines, line); result += '\n') {
        const std::size_t commentStart = std::min(line.find("//"), line.size());
        const std::string_view text = line;
        result += rewriteLine(text.substr(0, commentStart), text.substr(commentStart));
    }
    return result;
}

} // namespace

std::string formatCommentLine(const std::string& text) {
    std::string sanitizedText = replaceControlCharacters(text);
    std::ranges::replace(sanitizedText, '\\', ' ');
    return "// " + sanitizedText + (!sanitizedText.contains("?\?/") ? "\n" : " .\n");
}

std::string embedGeneratedCode(const GeneratedCode& code, const std::string& wrapperDefinition,
                               const std::string& namePrefix, const CSource& source) {
    std::string text = code.source;
    text.insert(('\n' + text).find(fmt::format("\nvoid {}(", kernelFunctionName)), "static ");
    std::set<std::string> definedNames = code.fileScopeNames;
    const TaskNest emptyNest;
    const std::set<std::string> wrapperIdentifiers = collectIdentifiers(wrapperDefinition);
    std::set<std::string> missingHelpers;
    for (const char* helper : {"min", "max", "floord"})
        if (wrapperIdentifiers.contains(helper) && definedNames.insert(helper).second)
            missingHelpers.insert(helper);
    const std::string prefix = namePrefix + '_';
    text = rewriteCodeLines(
        (source.isCxx ? convertToCxx(text) : text) + '\n' +
            Prelude(emptyNest).formatDefinitions(missingHelpers) + wrapperDefinition,
        [&](std::string_view lineCode, std::string_view comment) {
            return prefixIdentifiers(lineCode, definedNames, prefix).append(comment);
        });
    const std::string uncommentedText = rewriteCodeLines(
        text, [](std::string_view lineCode, std::string_view) { return lineCode; });
    // GCC emits this warning at the end of the file, so it must stay disabled after the generated
    // code.
    std::string pushDirectives =
        text.contains("-Wpsabi") ? "#pragma GCC diagnostic ignored \"-Wpsabi\"\n" : "";
    std::string popDirectives;
    for (const std::string& identifier : collectIdentifiers(uncommentedText))
        if (source.macros.contains(identifier)) {
            pushDirectives += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", identifier);
            popDirectives += fmt::format("#pragma pop_macro(\"{}\")\n", identifier);
        }
    return fmt::format("{}{}{}\n{}\n{}{}", pushDirectives,
                       embeddingPrologue + code.diagnosticPragmas,
                       source.isCxx ? cxxVlaPragmas : "", text, embeddingEpilogue, popDirectives);
}

} // namespace lw
