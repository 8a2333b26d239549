#include "model/formats/dace/json_output.h"

#include "model/formats/common/json_names.h"
#include "model/formats/dace/graph_labels.h"
#include "model/support/lenient_json.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw::dace {

Json makeCodeJson(const std::string& pythonCode) {
    return {{"string_data", pythonCode}, {"language", "Python"}};
}

Json makeRangeJson(const Subset& subset, long step) {
    Json ranges = Json::array();
    for (const auto& [first, last] : subset)
        ranges.push_back(
            {{"start", first}, {"end", last}, {"step", std::to_string(step)}, {"tile", "1"}});
    return {{"type", "Range"}, {"ranges", ranges}};
}

std::string formatTotalSize(std::span<const std::string> shape,
                            std::span<const std::string> strides) {
    std::string totalSize = "1";
    for (std::size_t index = 0; index < shape.size(); ++index)
        totalSize += fmt::format(" + (({}) - 1) * ({})", shape[index], strides[index]);
    return totalSize;
}

Json makeDescriptorJson(const std::string& dtype, const std::vector<std::string>& shape,
                        const std::vector<std::string>& strides, bool isTransient) {
    Json attributes{{"dtype", dtype},
                    {"shape", shape.empty() ? std::vector<std::string>{"1"} : shape},
                    {"transient", isTransient}};
    if (!shape.empty())
        attributes.update({{"strides", strides},
                           {"total_size", formatTotalSize(shape, strides)},
                           {"offset", std::vector<std::string>(shape.size(), "0")}});
    return {{"type", shape.empty() ? "Scalar" : "Array"}, {"attributes", attributes}};
}

Subset getFullSubset(const Json& descriptor) {
    Subset subset;
    for (const Json& size : getArrayOrEmpty(descriptor["attributes"], "shape"))
        subset.emplace_back("0", '(' + toDisplayText(size) + ") - 1");
    return subset.empty() ? Subset{{"0", "0"}} : subset;
}

Json makeConnectorDescriptor(Json descriptor) {
    for (const char* key : {"lifetime", "storage", "start_offset", "alignment"})
        descriptor["attributes"].erase(key);
    descriptor["attributes"]["transient"] = false;
    return descriptor;
}

Json makeMemletJson(const std::string& data, const Subset& subset, const std::string& volume) {
    const Json attributes{{"volume", volume.empty() ? "0" : volume},
                          {"dynamic", volume.empty()},
                          {"subset", makeRangeJson(subset)},
                          {"data", data}};
    return {{"type", "Memlet"}, {"attributes", attributes}};
}

Json makeGraphJson(const std::string& name, const Json& arrays, const Json& symbols,
                   const Json& blocks, const Json& transitions) {
    const Json attributes{{"name", name},
                          {"_arrays", arrays},
                          {"symbols", symbols},
                          {"constants_prop", Json::object()}};
    return {{"type", "SDFG"},       {"attributes", attributes}, {"nodes", blocks},
            {"edges", transitions}, {"collapsed", false},       {"label", name},
            {"id", nullptr},        {"cfg_list_id", 0},         {"start_block", 0}};
}

void copyGlobalCode(const Json& source, Json& target) {
    for (const char* key : {"global_code", "init_code", "exit_code"})
        if (const Json& code = getMemberOrNull(getMemberOrNull(source, "attributes"), key);
            !code.is_null())
            target["attributes"][key] = code;
}

Json makeTransitionJson(std::size_t source, std::size_t target, const std::string& condition,
                        const Json& assignments) {
    const Json attributes{{"assignments", assignments}, {"condition", makeCodeJson(condition)}};
    return {{"type", "Edge"},
            {"attributes", {{"data", {{"type", "InterstateEdge"}, {"attributes", attributes}}}}},
            {"src", std::to_string(source)},
            {"dst", std::to_string(target)}};
}

Json convertToDace1Syntax(Json value) {
    static const NameSet verbatimKeys{"string_data", "label", "filename", "guid", "hash"};
    if (value.is_string())
        return dace_labels::stripTypeSuffixes(dace_labels::stripWrappers(value.get<std::string>()));
    if (value.is_structured())
        for (const auto& [key, child] : value.items())
            if (!verbatimKeys.contains(key))
                child = convertToDace1Syntax(std::move(child));
    return value;
}

} // namespace lw::dace
