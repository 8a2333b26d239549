#include "model/formats/daisytuner/opaque_subgraph.h"

#include <algorithm>

namespace lw::daisytuner {
namespace {

using JsonPointer = Json::json_pointer;

NameSet collectBoundInductionVariable(const Json& node) {
    NameSet initIdentifiers;
    collectIdentifiers(node.value("init", Json()), initIdentifiers);
    const Json inductionVariable = node.value("indvar", Json());
    return inductionVariable.is_string() && !initIdentifiers.contains(inductionVariable)
               ? NameSet{inductionVariable.get<std::string>()}
               : NameSet();
}

Json extractSingleNodeBlock(const Json& block, std::size_t index) {
    const std::vector<CodeNode> codeNodes = readCodeNodes(JsonField(block));
    return extractBlockPart(block, {std::ranges::find(codeNodes, index, &CodeNode::nodeIndex), 1});
}

Json extractSingleAssignment(Json parent, std::size_t index, FormatVersion formatVersion) {
    parent["assignments"] = Json::array({parent["assignments"][index]});
    if (formatVersion == FormatVersion::Current)
        return parent;
    JsonBuilder builder(formatVersion, 0);
    Json sequence = builder.makeSequence(Json::array({builder.makeSequence(Json::array())}));
    sequence["transitions"][0]["assignments"] = parent["assignments"];
    return sequence;
}

Json extractControlNode(const Json& source, const PassthroughRegion& region) {
    const JsonPointer nodePointer(region.sourceLocation);
    const std::string listKey = nodePointer.parent_pointer().back();
    const JsonPointer parentPointer = nodePointer.parent_pointer().parent_pointer();
    const std::size_t index = std::stoul(nodePointer.back());
    if (listKey == "assignments")
        return extractSingleAssignment(source[parentPointer], index,
                                       detectFormatVersion(JsonField(source)));
    if (listKey == "nodes" && region.sharesSourceLocation)
        region.throwUnsupported("the statement is only a part of a library node");
    if (listKey == "nodes")
        return extractSingleNodeBlock(source[parentPointer.parent_pointer()], index);
    if (parentPointer.to_string() != "/root" ||
        !computeUsage(JsonField(source[nodePointer])).hasReturn)
        return source[nodePointer];
    Json remainingSequence = source[parentPointer];
    for (const char* key : {"children", "transitions"})
        if (remainingSequence.contains(key))
            remainingSequence[key].erase(remainingSequence[key].begin(),
                                         remainingSequence[key].begin() + static_cast<long>(index));
    return remainingSequence;
}

OpaqueSubgraph extractSubgraph(const EditContext& context, const PassthroughRegion& region) {
    OpaqueSubgraph subgraph{extractControlNode(context.document, region)};
    subgraph.isWholeNode = subgraph.node == context.document.at(JsonPointer(region.sourceLocation));
    const NameSet identifiers = collectReferencedNames(subgraph.node, {"debug_info"});
    const NameSet freeIdentifiers =
        collectReferencedNames(subgraph.node, {"debug_info"}, collectBoundInductionVariable);
    const bool hasReturn = computeUsage(JsonField(subgraph.node)).hasReturn;
    for (const std::string& identifier : identifiers)
        if (context.document["containers"].contains(identifier))
            subgraph.containers.insert(identifier);
    for (const auto& [name, address] : context.pointsToMap.addresses.at(region.sourceLocation)) {
        if (region.unavailableVariables.contains(address.variable) &&
            freeIdentifiers.contains(name))
            region.throwUnavailableVariable(name);
        const Variable& sourceVariable = context.graph.sourceRoutine.variables[address.variable];
        const auto value = region.bindings.find(address.variable);
        if (value == region.bindings.end() ||
            (!sourceVariable.sizes.empty() && !identifiers.contains(name)))
            continue;
        if (!sourceVariable.sizes.empty()) {
            subgraph.pointers.emplace(name, OpaqueSubgraph::Pointer{address, value->second.lvalue});
        } else if (!sourceVariable.isArgument) {
            // Even if the subgraph does not name it, since a pointer may point to it.
            subgraph.containers.insert(name);
            subgraph.scalarInputs[name] = value->second.lvalue;
            if (value->second.isWritten && !hasReturn)
                subgraph.scalarOutputs[name] = value->second.lvalue;
        }
    }
    return subgraph;
}

} // namespace

std::vector<OpaqueSubgraph> extractSubgraphs(const EditContext& context) {
    std::vector<OpaqueSubgraph> subgraphs;
    subgraphs.reserve(context.graph.lowered.passthroughRegions.size());
    for (const PassthroughRegion& region : context.graph.lowered.passthroughRegions)
        subgraphs.push_back(extractSubgraph(context, region));
    return subgraphs;
}

} // namespace lw::daisytuner
