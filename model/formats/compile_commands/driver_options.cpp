#include "model/formats/compile_commands/driver_options.h"

#include <clang/Options/Options.h>

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

using namespace clang::options;
using namespace llvm::opt;

#define OPTTABLE_STR_TABLE_CODE
#define OPTTABLE_PREFIXES_TABLE_CODE
#include <clang/Options/Options.inc>
#undef OPTTABLE_STR_TABLE_CODE
#undef OPTTABLE_PREFIXES_TABLE_CODE

struct OptionRow {
    unsigned prefixesOffset;
    unsigned spellingOffset;
    const char* identifier;
    Option::OptionClass kind;
    unsigned group;
    unsigned alias;
    const char* aliasValue;
    unsigned flags;
    unsigned visibility;
    unsigned valueCount;

    std::string_view getSpelling() const { return &OptionStrTableStorage[spellingOffset]; }
    bool isDriverOption() const { return prefixesOffset != 0 && (visibility & DefaultVis) != 0; }
};

/// The row at index i has the option ID i + 1.
constexpr OptionRow optionRows[] = {
#define OPTION(PREFIXES, SPELLING, ID, KIND, GROUP, ALIAS, ALIAS_VALUE, FLAGS, VISIBILITY, COUNT,  \
               ...)                                                                                \
    {PREFIXES,    SPELLING,    #ID,   Option::KIND##Class, OPT_##GROUP,                            \
     OPT_##ALIAS, ALIAS_VALUE, FLAGS, VISIBILITY,          COUNT},
#define DefaultVis                                                                                 \
    unsigned {                                                                                     \
        DefaultVis                                                                                 \
    } // C++26 forbids `|` between two enumeration types.
#include <clang/Options/Options.inc> // NOLINT(readability-duplicate-include)
#undef DefaultVis
#undef OPTION
};

/// Returns the length of the spelling of `row`, with any of its prefixes, at the start of `token`;
/// 0 if it does not match.
std::size_t matchSpelling(const OptionRow& row, std::string_view token) {
    const auto prefixes =
        std::span(OptionPrefixesTable)
            .subspan(row.prefixesOffset + 1, OptionPrefixesTable[row.prefixesOffset].value());
    const auto getPrefix = [](llvm::StringTable::Offset offset) {
        return std::string_view(&OptionStrTableStorage[offset.value()]);
    };
    const std::string_view name = row.getSpelling().substr(getPrefix(prefixes.front()).size());
    for (const std::string_view prefix : prefixes | std::views::transform(getPrefix))
        if (token.starts_with(prefix) && token.substr(prefix.size()).starts_with(name))
            return prefix.size() + name.size();
    return 0;
}

bool acceptsJoinedValue(const OptionRow& row) {
    return row.kind == Option::JoinedClass || row.kind == Option::CommaJoinedClass ||
           row.kind == Option::JoinedOrSeparateClass || row.kind == Option::JoinedAndSeparateClass;
}

std::size_t countSeparateValues(const OptionRow& row, bool hasJoinedValue) {
    switch (row.kind) {
    case Option::SeparateClass:
    case Option::JoinedAndSeparateClass: return 1;
    case Option::JoinedOrSeparateClass: return hasJoinedValue ? 0 : 1;
    case Option::MultiArgClass: return row.valueCount;
    default: return 0;
    }
}

/// The longest spelling wins, as in Clang. Returns the row and the spelling's length.
std::pair<const OptionRow*, std::size_t> findOptionRow(std::string_view token) {
    std::pair<const OptionRow*, std::size_t> longestMatch{nullptr, 0};
    if (!token.starts_with('-'))
        return longestMatch;
    for (const OptionRow& row : optionRows)
        if (const std::size_t length = row.isDriverOption() ? matchSpelling(row, token) : 0;
            length > longestMatch.second && (length == token.size() || acceptsJoinedValue(row)))
            longestMatch = {&row, length};
    return longestMatch;
}

} // namespace

DriverArgument parseDriverArgument(std::span<const std::string> tokens) {
    const std::string& token = tokens.front();
    auto [row, length] = findOptionRow(token);
    if (row == nullptr)
        return {.tokens = {token}};
    const std::size_t tokenCount = 1 + countSeparateValues(*row, length < token.size());
    if (tokenCount > tokens.size())
        return {.tokens = {tokens.begin(), tokens.end()}};
    DriverArgument argument{.tokens = {std::from_range, tokens.first(tokenCount)}};
    if (row->kind == Option::CommaJoinedClass)
        for (const auto value : std::views::split(std::string_view(token).substr(length), ','))
            argument.values.emplace_back(std::string_view(value));
    else if (length < token.size())
        argument.values.push_back(token.substr(length));
    else if (row->aliasValue != nullptr)
        argument.values.emplace_back(row->aliasValue);
    argument.values.append_range(tokens.subspan(1, tokenCount - 1));
    while (row->alias != OPT_INVALID)
        row = &optionRows[row->alias - 1];
    argument.name = row->getSpelling();
    argument.hasNoEffect = (row->flags & (Unsupported | Ignored | LinkOption | LinkerInput)) != 0;
    for (unsigned group = row->group; group != OPT_INVALID; group = optionRows[group - 1].group) {
        argument.groups.emplace_back(optionRows[group - 1].identifier);
        argument.hasNoEffect |= argument.groups.back().contains("ignored");
    }
    return argument;
}

std::vector<DriverArgument> parseDriverArguments(std::span<const std::string> tokens) {
    std::vector<DriverArgument> arguments;
    for (; !tokens.empty(); tokens = tokens.subspan(arguments.back().tokens.size()))
        arguments.push_back(parseDriverArgument(tokens));
    return arguments;
}

std::vector<std::string_view> listDriverOptions() {
    return optionRows | std::views::filter(&OptionRow::isDriverOption) |
           std::views::transform(&OptionRow::getSpelling) | std::ranges::to<std::vector>();
}

} // namespace lw
