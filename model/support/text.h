#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace lw {

std::string joinStrings(const std::vector<std::string>& strings, std::string_view separator);
std::string joinStrings(const std::vector<long>& numbers, std::string_view separator);
std::string_view trimWhitespace(std::string_view text);

/// Replaces the control characters of `text` with spaces, so that it has no terminal escape
/// sequences.
std::string replaceControlCharacters(std::string_view text);

/// Quotes `text` for a message, truncated to 100 bytes.
std::string quoteExcerpt(std::string_view text);

bool isIdentifierCharacter(char character);

/// `name` reduced to ASCII letters, digits and underscores, starting with a letter.
std::string toIdentifier(std::string_view name);

/// Returns `name`, with `suffix` appended until it is not in `usedNames`.
std::string makeUniqueName(std::string name, const std::set<std::string>& usedNames,
                           std::string_view suffix = "_");

/// Throws InputError unless all of `text` is a decimal integer.
long parseInteger(std::string_view text);

/// Formats `value` with three digits and an SI prefix, such as "1.25 GB".
std::string formatWithSiPrefix(double value, std::string_view unit);

} // namespace lw
