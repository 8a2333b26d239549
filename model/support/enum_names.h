// Enumerators in JSON are names, so that a saved file does not depend on the order of an enum.
#pragma once

#include "model/support/json_input.h"
#include "model/support/text.h"

#include <algorithm>
#include <array>

namespace lw {

template <class Enum>
struct EnumName {
    Enum value;
    std::string_view name;
};

/// `names` must have an entry for `value`.
template <class Enum, std::size_t nameCount>
std::string_view getEnumName(const std::array<EnumName<Enum>, nameCount>& names, Enum value) {
    const auto entry = std::ranges::find(names, value, &EnumName<Enum>::value);
    if (entry == names.end())
        throw std::logic_error("an enumerator has no name");
    return entry->name;
}

/// Throws InputError if `json` is not one of `names`. NLOHMANN_JSON_SERIALIZE_ENUM would silently
/// return the first enumerator.
template <class Enum, std::size_t nameCount>
Enum parseEnumName(const std::array<EnumName<Enum>, nameCount>& names, const Json& json) {
    if (json.is_string())
        if (const auto entry =
                std::ranges::find(names, json.get_ref<const std::string&>(), &EnumName<Enum>::name);
            entry != names.end())
            return entry->value;
    std::vector<std::string> expectedNames;
    expectedNames.reserve(nameCount);
    for (const EnumName<Enum>& entry : names)
        expectedNames.emplace_back(entry.name);
    throw InputError("expected one of " + joinStrings(expectedNames, ", ") + ", found " +
                     quoteExcerpt(json.is_string() ? json.get<std::string>() : json.dump()));
}

} // namespace lw
