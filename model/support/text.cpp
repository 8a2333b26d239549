#include "model/support/text.h"

#include "model/support/errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>

namespace lw {
namespace {

bool isLetter(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

} // namespace

std::string joinStrings(const std::vector<std::string>& strings, std::string_view separator) {
    return fmt::to_string(fmt::join(strings, separator));
}

std::string joinStrings(const std::vector<long>& numbers, std::string_view separator) {
    return fmt::to_string(fmt::join(numbers, separator));
}

std::string_view trimWhitespace(std::string_view text) {
    constexpr std::string_view whitespace = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
    return text.substr(0, text.find_last_not_of(whitespace) + 1);
}

std::string replaceControlCharacters(std::string_view text) {
    std::string result(text);
    std::ranges::replace_if(
        result, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
    return result;
}

std::string quoteExcerpt(std::string_view text) {
    std::size_t length = 100;
    if (text.size() <= length)
        return '"' + replaceControlCharacters(text) + '"';
    while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xc0U) == 0x80U)
        --length; // Do not cut a UTF-8 sequence in two.
    return '"' + replaceControlCharacters(text.substr(0, length)) + "...\"";
}

bool isIdentifierCharacter(char character) {
    return isLetter(character) || (character >= '0' && character <= '9') || character == '_';
}

std::string toIdentifier(std::string_view name) {
    std::string result(name);
    std::ranges::replace_if(result, std::not_fn(isIdentifierCharacter), '_');
    return !result.empty() && isLetter(result.front()) ? result : 'v' + result;
}

std::string makeUniqueName(std::string name, const std::set<std::string>& usedNames,
                           std::string_view suffix) {
    while (usedNames.contains(name))
        name += suffix;
    return name;
}

long parseInteger(std::string_view text) {
    long value = 0;
    const auto [parseEnd, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || parseEnd != text.end())
        throw InputError(quoteExcerpt(text) + " is not a 64-bit integer");
    return value;
}

std::string formatWithSiPrefix(double value, std::string_view unit) {
    constexpr std::array prefixes{"", "k", "M", "G", "T", "P", "E"};
    std::size_t prefixIndex = 0;
    for (; value >= 999.5 && prefixIndex + 1 < prefixes.size(); ++prefixIndex)
        value /= 1000;
    return fmt::format("{:.3g} {}{}", value, prefixes[prefixIndex], unit);
}

} // namespace lw
