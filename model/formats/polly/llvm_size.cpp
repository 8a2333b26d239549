#include "model/formats/polly/llvm_size.h"

#include "model/support/text.h"

#include <algorithm>
#include <array>

namespace lw {
namespace {

bool isLlvmNameCharacter(char character) {
    return isIdentifierCharacter(character) || character == '.' || character == '%';
}

bool isDecimalNumber(std::string_view token) {
    return !token.empty() && token.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Splits `text` into words, no-wrap flags and single characters.
std::vector<std::string_view> splitLlvmSize(std::string_view text) {
    std::vector<std::string_view> tokens;
    while (!text.empty()) {
        std::size_t length = std::ranges::find_if_not(text, isLlvmNameCharacter) - text.begin();
        if (length == 0)
            length = text.starts_with('<') && text.contains('>') ? text.find('>') + 1 : 1;
        if (!text.starts_with(' '))
            tokens.push_back(text.substr(0, length));
        text.remove_prefix(length);
    }
    return tokens;
}

bool isCastOrWrapFlag(std::string_view token) {
    static constexpr std::array<std::string_view, 7> keywords{"zext", "sext",  "trunc", "to",
                                                              "<nw>", "<nsw>", "<nuw>"};
    return std::ranges::contains(keywords, token) ||
           (token.starts_with('i') && isDecimalNumber(token.substr(1)));
}

} // namespace

std::optional<std::string> translateLlvmSize(const std::string& text,
                                             const std::vector<std::string>& parameters) {
    std::string islText;
    bool expectsOperand = true;
    for (const std::string_view token : splitLlvmSize(text)) {
        if (isCastOrWrapFlag(token))
            continue;
        const std::string parameter = token.starts_with('%') ? toIdentifier(token.substr(1)) : "";
        const bool isOperand =
            isDecimalNumber(token) || std::ranges::contains(parameters, parameter);
        const bool isValid = expectsOperand
                                 ? isOperand || token == "(" || token == "-"
                                 : token == ")" || token == "+" || token == "-" || token == "*";
        if (!isValid)
            return std::nullopt;
        islText += parameter.empty() ? token : std::string_view(parameter);
        expectsOperand = !isOperand && token != ")";
    }
    return expectsOperand ? std::nullopt : std::optional(islText);
}

} // namespace lw
