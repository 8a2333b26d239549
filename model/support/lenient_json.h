// Lenient JSON accessors for data that is only displayed: a missing or malformed member is ignored.
#pragma once

#include "model/support/json_input.h"

namespace lw {

/// Returns JSON null if `object` has no member `key`.
inline const Json& getMemberOrNull(const Json& object, const char* key) {
    static const Json emptyValue;
    const auto it = object.find(key);
    return it == object.end() ? emptyValue : *it;
}

/// Returns an empty array if member `key` is missing or is not an array.
inline const Json::array_t& getArrayOrEmpty(const Json& object, const char* key) {
    static const Json::array_t emptyValue;
    const Json& member = getMemberOrNull(object, key);
    return member.is_array() ? member.get_ref<const Json::array_t&>() : emptyValue;
}

/// Returns the text of a string or a number; empty for any other value.
inline std::string toDisplayText(const Json& value) {
    if (value.is_string())
        return value.get<std::string>();
    return value.is_number() ? value.dump() : "";
}

inline std::string toDisplayText(const Json& object, const char* key) {
    return toDisplayText(getMemberOrNull(object, key));
}

/// Returns the JSON pointer of element `index` of the array `key` in the object at `parentPointer`.
inline std::string makeElementPointer(const std::string& parentPointer, const char* key,
                                      std::size_t index) {
    return parentPointer + '/' + key + '/' + std::to_string(index);
}

} // namespace lw
