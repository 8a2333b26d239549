#include "model/formats/dace/graph_labels.h"

#include "model/support/lenient_json.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <sstream>

namespace lw::dace_labels {
namespace {

bool isDigit(char character) {
    return character >= '0' && character <= '9';
}

/// Parses `text` such as "-1" or "3i64".
std::optional<int> parseTypedInteger(std::string_view text) {
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const std::string_view suffix = text.substr(end - text.data());
    const bool isTypeSuffix =
        suffix.size() == 3 && suffix[0] == 'i' && isDigit(suffix[1]) && isDigit(suffix[2]);
    return error == std::errc() && (suffix.empty() || isTypeSuffix) ? std::optional(value)
                                                                    : std::nullopt;
}

std::string formatSubset(const Json& value) {
    std::vector<std::string> dimensions;
    for (const Json& dimension : getArrayOrEmpty(value, "ranges"))
        dimensions.push_back(formatRange(dimension));
    for (const Json& dimension : getArrayOrEmpty(value, "indices"))
        dimensions.push_back(formatExpression(dimension));
    return dimensions.empty() ? "" : '[' + joinStrings(dimensions, ", ") + ']';
}

} // namespace

std::string stripTypeSuffixes(std::string_view text) {
    std::string result;
    for (std::size_t offset = 0; offset < text.size();) {
        if (!isDigit(text[offset]) || (offset > 0 && isIdentifierCharacter(text[offset - 1]))) {
            result += text[offset++];
            continue;
        }
        const std::size_t numberEnd =
            std::min(text.find_first_not_of("0123456789.", offset), text.size());
        result += text.substr(offset, numberEnd - offset);
        const std::string_view remainder = text.substr(numberEnd);
        const std::string_view suffix(remainder.begin(),
                                      std::ranges::find_if_not(remainder, isIdentifierCharacter));
        const bool isType =
            !suffix.empty() && std::string_view("iuf").contains(suffix.front()) &&
            std::ranges::contains(std::initializer_list<std::string_view>{"8", "16", "32", "64"},
                                  suffix.substr(1));
        offset = numberEnd + (isType ? suffix.size() : 0);
    }
    return result;
}

std::string stripWrappers(std::string_view text) {
    enum class CallKind : std::uint8_t { Ordinary, Wrapper, SkippedArguments };
    std::vector<CallKind> callStack;
    std::size_t skipDepth = 0;
    std::string result;
    for (const char character : text) {
        bool keepsCharacter = skipDepth == 0 && character != '$';
        if (character == '(') {
            callStack.push_back(CallKind::Ordinary);
            for (const std::string_view wrapper : {"symbol", "SymExpr"})
                if (keepsCharacter && result.ends_with(wrapper)) {
                    result.resize(result.size() - wrapper.size());
                    callStack.back() = CallKind::Wrapper;
                    keepsCharacter = false;
                }
        } else if (character == ',' && !callStack.empty() &&
                   callStack.back() == CallKind::Wrapper) {
            callStack.back() = CallKind::SkippedArguments;
            ++skipDepth;
            keepsCharacter = false;
        } else if (character == ')' && !callStack.empty()) {
            keepsCharacter &= callStack.back() == CallKind::Ordinary;
            skipDepth -= callStack.back() == CallKind::SkippedArguments ? 1 : 0;
            callStack.pop_back();
        }
        if (keepsCharacter)
            result += character;
    }
    return result;
}

std::string formatExpression(const Json& value, long offset) {
    std::string text =
        stripWrappers(toDisplayText(value.is_object() ? getMemberOrNull(value, "main") : value));
    if (const std::optional<int> constant = parseTypedInteger(text))
        return std::to_string(*constant + offset);
    const std::size_t firstPlusPosition = text.find(" + ");
    const std::size_t lastSpacePosition = text.rfind(' ');
    if (const std::optional<int> leadingConstant =
            parseTypedInteger(text.substr(0, firstPlusPosition))) {
        offset += *leadingConstant;
        text.erase(0, firstPlusPosition + 3);
    } else if (const std::optional<int> trailingConstant =
                   parseTypedInteger(text.substr(lastSpacePosition + 1));
               trailingConstant && lastSpacePosition >= 2 &&
               (text[lastSpacePosition - 1] == '+' || text[lastSpacePosition - 1] == '-')) {
        offset += (text[lastSpacePosition - 1] == '+' ? 1L : -1L) * *trailingConstant;
        text.erase(lastSpacePosition - 2);
    }
    return offset == 0 ? text
                       : fmt::format("{} {} {}", text, offset > 0 ? '+' : '-', std::abs(offset));
}

std::string formatRange(const Json& value) {
    std::string start = formatExpression(getMemberOrNull(value, "start"));
    const Json& end = getMemberOrNull(value, "end");
    if (start == formatExpression(end))
        return start;
    const std::string step = formatExpression(getMemberOrNull(value, "step"));
    return start + ':' + formatExpression(end, step.starts_with('-') ? -1 : 1) +
           (step == "1" || step.empty() ? "" : ':' + step);
}

std::vector<std::string> formatMemlet(const Json& attributes) {
    const std::string data = toDisplayText(attributes, "data");
    if (data.empty())
        return {};
    std::vector<std::string> lines{data + formatSubset(getMemberOrNull(attributes, "subset"))};
    if (const std::string otherSubset = formatSubset(getMemberOrNull(attributes, "other_subset"));
        !otherSubset.empty() && otherSubset != "[0]")
        lines.push_back("other end " + otherSubset);
    if (const std::string conflictResolution = toDisplayText(attributes, "wcr");
        !conflictResolution.empty()) {
        std::string_view body = trimWhitespace(
            std::string_view(conflictResolution).substr(conflictResolution.find(':') + 1));
        if (conflictResolution.starts_with('(') && body.ends_with(')'))
            body.remove_suffix(1);
        lines.push_back("update " + std::string(body));
    }
    if (getMemberOrNull(attributes, "dynamic") == true)
        lines.emplace_back("dynamic");
    return lines;
}

std::vector<std::string> formatTransition(const Json& attributes) {
    std::vector<std::string> lines;
    if (const std::string condition = getCode(getMemberOrNull(attributes, "condition"));
        !condition.empty() && condition != "1" && condition != "True")
        lines.push_back("if " + condition);
    if (const Json& assignments = getMemberOrNull(attributes, "assignments");
        assignments.is_object())
        for (const auto& [symbol, value] : assignments.items())
            lines.push_back(symbol + " = " + toDisplayText(value));
    return lines;
}

std::string formatDescriptor(const Json& value) {
    const Json& attributes = getMemberOrNull(value, "attributes");
    const std::string kind = toDisplayText(value, "type");
    std::string text = getMemberOrNull(attributes, "transient") == true ? "transient " : "";
    if (kind != "Array" && kind != "Scalar" && !kind.empty())
        text += kind + ' ';
    text += toDisplayText(attributes, "dtype");
    std::vector<std::string> sizes;
    for (const Json& size : getArrayOrEmpty(attributes, "shape"))
        sizes.push_back(formatExpression(size));
    return kind == "Scalar" || sizes.empty() ? text : text + '[' + joinStrings(sizes, ", ") + ']';
}

std::string getCode(const Json& value) {
    return toDisplayText(value.is_object() ? getMemberOrNull(value, "string_data") : value);
}

std::vector<std::string> getCodeLines(const Json& value) {
    std::istringstream text(getCode(value));
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);)
        if (!trimWhitespace(line).empty())
            lines.push_back(line);
    return lines;
}

} // namespace lw::dace_labels
