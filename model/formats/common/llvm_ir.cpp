#include "model/formats/common/llvm_ir.h"

#include "model/formats/common/format.h"
#include "model/formats/common/frontend.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

/// Up to LLVM 3.6, a load or an address named only its pointer's type, and metadata had a type.
bool hasSyntaxOfLlvm3(std::string_view line) {
    for (const std::string_view instruction : {"= load ", "= getelementptr "})
        if (const std::size_t start = line.find(instruction); start != std::string_view::npos) {
            const std::string_view firstOperand =
                line.substr(start, line.find_first_of(",;", start) - start);
            return firstOperand.contains("* %") || firstOperand.contains("* @");
        }
    return line.contains("= metadata !{");
}

} // namespace

bool isLlvmIr(std::string_view bytes, const std::filesystem::path& path) {
    return hasExtension(path, {".ll", ".bc"}) || bytes.starts_with("BC\xC0\xDE") ||
           bytes.starts_with("\xDE\xC0\x17\x0B") || bytes.starts_with("; ModuleID") ||
           bytes.starts_with("source_filename = ");
}

void throwLlvmFrontendError(const ToolResult& toolResult, std::string_view bytes) {
    constexpr std::size_t maxMessageLength = 1000;
    constexpr int invalidInputStatus = 2;
    Diagnostic diagnostic =
        parseFrontendMessage(std::string_view(toolResult.errorOutput).substr(0, maxMessageLength));
    if (toolResult.exitStatus != invalidInputStatus)
        throw InputError(fmt::format("LLVM or Polly exited with status {}: {}",
                                     toolResult.exitStatus, formatDiagnostic(diagnostic)));
    const bool isLlvm3 = std::ranges::any_of(std::views::split(bytes, '\n'), [](const auto& line) {
        return hasSyntaxOfLlvm3(std::string_view(line));
    });
    if (diagnostic.location.line == 0 ||
        (!isLlvm3 && !diagnostic.message.contains("no longer supported")))
        throw InputError(std::move(diagnostic));
    diagnostic.message = fmt::format(
        "the IR is too old for LLVM 22 to parse{} ({}). Compile its source again, "
        "or make bitcode with that version's llvm-as",
        isLlvm3 ? ": it has the syntax of LLVM 3.6 or earlier" : "", diagnostic.message);
    throw UnsupportedInput(std::move(diagnostic));
}

} // namespace lw
