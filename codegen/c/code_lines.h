// Lines of C, and the blocks and functions that they form.
#pragma once

#include "codegen/c/c_signature.h"

namespace lw {

struct CodeLine {
    std::string text;
    std::optional<ScheduleNode> node; ///< The loop or statement that the line implements.
    /// The innermost loop or statement of the user's schedule that the line's time counts towards.
    std::optional<ScheduleNode> region;
};

using CodeLines = std::vector<CodeLine>;

void appendLines(CodeLines& lines, CodeLines extraLines);

/// Returns `body` indented under `header`, in braces if it has more than one statement.
CodeLines makeBlock(CodeLine header, CodeLines body, bool forceBraces = false);

/// Omits empty branches.
CodeLines makeIfElse(const std::string& condition, CodeLines thenLines, CodeLines elseLines);

CodeLines makeFunction(const std::string& header, const std::vector<CArgument>& arguments,
                       CodeLines body);

std::set<std::string> collectLineIdentifiers(const CodeLines& lines);

} // namespace lw
