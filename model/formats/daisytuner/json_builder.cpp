#include "model/formats/daisytuner/json_builder.h"

#include "model/support/lenient_json.h"

#include <fmt/core.h>

#include <charconv>

namespace lw::daisytuner {
namespace {

std::string getInputConnectorName(std::size_t index) {
    return "_in" + std::to_string(index + 1);
}

/// In the 2025 format, an ID is a UUID. New ones end in a counter.
constexpr std::string_view uuidPrefix = "00000000-0000-4000-8000-";

long readIdNumber(const Json& id) {
    constexpr long maxNumber = 1L << 44;
    long number = id.is_number_integer() ? id.get<long>() : 0;
    if (const std::string text = toDisplayText(id); text.starts_with(uuidPrefix))
        std::from_chars(text.data() + uuidPrefix.size(), text.data() + text.size(), number, 16);
    if (number > maxNumber)
        throw LimitExceeded(
            fmt::format("the element ID {} leaves no room for new ones", id.dump()));
    return number;
}

} // namespace

long findHighestId(const Json& document) {
    long highestId = std::max(readIdNumber(getMemberOrNull(document, "element_id")),
                              readIdNumber(getMemberOrNull(document, "element_counter")));
    for (const Json& member : document)
        if (member.is_structured())
            highestId = std::max(highestId, findHighestId(member));
    return highestId;
}

Json JsonBuilder::makeType(const std::string& kind) const {
    Json result{{"type", kind}, {"initializer", ""}};
    if (formatVersion_ == FormatVersion::June2025) {
        result["address_space"] = 0;
        result["device_location"] = 0;
        if (kind == "array")
            result["alignment"] = 1;
    } else {
        result["alignment"] = 0;
        result["storage_type"] = {{"value", "CPU_Stack"}, {"allocation", 0}, {"deallocation", 0}};
    }
    return result;
}

Json JsonBuilder::makeScalarType(long primitiveCode) const {
    Json result = makeType("scalar");
    result["primitive_type"] = primitiveCode;
    return result;
}

Json JsonBuilder::makeArrayType(long primitiveCode, const std::vector<std::string>& sizes) const {
    Json elementType = makeScalarType(primitiveCode);
    for (std::size_t dimension = sizes.size(); dimension-- > 0;) {
        Json array = makeType("array");
        array["num_elements"] = sizes[dimension];
        array["element_type"] = std::move(elementType);
        elementType = std::move(array);
    }
    return elementType;
}

Json JsonBuilder::makePointerType(long primitiveCode,
                                  const std::vector<std::string>& rowSizes) const {
    Json result = makeType("pointer");
    result["pointee_type"] = makeArrayType(primitiveCode, rowSizes);
    return result;
}

/// Suits any allocation: the C++ that Daisytuner generates does not cast the result of malloc.
Json JsonBuilder::makeOpaquePointerType() const {
    return makeType("pointer");
}

/// `kind` is empty for an edge.
Json JsonBuilder::makeElement(const std::string& kind) {
    Json result = Json::object();
    if (!kind.empty())
        result["type"] = kind;
    result["element_id"] = ++highestId_;
    result["debug_info"] = {{"has", false},      {"filename", ""}, {"start_line", 0},
                            {"start_column", 0}, {"end_line", 0},  {"end_column", 0}};
    if (formatVersion_ == FormatVersion::June2025)
        result["element_id"] = fmt::format("{}{:012x}", uuidPrefix, highestId_);
    else
        result["debug_info"]["function"] = "";
    if (debugInfo_.is_object())
        result["debug_info"] = debugInfo_;
    return result;
}

Json JsonBuilder::makeBlock(Json node, const std::vector<Operand>& inputs, const Operand& output) {
    const Json id = node["element_id"];
    Json nodes = Json::array({std::move(node)});
    Json edges = Json::array();
    std::map<std::pair<std::string, bool>, std::size_t> nodeIndices;
    const auto connectOperand = [&](const Operand& operand, const std::string& connector,
                                    bool isInput) {
        const bool isLiteral = operand.baseType.is_null();
        if (isLiteral && formatVersion_ == FormatVersion::June2025)
            return;
        // Daisytuner rejects a library node whose inputs have two nodes for one container.
        const auto [entry, isNew] =
            nodeIndices.try_emplace({operand.dataNode, isInput}, nodes.size());
        if (isNew)
            nodes.push_back(makeElement(isLiteral ? "constant_node" : "access_node"));
        Json& dataNode = nodes[entry->second];
        dataNode["data"] = operand.dataNode;
        if (isLiteral)
            dataNode["data_type"] = makeScalarType(operand.primitiveCode);
        Json& edge = edges.emplace_back(makeElement(""));
        edge["src"] = isInput ? dataNode["element_id"] : id;
        edge["dst"] = isInput ? id : dataNode["element_id"];
        edge["src_conn"] = isInput ? "void" : connector;
        edge["dst_conn"] = isInput ? connector : "void";
        edge["subset"] = operand.subset;
        if (formatVersion_ != FormatVersion::June2025)
            edge["base_type"] = isLiteral ? dataNode["data_type"] : operand.baseType;
    };
    for (std::size_t index = 0; index < inputs.size(); ++index)
        connectOperand(inputs[index], getInputConnectorName(index), true);
    connectOperand(output, "_out", false);
    Json result = makeEmptyBlock();
    result["dataflow"]["nodes"] = std::move(nodes);
    result["dataflow"]["edges"] = std::move(edges);
    return result;
}

Json JsonBuilder::makeEmptyBlock() {
    Json result = makeElement("block");
    result["dataflow"] = {{"type", "dataflow"}, {"nodes", Json::array()}, {"edges", Json::array()}};
    return result;
}

Json JsonBuilder::makeLibraryNode(const std::string& code) {
    Json node = makeElement("library_node");
    node["code"] = code;
    node["implementation_type"] = "";
    return node;
}

Json JsonBuilder::makeMallocBlock(const std::string& pointer, const std::string& byteCount) {
    Json node = makeLibraryNode("Malloc");
    node["size"] = byteCount;
    Json block = makeBlock(std::move(node), {}, Operand{pointer, 0, makeOpaquePointerType()});
    block["dataflow"]["edges"][0]["src_conn"] = "_ret";
    return block;
}

Json JsonBuilder::makeTransition() {
    Json result = makeElement("transition");
    result["assignments"] = Json::array();
    return result;
}

Json JsonBuilder::makeTaskletBlock(long code, const std::vector<Operand>& inputs,
                                   const Operand& output) {
    const bool isVersion2025 = formatVersion_ == FormatVersion::June2025;
    const auto makeTypedConnector = [&](const std::string& name, const Operand& operand) {
        return Json{{"name", operand.baseType.is_null() ? operand.dataNode : name},
                    {"type", makeScalarType(operand.primitiveCode)}};
    };
    Json node = makeElement("tasklet");
    node["code"] = code;
    for (std::size_t index = 0; index < inputs.size(); ++index)
        node["inputs"].push_back(
            isVersion2025 ? makeTypedConnector(getInputConnectorName(index), inputs[index])
                          : Json(getInputConnectorName(index)));
    if (isVersion2025)
        node["outputs"].push_back(makeTypedConnector("_out", output));
    else
        node["output"] = "_out";
    return makeBlock(std::move(node), inputs, output);
}

Json JsonBuilder::makeMathCallBlock(const std::string& function, const std::vector<Operand>& inputs,
                                    const Operand& output) {
    constexpr long floatPrimitiveCode = 14;
    Json node = makeLibraryNode("CMath");
    node["name"] = function;
    node["function_stem"] =
        function.substr(0, function.size() - (output.primitiveCode == floatPrimitiveCode ? 1 : 0));
    node["primitive_type"] = output.primitiveCode;
    return makeBlock(std::move(node), inputs, output);
}

Json JsonBuilder::makeSequence(Json children) {
    Json result = makeElement("sequence");
    if (formatVersion_ != FormatVersion::Current) {
        Json& transitions = result["transitions"] = Json::array();
        while (transitions.size() < children.size())
            transitions.push_back(makeTransition());
    }
    result["children"] = std::move(children);
    return result;
}

Json JsonBuilder::makeReferenceBlock(const std::string& pointer, const Operand& element) {
    Json target = this->makeElement("access_node");
    target["data"] = pointer;
    Json result = makeBlock(std::move(target), {}, element);
    Json& edge = result["dataflow"]["edges"][0];
    std::swap(edge["src"], edge["dst"]);
    edge["src_conn"] = "void";
    edge["dst_conn"] = formatVersion_ == FormatVersion::June2025 ? "refs" : "ref";
    return result;
}

/// Every ID is replaced if `usedIds` is null.
void JsonBuilder::renumberElements(Json& value, std::map<Json, Json>& newIds,
                                   std::set<Json>* usedIds) {
    if (!value.is_structured())
        return;
    for (const auto& [key, member] : value.items())
        if (key == "element_id" || key == "src" || key == "dst") {
            const auto [entry, isNew] = newIds.try_emplace(member, member);
            if (isNew && (usedIds == nullptr || !usedIds->insert(member).second))
                entry->second = makeElement("")["element_id"];
            member = entry->second;
        } else {
            renumberElements(member, newIds, usedIds);
        }
}

Json JsonBuilder::copyWithNewIds(Json subtree) {
    std::map<Json, Json> newIds;
    renumberElements(subtree, newIds, nullptr);
    return subtree;
}

Json JsonBuilder::copyWithUnusedIds(Json subtree, std::set<Json>& usedIds) {
    std::map<Json, Json> newIds;
    renumberElements(subtree, newIds, &usedIds);
    return subtree;
}

Json JsonBuilder::makeLoop(const LoopHeaderText& header, Json children) {
    const bool isVersion2025 = formatVersion_ == FormatVersion::June2025;
    // A map of 2025 can only count up from 0.
    const bool isMap =
        header.isMap && (!isVersion2025 || (header.start == "0" && header.step == 1));
    Json result = makeElement(isMap ? "map" : "for");
    result["indvar"] = header.inductionVariable;
    if (isMap && isVersion2025) {
        result["num_iterations"] = header.end;
    } else {
        result["init"] = header.start;
        result["condition"] = fmt::format("({} < {})", header.inductionVariable, header.end);
        result["update"] = fmt::format("{} + {}", header.step, header.inductionVariable);
    }
    if (formatVersion_ == FormatVersion::Current)
        result["sub_type"] = isMap ? "map" : "for";
    for (const auto& [container, operation] : header.reductions) {
        result["sub_type"] = "reduce";
        result["reductions"].push_back({{"op", operation}, {"container", container}});
    }
    if (formatVersion_ == FormatVersion::Current || (isMap && !isVersion2025))
        result["schedule_type"] = {{"value", header.usesThreads ? "CPU_PARALLEL" : "SEQUENTIAL"},
                                   {"category", header.usesThreads ? 1 : 3},
                                   {"properties", Json::object()}};
    result["root"] = makeSequence(std::move(children));
    return result;
}

Json JsonBuilder::makeBranch(const std::string& condition, Json thenBody, Json elseBody) {
    Json result = makeElement("if_else");
    result["branches"].push_back(
        {{"condition", condition}, {"root", makeSequence(std::move(thenBody))}});
    if (!elseBody.empty())
        result["branches"].push_back(
            {{"condition", "True"}, {"root", makeSequence(std::move(elseBody))}});
    return result;
}

} // namespace lw::daisytuner
