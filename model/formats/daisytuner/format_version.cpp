#include "model/formats/daisytuner/format_version.h"

#include "model/formats/daisytuner/daisytuner.h"

namespace lw {

bool isDaisytuner(const Json& document) {
    return document.contains("containers") ||
           (document.contains("root") && document.contains("arguments"));
}

namespace daisytuner {

FormatVersion detectFormatVersion(const JsonField& document) {
    const JsonField containers = document["containers"];
    if (!containers.getValue().is_object() && !containers.getValue().is_null())
        containers.throwInputError("expected an object");
    for (const auto& [name, type] : containers.getValue().items())
        if (type.contains("storage_type") && !type["storage_type"].is_object())
            containers[name]["storage_type"].throwInputError(
                "is not an object, so the file dates from between June and October 2025, when the "
                "tasklet codes were changing");
    const JsonField root = document["root"];
    if (root["element_id"].getValue().is_string())
        return FormatVersion::June2025;
    return root.hasKey("transitions") ? FormatVersion::March2026 : FormatVersion::Current;
}

long readInteger(const JsonField& field) {
    if (!field.getValue().is_number_integer())
        field.throwInputError(std::string("expected an integer, found ") +
                              field.getValue().type_name());
    return field.getValue().get<long>();
}

} // namespace daisytuner
} // namespace lw
