#include "tests/fuzz/mutator.h"

#include "model/support/json_input.h"
#include "model/support/text.h"

#include <array>
#include <climits>

namespace lw::fuzz {
namespace {

constexpr std::array<long, 15> boundaryValues{
    0, 1, -1, 2, 3, 7, 64, 65, -2, 1L << 30, INT_MAX, INT_MIN, 1L << 62, LONG_MAX, LONG_MIN};

/// Splits `text` into identifiers and the single characters between them.
std::vector<std::string> splitIntoTokens(const std::string& text) {
    std::vector<std::string> tokens{""};
    for (bool isInIdentifier = false; const char character : text) {
        if (!isInIdentifier || !isIdentifierCharacter(character))
            tokens.emplace_back();
        tokens.back() += character;
        isInIdentifier = isIdentifierCharacter(character);
    }
    return tokens;
}

struct JsonSlot {
    std::string key;
    Json* value;
};

void collectJsonSlots(Json& value, const std::string& key, std::vector<JsonSlot>& jsonSlots) {
    jsonSlots.push_back({key, &value});
    if (value.is_structured())
        for (const auto& item : value.items())
            collectJsonSlots(item.value(), value.is_object() ? item.key() : key + '/', jsonSlots);
}

void mutateMembers(Json& value, Mutator& mutator) {
    const auto member =
        std::next(value.begin(), static_cast<long>(mutator.pickIndex(value.size())));
    if (value.is_array() && mutator.pickIndex(2) == 0)
        value.insert(value.begin() + static_cast<long>(mutator.pickIndex(value.size())),
                     Json(*member));
    else
        value.erase(member);
}

void mutateRandomValue(Json& root, Mutator& mutator) {
    std::vector<JsonSlot> jsonSlots;
    collectJsonSlots(root, "", jsonSlots);
    const auto [key, value] = jsonSlots[mutator.pickIndex(jsonSlots.size())];
    const std::size_t choice = mutator.pickIndex(10);
    if (choice == 0) {
        const Json replacements = {nullptr, true, -1, 1e300, "", Json::array(), Json::object()};
        *value = replacements[mutator.pickIndex(replacements.size())];
    } else if (choice < 4) { // A value with the same key elsewhere is likely to be valid here.
        std::erase_if(jsonSlots,
                      [&](const JsonSlot& slot) { return choice > 1 && slot.key != key; });
        *value = Json(*jsonSlots[mutator.pickIndex(jsonSlots.size())].value);
    } else if (value->is_string()) {
        *value = mutator.mutateText(*value);
    } else if (value->is_boolean()) {
        *value = !value->get<bool>();
    } else if (value->is_structured() && !value->empty()) {
        mutateMembers(*value, mutator);
    } else {
        *value = choice < 7 ? boundaryValues[mutator.pickIndex(boundaryValues.size())]
                            : static_cast<long>(mutator.pickIndex(12));
    }
}

} // namespace

std::string Mutator::mutateText(std::string text) {
    std::vector<std::string> tokens = splitIntoTokens(text);
    std::array<std::size_t, 4> splitIndices{};
    for (std::size_t& splitIndex : splitIndices)
        splitIndex = pickIndex(tokens.size());
    std::string& token = tokens[splitIndices[0]];
    switch (pickIndex(6)) {
    case 0: token = tokens[splitIndices[1]]; break;
    case 1: token.clear(); break;
    case 2: token = std::to_string(boundaryValues[pickIndex(boundaryValues.size())]); break;
    case 3: { // Repeating the tokens before and after a range nests that range.
        std::ranges::sort(splitIndices);
        const std::size_t copyCount = std::size_t{1} << pickIndex(7);
        for (const std::size_t rangeStart : {0, 2}) {
            const std::string fragment =
                joinStrings(std::vector(&tokens[splitIndices[rangeStart]],
                                        &tokens[splitIndices[rangeStart + 1]]),
                            "")
                    .substr(0, 100);
            for (std::size_t copyIndex = 0; copyIndex < copyCount; ++copyIndex)
                tokens[splitIndices[rangeStart]].insert(0, fragment);
        }
        break;
    }
    default: return mutateBytes_(std::move(text));
    }
    return joinStrings(tokens, "");
}

std::string Mutator::mutateJson(const std::string& text) {
    try {
        Json root = parseJson(text);
        for (std::size_t count = 1 + pickIndex(2); count > 0; --count)
            mutateRandomValue(root, *this);
        return root.dump(-1, ' ', false, Json::error_handler_t::replace);
    } catch (const std::runtime_error&) {
        return mutateText(text);
    }
}

} // namespace lw::fuzz
