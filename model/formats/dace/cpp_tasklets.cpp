#include "model/formats/dace/cpp_tasklets.h"

#include "model/support/text.h"

#include <algorithm>

namespace lw::dace {
namespace {

/// Returns the number of decimal digits in `text` from `offset` on.
std::size_t countDigitsAt(std::string_view text, std::size_t offset) {
    return std::min(text.find_first_not_of("0123456789", offset), text.size()) - offset;
}

/// Returns the length of the decimal literal that `text` starts with, or 0 if it is octal or has a
/// suffix.
std::size_t getCppNumberLength(std::string_view text) {
    std::size_t length = countDigitsAt(text, 0);
    if (length == 0 || (length > 1 && text.front() == '0'))
        return 0;
    const auto acceptCharacter = [&](std::string_view characters) {
        const bool isNext = length < text.size() && characters.contains(text[length]);
        length += isNext ? 1 : 0;
        return isNext;
    };
    constexpr std::size_t maxIntegerDigits = 31;
    constexpr std::size_t maxFractionDigits = 30;
    constexpr std::size_t maxExponentDigits = 4;
    bool isValid = length <= maxIntegerDigits;
    if (acceptCharacter(".")) {
        const std::size_t digitCount = countDigitsAt(text, length);
        isValid &= digitCount <= maxFractionDigits;
        length += digitCount;
    }
    if (acceptCharacter("eE")) {
        acceptCharacter("+-");
        const std::size_t digitCount = countDigitsAt(text, length);
        isValid &= digitCount > 0 && digitCount <= maxExponentDigits;
        length += digitCount;
    }
    const bool hasSuffix =
        length < text.size() && (isIdentifierCharacter(text[length]) || text[length] == '.');
    return isValid && !hasSuffix ? length : 0;
}

std::string_view getLeadingWord(std::string_view text) {
    return {text.begin(), std::ranges::find_if_not(text, isIdentifierCharacter)};
}

struct CppToken {
    std::size_t length = 0;
    std::string pythonText;
    bool isName = false;
};

/// Not accepted: octal and suffixed numbers, comments, `**`, `++`, `--`, `==`, the comma, and
/// functions whose overloads or NaN handling differ from DaCe's.
std::optional<CppToken> scanCppToken(std::string_view text) {
    using Spellings = std::initializer_list<std::string_view>;
    if (constexpr std::string_view qualifier = "std::"; text.starts_with(qualifier)) {
        const std::string_view function = getLeadingWord(text.substr(qualifier.size()));
        const std::size_t length = qualifier.size() + function.size();
        if (!text.substr(length).starts_with('(') ||
            !std::ranges::contains(Spellings{"sqrt", "exp", "log", "sin", "cos", "tan", "tanh",
                                             "fabs", "floor", "ceil"},
                                   function))
            return std::nullopt;
        return CppToken{length + 1, "std." + std::string(function) + '('};
    }
    const bool isNumber = text.front() >= '0' && text.front() <= '9';
    if (const std::string_view word = getLeadingWord(text); !isNumber && !word.empty())
        return CppToken{word.size(), std::string(word), true};
    const bool isPunctuator =
        std::string_view(";+-*/=%()[]").contains(text.front()) &&
        !std::ranges::contains(Spellings{"++", "--", "**", "//", "/*", "=="}, text.substr(0, 2));
    const std::size_t length = isPunctuator ? 1 : getCppNumberLength(text);
    if (length == 0)
        return std::nullopt;
    return CppToken{length, std::string(text.substr(0, length))};
}

} // namespace

std::optional<std::string>
translateCppToPython(const std::string& code, const NameSet& outputs,
                     const std::function<bool(const std::string&)>& isKnownName) {
    std::string pythonCode;
    bool startsStatement = true;
    for (std::string_view text = code; !text.empty();) {
        if (const std::size_t spaceCount =
                std::min(text.find_first_not_of(" \t\n\v\f\r"), text.size());
            spaceCount > 0) {
            pythonCode += startsStatement ? "" : " ";
            text.remove_prefix(spaceCount);
            continue;
        }
        const std::optional<CppToken> token = scanCppToken(text);
        if (!token || (startsStatement && !outputs.contains(token->pythonText)) ||
            (token->isName && !isKnownName(token->pythonText)))
            return std::nullopt;
        startsStatement = token->pythonText == ";";
        pythonCode += startsStatement ? "\n" : token->pythonText;
        text.remove_prefix(token->length);
    }
    return startsStatement && !pythonCode.empty() ? std::optional(pythonCode) : std::nullopt;
}

} // namespace lw::dace
