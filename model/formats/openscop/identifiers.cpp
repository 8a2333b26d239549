#include "model/formats/openscop/identifiers.h"

#include "model/support/text.h"

#include <algorithm>

namespace lw::openscop {
namespace {

/// Visits consecutive fragments of `text`, each with whether it is an identifier.
template <class Visitor>
void forEachFragment(std::string_view text, const Visitor& visitor) {
    while (!text.empty()) {
        const bool isNumber = text.front() >= '0' && text.front() <= '9';
        const auto end = std::ranges::find_if_not(text, [&](char character) {
            return isIdentifierCharacter(character) || (isNumber && character == '.');
        });
        const bool isWord = end != text.begin();
        const std::string fragment(text.begin(), isWord ? end : end + 1);
        visitor(fragment, isWord && !isNumber);
        text.remove_prefix(fragment.size());
    }
}

} // namespace

std::set<std::string> collectIdentifiers(std::string_view text) {
    std::set<std::string> identifiers;
    forEachFragment(text, [&](const std::string& fragment, bool isIdentifier) {
        if (isIdentifier)
            identifiers.insert(fragment);
    });
    return identifiers;
}

std::string replaceIdentifiers(std::string_view text,
                               const std::map<std::string, std::string>& replacements) {
    std::string result;
    forEachFragment(text, [&](const std::string& fragment, bool isIdentifier) {
        const auto match = isIdentifier ? replacements.find(fragment) : replacements.end();
        result += match == replacements.end() ? fragment : match->second;
    });
    return result;
}

} // namespace lw::openscop
