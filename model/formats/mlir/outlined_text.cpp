#include "model/formats/mlir/outlined_text.h"

#include "model/support/text.h"

#include <fmt/core.h>

#include <cctype>

namespace lw {
namespace {

/// Returns the member `key` of each of `values`, separated by commas.
std::string joinValueFields(const Json& values, const char* key) {
    std::vector<std::string> fields;
    for (const Json& value : values)
        fields.push_back(value.at(key));
    return joinStrings(fields, ", ");
}

/// `oldName` ends with the number of a result, as "%r#1" does.
void renameResult(std::string& text, const std::string& oldName, const std::string& newName) {
    for (std::size_t offset = 0; (offset = text.find(oldName, offset)) != std::string::npos;
         ++offset)
        if (std::isdigit(static_cast<unsigned char>(text[offset + oldName.size()])) == 0)
            text.replace(offset, oldName.size(), newName);
}

} // namespace

std::string extractTextRange(const std::string& text, const Json& range) {
    const auto [begin, end] = range.get<std::pair<std::size_t, std::size_t>>();
    return text.substr(begin, end - begin);
}

OutlinedText::OutlinedText(const std::string& text, const Json& interface)
    : text_(text), outline_(interface.at("outline")), argumentNames_(interface.at("values")) {
    const std::size_t lineStart =
        text.rfind('\n', outline_.at("function").at(0).get<std::size_t>()) + 1;
    indent_ = text.substr(lineStart, text.find_first_not_of(" \t", lineStart) - lineStart);
}

std::string OutlinedText::formatOriginalBody() const {
    std::string body;
    for (const char* key : {"recomputed", "members"})
        for (const Json& range : outline_.at(key))
            body += fmt::format("{}\n{}", extractTextRange(text_, range), getBodyIndent());
    for (std::size_t index = 0; index < argumentNames_.size(); ++index)
        if (const std::string name = outline_.at("operands").at(index).at("value");
            name.contains('#'))
            renameResult(body, name, argumentNames_[index]);
    const Json& results = outline_.at("results");
    return body + (results.empty()
                       ? "func.return"
                       : fmt::format("func.return {} : {}", joinValueFields(results, "value"),
                                     joinValueFields(results, "type")));
}

std::string OutlinedText::formatFile(const std::string& kernelName, const std::string& body) const {
    std::string symbol = toIdentifier(kernelName) + "_loops";
    while (text_.contains(symbol))
        symbol += '_';
    std::string file;
    std::size_t copiedEnd = 0;
    const Json& members = outline_.at("members");
    for (const Json& range : members) {
        file += extractTextRange(text_, {copiedEnd, range.at(0)});
        copiedEnd = range.at(1);
        // A line that would be left blank is removed.
        if (const std::size_t lineEnd = file.find_last_not_of(" \t");
            &range != &members.back() && lineEnd != std::string::npos && file[lineEnd] == '\n' &&
            text_.at(copiedEnd) == '\n')
            file.resize(lineEnd);
    }
    const Json& operands = outline_.at("operands");
    const std::string resultTypes = joinValueFields(outline_.at("results"), "type");
    const std::vector<std::string> resultGroups = outline_.at("result_groups");
    file +=
        fmt::format("{}{}func.call @{}({}) : ({}) -> ({})", joinStrings(resultGroups, ", "),
                    resultGroups.empty() ? "" : " = ", symbol, joinValueFields(operands, "value"),
                    joinValueFields(operands, "type"), resultTypes);
    const std::size_t functionEnd = outline_.at("function").at(1);
    file += extractTextRange(text_, {copiedEnd, functionEnd});
    std::vector<std::string> declarations;
    declarations.reserve(argumentNames_.size());
    for (std::size_t index = 0; index < argumentNames_.size(); ++index)
        declarations.push_back(fmt::format("{}: {}", argumentNames_[index],
                                           operands.at(index).at("type").get<std::string>()));
    return file +
           fmt::format("\n{0}func.func private @{1}({2}){3} {{\n{4}{0}}}", indent_, symbol,
                       joinStrings(declarations, ", "),
                       resultTypes.empty() ? "" : fmt::format(" -> ({})", resultTypes), body) +
           text_.substr(functionEnd);
}

} // namespace lw
