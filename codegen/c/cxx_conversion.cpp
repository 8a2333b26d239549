#include "codegen/c/cxx_conversion.h"

#include "model/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <sstream>
#include <utility>

namespace lw {
namespace {

/// Returns the longest suffix of `text` whose characters satisfy `predicate`.
template <class Predicate>
std::string_view getMatchingSuffix(std::string_view text, const Predicate& predicate) {
    return text.substr(std::find_if_not(text.rbegin(), text.rend(), predicate).base() -
                       text.begin());
}

/// Returns the keywords at the end of `text`, such as `const unsigned char`.
std::string_view getTrailingTypeName(std::string_view text) {
    const std::string_view keywords = getMatchingSuffix(text, [](char character) {
        return character == ' ' || (character >= 'a' && character <= 'z');
    });
    return keywords.substr(std::min(keywords.find_first_not_of(' '), keywords.size()));
}

bool startsWithRestrict(std::string_view text) {
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{"restrict", "static restrict"},
        [&](std::string_view qualifier) {
            return text.starts_with(qualifier) && text.size() > qualifier.size() &&
                   !isIdentifierCharacter(text[qualifier.size()]);
        });
}

/// `typeName name[restrict ...]innerDimensions`, as views of one line.
struct ArrayParameterText {
    std::string_view typeName;
    std::string_view name;
    std::string_view innerDimensions;
};

std::optional<ArrayParameterText> findArrayParameter(std::string_view text) {
    for (std::size_t bracket = text.find('['); bracket < text.size();
         bracket = text.find('[', bracket + 1)) {
        if (!startsWithRestrict(text.substr(bracket + 1)))
            continue;
        const std::string_view name =
            getMatchingSuffix(text.substr(0, bracket), isIdentifierCharacter);
        const std::string_view prefix = text.substr(0, bracket - name.size());
        if (name.empty() || !prefix.ends_with(' '))
            continue;
        const std::string_view typeName = getTrailingTypeName(prefix.substr(0, prefix.size() - 1));
        if (typeName.empty())
            continue;
        const std::size_t closingBracket = text.find(']', bracket);
        if (closingBracket == std::string_view::npos)
            break;
        const std::string_view suffix = text.substr(closingBracket + 1);
        std::size_t length = 0;
        while (suffix.substr(length).starts_with('[') && suffix.substr(length).contains(']'))
            length = suffix.find(']', length) + 1;
        return ArrayParameterText{typeName, name, suffix.substr(0, length)};
    }
    return std::nullopt;
}

/// Appends to `localDeclarations` what restores the type of each converted parameter.
std::string convertArrayParameters(std::string_view line, std::string& localDeclarations) {
    std::string result;
    while (const std::optional<ArrayParameterText> parameter = findArrayParameter(line)) {
        const auto [typeName, name, innerDimensions] = *parameter;
        localDeclarations += fmt::format(
            "  typedef {0} (*{1}_rows){2};\n  {1}_rows {1} = ({1}_rows){1}_start;\n  (void){1};\n",
            typeName, name, innerDimensions);
        result += fmt::format("{}{}void *restrict {}_start",
                              std::string_view(line.begin(), typeName.begin()),
                              typeName.starts_with("const ") ? "const " : "", name);
        line = {innerDimensions.end(), line.end()};
    }
    return result.append(line);
}

/// Names the type in `double (*restrict A)[n] = (double (*)[n])...`.
std::string convertAllocation(const std::string& line) {
    constexpr std::string_view declaratorStart = " (*restrict ";
    const std::size_t typeEnd = line.find(declaratorStart);
    const std::size_t nameEnd = line.find(")[", typeEnd);
    const std::size_t castStart = line.find(" = (", nameEnd);
    if (castStart == std::string::npos)
        return line;
    const std::string_view text = line;
    const std::string_view typeName = getTrailingTypeName(text.substr(0, typeEnd));
    const std::size_t nameStart = typeEnd + declaratorStart.size();
    const std::string_view dimensions = text.substr(nameEnd + 1, castStart - nameEnd - 1);
    const std::string cast = fmt::format(" = ({} (*){})", typeName, dimensions);
    if (!text.substr(castStart).starts_with(cast))
        return line;
    return fmt::format("{0}typedef {1} (*{2}_rows){3}; {2}_rows restrict {2} = ({2}_rows){4}",
                       text.substr(0, typeEnd - typeName.size()), typeName,
                       text.substr(nameStart, nameEnd - nameStart), dimensions,
                       text.substr(castStart + cast.size()));
}

} // namespace

std::string convertToCxx(const std::string& code) {
    std::string result;
    std::string localDeclarations;
    std::istringstream lines(code);
    for (std::string line; std::getline(lines, line);) {
        result += convertArrayParameters(convertAllocation(line), localDeclarations);
        result += '\n';
        if (line.ends_with('{'))
            result += std::exchange(localDeclarations, {});
    }
    return prefixIdentifiers(result, {"restrict"}, "__");
}

std::string prefixIdentifiers(std::string_view text, const std::set<std::string>& names,
                              std::string_view prefix) {
    std::string result;
    while (!text.empty()) {
        const auto* identifierEnd = std::ranges::find_if_not(text, isIdentifierCharacter);
        const auto* nextIdentifier = std::find_if(identifierEnd, text.end(), isIdentifierCharacter);
        if (names.contains({text.begin(), identifierEnd}))
            result += prefix;
        result.append(text.begin(), nextIdentifier);
        text = {nextIdentifier, text.end()};
    }
    return result;
}

} // namespace lw
