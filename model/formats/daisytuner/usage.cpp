#include "model/formats/daisytuner/usage.h"

#include "model/formats/common/json_names.h"
#include "model/lifting/edited_parts.h"
#include "model/support/lenient_json.h"

#include <algorithm>

namespace lw::daisytuner {
namespace {

void addCodeNode(const CodeNode& node, ContainerUsage& usage) {
    const std::string code = node.getLibraryCode();
    const bool takesBuffers = node.assignsPointer() || (!code.empty() && code != "CMath" &&
                                                        code != "Malloc" && code != "Free");
    const auto addPort = [&](const Port& port) {
        if (takesBuffers)
            usage.addressTakenContainers.insert(port.getContainerName());
        usage.indexLists.emplace(port.getContainerName(), port.edge["subset"]);
        if (!port.edge.hasKey("base_type") || code == "Malloc" || code == "Free")
            return;
        const DataType type = readType(port.edge["base_type"]);
        usage.edgeTypes.emplace(port.getContainerName(), type);
        if (type.tensor)
            usage.indexLists.emplace(port.getContainerName(), (*type.tensor)["strides"]);
    };
    if (node.assignsPointer())
        usage.assignedContainers.insert(node.field["data"].getString());
    for (const Port& port : node.inputs) {
        if (port.isLiteral())
            continue;
        addPort(port);
        if (node.assignsPointer())
            usage.derivedPointers.emplace(port.getContainerName(), node.field["data"].getString());
    }
    // Older library nodes list the buffers that they write as outputs.
    static const std::set<std::string> bufferWritingNodes{"GEMM", "Memset", "Memcpy", "Memmove",
                                                          "Free"};
    for (const Port& port : node.outputs) {
        addPort(port);
        if (port.edge["subset"].getValue().empty() && !bufferWritingNodes.contains(code) &&
            !code.starts_with("ml::"))
            usage.stores.insert(*usage.assignedContainers.insert(port.getContainerName()).first);
    }
}

void addControlNode(const JsonField& node, bool isInWhile, ContainerUsage& usage) {
    const std::string type = node.hasKey("type") ? node["type"].getString() : "";
    usage.hasReturn |= type == "return";
    usage.hasLoopExit |= !isInWhile && (type == "break" || type == "continue");
    if (node.hasKey("indvar"))
        usage.inductionVariables.insert(node["indvar"].getString());
    if (node.hasKey("symbol"))
        usage.stores.insert(*usage.assignedContainers.insert(node["symbol"].getString()).first);
    if (node.hasKey("dataflow"))
        for (const CodeNode& codeNode : readCodeNodes(node))
            addCodeNode(codeNode, usage);
    if (node.hasKey("root"))
        addControlNode(node["root"], isInWhile || type == "while", usage);
    for (const char* key : {"children", "branches", "transitions", "assignments"})
        if (node.hasKey(key))
            for (const JsonField& child : node[key].getElements())
                addControlNode(child, isInWhile, usage);
}

void addUseScopes(const Json& node, const std::string& location,
                  std::map<std::string, std::string>& scopes) {
    std::set<std::string> identifiers;
    for (const auto& [key, member] : node.items())
        if (key == "root")
            addUseScopes(member, location + "/root", scopes);
        else if (member.is_array() &&
                 (key == "children" || key == "transitions" || key == "branches"))
            for (std::size_t index = 0; index < member.size(); ++index)
                addUseScopes(member[index], makeElementPointer(location, key.c_str(), index),
                             scopes);
        else if (key != "debug_info")
            collectIdentifiers(member, identifiers);
    for (const std::string& identifier : identifiers)
        for (std::string& scope = scopes.try_emplace(identifier, location).first->second;
             !isWithinLocation(location, scope);)
            scope.erase(scope.rfind('/'));
}

} // namespace

std::map<std::string, std::string> findUseScopes(const Json& controlNode,
                                                 const std::string& location) {
    std::map<std::string, std::string> scopes;
    addUseScopes(controlNode, location, scopes);
    return scopes;
}

std::vector<std::string> ContainerUsage::collectAliases(const std::string& container) const {
    std::vector<std::string> aliases{container};
    std::set<std::string> visitedNames{container};
    for (std::size_t nextIndex = 0; nextIndex < aliases.size(); ++nextIndex)
        for (auto [alias, end] = derivedPointers.equal_range(aliases[nextIndex]); alias != end;
             ++alias)
            if (visitedNames.insert(alias->second).second)
                aliases.push_back(alias->second);
    return aliases;
}

std::size_t ContainerUsage::countInIndices(const std::string& container,
                                           const std::string& identifier) const {
    std::size_t count = 0;
    for (const std::string& alias : collectAliases(container))
        for (auto [indexList, end] = indexLists.equal_range(alias); indexList != end; ++indexList)
            for (const Json& index : indexList->second.getValue()) {
                std::set<std::string> identifiers;
                collectIdentifiers(index, identifiers);
                count += identifiers.count(identifier);
            }
    return count;
}

std::optional<JsonField> ContainerUsage::findTensorType(const std::string& container) const {
    std::optional<JsonField> firstTensor;
    for (auto [use, end] = edgeTypes.equal_range(container); use != end; ++use) {
        const std::optional<JsonField>& tensor = use->second.tensor;
        if (!tensor || (firstTensor && firstTensor->getValue() != tensor->getValue()))
            return std::nullopt;
        firstTensor = tensor;
    }
    return derivedPointers.contains(container) ? std::nullopt : firstTensor;
}

DataType ContainerUsage::inferType(const JsonField& containers,
                                   const std::string& container) const {
    DataType type = readType(containers[container]);
    if (type.elementType || !type.unsupportedReason.empty())
        return type;
    for (const std::string& alias : collectAliases(container))
        for (auto [use, end] = edgeTypes.equal_range(alias); use != end; ++use)
            if (use->second.elementType) {
                type.elementType = use->second.elementType;
                type.rowSizes = use->second.rowSizes;
                return type;
            }
    return type;
}

ContainerUsage computeUsage(const JsonField& controlNode) {
    ContainerUsage usage;
    addControlNode(controlNode, false, usage);
    return usage;
}

ContainerUsage computeUsage(const CodeNode& node) {
    ContainerUsage usage;
    addCodeNode(node, usage);
    return usage;
}

void collectIdentifiers(const Json& value, std::set<std::string>& identifiers) {
    identifiers.merge(collectReferencedNames(value, {"debug_info"}));
}

} // namespace lw::daisytuner
