// JSON from a file, with errors that name the key.
#pragma once

#include "model/support/errors.h"

#include <nlohmann/json.hpp>

namespace lw {

using Json = nlohmann::ordered_json;

/// Throws InputError with the line and column, or LimitExceeded if it nests too deeply.
Json parseJson(const std::string& text);

/// A JSON value with its path, such as `statements[1].domain`. Accessors throw InputError.
class JsonField {
public:
    explicit JsonField(const Json& value, std::string path = {}, std::string pointer = {})
        : value_(&value), path_(std::move(path)), pointer_(std::move(pointer)) {}

    bool hasKey(const std::string& key) const;
    JsonField operator[](const std::string& key) const;

    /// Treats null as an empty array, which is how old writers encode one.
    std::vector<JsonField> getElements() const;
    std::vector<std::pair<std::string, JsonField>> getMembers() const;
    const std::string& getString() const;

    /// Such as `/statements/1/domain`.
    const std::string& getPointer() const { return pointer_; }
    const Json& getValue() const { return *value_; }

    /// Returns `convert` applied to the field's string, and prefixes its errors with the field's
    /// path.
    template <class Converter>
    auto parseWith(const Converter& convert) const {
        const std::string& fieldText = getString();
        return withErrorContext(path_, [&] { return convert(fieldText); });
    }

    [[noreturn]] void throwInputError(const std::string& reason) const;
    void checkElementCount(std::size_t maxCount) const;

private:
    JsonField makeMemberField(const std::string& key, const Json& value) const;

    const Json* value_;
    std::string path_;
    std::string pointer_;
};

} // namespace lw
