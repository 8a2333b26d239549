#include "model/formats/common/json_names.h"

#include "model/support/text.h"

#include <algorithm>

namespace lw {

NameSet collectReferencedNames(const Json& value, const NameSet& skippedKeys,
                               BoundNameGetter getBoundNames) {
    NameSet names;
    if (value.is_structured())
        for (const auto& [key, child] : value.items())
            if (!skippedKeys.contains(key))
                names.merge(collectReferencedNames(child, skippedKeys, getBoundNames));
    if (value.is_object() && getBoundNames != nullptr)
        for (const std::string& boundName : getBoundNames(value))
            names.erase(boundName);
    if (!value.is_string())
        return names;
    const auto& text = value.get_ref<const std::string&>();
    names.insert(text);
    for (auto start = text.begin(); start != text.end();) {
        const auto end = std::find_if_not(start, text.end(), isIdentifierCharacter);
        names.emplace(start, end);
        start = std::find_if(end, text.end(), isIdentifierCharacter);
    }
    return names;
}

} // namespace lw
