#include "model/support/json_input.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "model/support/limits.h"
#include "model/support/text.h"

namespace lw {

namespace {

/// Two bytes of text can take a hundred in memory, so the limit on a file's size is not enough.
constexpr std::size_t maxJsonValueCount = 10'000'000;

/// `position` counts the bytes that the parser has read, including the end of the input.
InputLocation locateJsonPosition(std::string_view text, std::size_t position) {
    const std::string_view precedingText = text.substr(0, std::max(position, 1UZ) - 1);
    const std::size_t lineStart = precedingText.rfind('\n') + 1;
    return {.line = std::ranges::count(precedingText, '\n') + 1,
            .column = static_cast<long>(precedingText.size() - lineStart) + 1};
}

/// The library's message without its error code, its position and its excerpt of the input.
std::string describeJsonError(const Json::exception& error) {
    std::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);
    if (message.starts_with("parse error"))
        message.remove_prefix(message.find(": ") + 2);
    return replaceControlCharacters(message.substr(0, message.find("; last read")));
}

/// A SAX handler that constructs each object once its size is known. The library's default handler
/// copies all members of an ordered object whenever it grows.
class JsonTreeBuilder {
public:
    explicit JsonTreeBuilder(std::string_view text) : text_(text) {}

    Json takeResult() { return std::move(values_.back()); }

    // NOLINTBEGIN(readability-identifier-naming): the SAX interface requires these names.
    bool null() { return addValue(nullptr); }
    bool boolean(bool value) { return addValue(value); }
    bool number_integer(Json::number_integer_t value) { return addValue(value); }
    bool number_unsigned(Json::number_unsigned_t value) { return addValue(value); }
    bool number_float(double value, const std::string& /*text*/) { return addValue(value); }
    bool string(const std::string& value) { return addValue(value); }
    bool binary(const Json::binary_t& value) { return addValue(value); }
    bool start_object(std::size_t /*size*/) { return openContainer(); }
    bool start_array(std::size_t /*size*/) { return openContainer(); }

    bool key(const std::string& name) {
        keys_.push_back(name);
        return true;
    }

    bool end_object() {
        const std::span<Json> children = getOpenContainerValues();
        Json::object_t object;
        object.reserve(children.size());
        // An ordered object looks up keys linearly, which is too slow for many members.
        constexpr std::size_t maxLinearLookupSize = 64;
        std::map<std::string_view, Json*> membersByKey;
        for (auto keyIterator = keys_.end() - std::ssize(children); Json& value : children) {
            if (children.size() <= maxLinearLookupSize) {
                object[*keyIterator++] = std::move(value);
                continue;
            }
            Json*& memberValue = membersByKey[*keyIterator];
            if (memberValue == nullptr)
                memberValue = &object.emplace_back(*keyIterator, nullptr).second;
            *memberValue = std::move(value);
            ++keyIterator;
        }
        keys_.resize(keys_.size() - children.size());
        return closeContainer(std::move(object));
    }

    bool end_array() {
        const std::span<Json> children = getOpenContainerValues();
        return closeContainer(Json::array_t(std::move_iterator(children.begin()),
                                            std::move_iterator(children.end())));
    }

    bool parse_error(std::size_t position, const std::string& /*token*/,
                     const Json::exception& error) const {
        throw InputError("not JSON in UTF-8: " + describeJsonError(error),
                         locateJsonPosition(text_, position));
    }
    // NOLINTEND(readability-identifier-naming)

private:
    bool addValue(Json value) {
        if (++valueCount_ > maxJsonValueCount)
            throw LimitExceeded("the JSON document has more than " +
                                std::to_string(maxJsonValueCount) + " values");
        values_.push_back(std::move(value));
        return true;
    }

    bool openContainer() {
        // Copying and writing JSON recurse.
        if (containerStarts_.size() > limits::maxNestingDepth)
            throw LimitExceeded("the JSON document nests deeper than " +
                                std::to_string(limits::maxNestingDepth) + " levels");
        containerStarts_.push_back(values_.size());
        return true;
    }

    std::span<Json> getOpenContainerValues() {
        return std::span(values_).subspan(containerStarts_.back());
    }

    bool closeContainer(Json container) {
        values_.resize(containerStarts_.back());
        containerStarts_.pop_back();
        return addValue(std::move(container));
    }

    std::string_view text_;
    std::vector<Json> values_; ///< Of the arrays and objects that are open.
    std::vector<std::string> keys_;
    std::vector<std::size_t> containerStarts_;
    std::size_t valueCount_ = 0;
};

} // namespace

Json parseJson(const std::string& text) {
    JsonTreeBuilder builder(text);
    Json::sax_parse(text, &builder);
    return builder.takeResult();
}

bool JsonField::hasKey(const std::string& key) const {
    return value_->contains(key);
}

JsonField JsonField::operator[](const std::string& key) const {
    if (!value_->is_object())
        throwInputError(std::string("expected an object, found ") + value_->type_name());
    if (!hasKey(key))
        throwInputError("the key \"" + key + "\" is missing");
    return makeMemberField(key, value_->at(key));
}

JsonField JsonField::makeMemberField(const std::string& key, const Json& value) const {
    return JsonField(value, path_.empty() ? key : path_ + '.' + key, pointer_ + '/' + key);
}

std::vector<std::pair<std::string, JsonField>> JsonField::getMembers() const {
    if (!value_->is_object())
        throwInputError(std::string("expected an object, found ") + value_->type_name());
    std::vector<std::pair<std::string, JsonField>> fields;
    for (const auto& [key, value] : value_->items())
        fields.emplace_back(key, makeMemberField(key, value));
    return fields;
}

std::vector<JsonField> JsonField::getElements() const {
    if (!value_->is_array() && !value_->is_null())
        throwInputError(std::string("expected a list, found ") + value_->type_name());
    std::vector<JsonField> fields;
    for (const Json& element : *value_)
        fields.emplace_back(element, path_ + '[' + std::to_string(fields.size()) + ']',
                            pointer_ + '/' + std::to_string(fields.size()));
    return fields;
}

const std::string& JsonField::getString() const {
    if (!value_->is_string())
        throwInputError(std::string("expected a string, found ") + value_->type_name());
    return value_->get_ref<const std::string&>();
}

void JsonField::throwInputError(const std::string& reason) const {
    throw InputError(path_.empty() ? reason : path_ + ": " + reason);
}

void JsonField::checkElementCount(std::size_t maxCount) const {
    if (value_->size() > maxCount)
        throw LimitExceeded(path_ + ": has " + std::to_string(value_->size()) +
                            " entries; the limit is " + std::to_string(maxCount));
}

} // namespace lw
