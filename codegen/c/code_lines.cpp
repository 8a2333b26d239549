#include "codegen/c/code_lines.h"

#include "codegen/c/c_prelude.h"

#include <algorithm>

namespace lw {

void appendLines(CodeLines& lines, CodeLines extraLines) {
    std::ranges::move(extraLines, std::back_inserter(lines));
}

CodeLines makeBlock(CodeLine header, CodeLines body, bool forceBraces) {
    const auto isOutermost = [](const CodeLine& line) {
        return !line.text.starts_with(' ') && !line.text.starts_with('}') &&
               !line.text.starts_with('#');
    };
    const bool isOneBlock = body.size() > 1 && body.front().text == "{" &&
                            std::ranges::count_if(body, isOutermost) == 1;
    if (isOneBlock && !header.text.empty()) {
        body.front() = {header.text + " {", header.node, header.region};
        return body;
    }
    const bool needsBraces = forceBraces || std::ranges::count_if(body, isOutermost) != 1;
    if (needsBraces)
        header.text += header.text.empty() ? "{" : " {";
    CodeLines lines{std::move(header)};
    for (CodeLine& line : body)
        lines.push_back({"  " + line.text, line.node, line.region});
    if (needsBraces)
        lines.push_back({"}"});
    return lines;
}

std::set<std::string> collectLineIdentifiers(const CodeLines& lines) {
    std::set<std::string> names;
    for (const CodeLine& line : lines)
        names.merge(collectIdentifiers(line.text));
    return names;
}

CodeLines makeIfElse(const std::string& condition, CodeLines thenLines, CodeLines elseLines) {
    if (thenLines.empty())
        return elseLines.empty()
                   ? CodeLines()
                   : makeBlock({"if (!(" + condition + "))"}, std::move(elseLines), true);
    CodeLines lines = makeBlock({"if (" + condition + ')'}, std::move(thenLines), true);
    if (!elseLines.empty()) {
        lines.pop_back();
        appendLines(lines, makeBlock({"} else"}, std::move(elseLines), true));
    }
    return lines;
}

CodeLines makeFunction(const std::string& header, const std::vector<CArgument>& arguments,
                       CodeLines body) {
    CodeLines lines{{header + (arguments.empty() ? "(void" : "(")}};
    for (const CArgument& argument : arguments) {
        constexpr std::size_t maxLineWidth = 64;
        if (&argument != &arguments.front()) {
            lines.back().text += ',';
            if (lines.back().text.size() + argument.declaration.size() > maxLineWidth)
                lines.push_back({std::string(header.size(), ' ')});
            lines.back().text += ' ';
        }
        lines.back().text += argument.declaration;
    }
    const std::string lastLine = lines.back().text + ')';
    lines.pop_back();
    appendLines(lines, makeBlock({lastLine}, std::move(body), true));
    return lines;
}

} // namespace lw
