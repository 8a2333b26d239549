#include "model/formats/dace/passthrough_graph.h"

#include "model/formats/dace/json_output.h"
#include "model/formats/dace/python_text.h"
#include "model/formats/dace/readers.h"
#include "model/formats/dace/state_builder.h"
#include "model/lifting/operations.h"
#include "model/support/lenient_json.h"
#include "model/support/text.h"

namespace lw::dace {
namespace {

bool readsUnavailableValue(const PassthroughRegion& region, const Expression& value) {
    std::set<std::size_t> variables;
    collectVariables(value, variables);
    return std::ranges::any_of(variables, [&](std::size_t variable) {
        return region.unavailableVariables.contains(variable);
    });
}

} // namespace

PassthroughGraphBuilder::PassthroughGraphBuilder(const Json& source, const EditedGraph& graph)
    : loweredRoutine_(graph.lowered), strides_(graph.strides) {
    for (const PassthroughRegion& region : loweredRoutine_.passthroughRegions)
        context_.requestedSubgraphs[region.sourceLocation] = region.liftedDimensionCount;
    context_.recordsGraphNames = true;
    readGraph(context_, source);
}

PassthroughGraph PassthroughGraphBuilder::buildGraph(const Stmt& opaqueStmt,
                                                     const std::string& name) const {
    const PassthroughRegion& region = loweredRoutine_.getPassthroughRegion(opaqueStmt);
    const auto it = context_.subgraphs.find(region.sourceLocation);
    if (it == context_.subgraphs.end())
        region.throwUnsupported("the statement is only a part of a copy between access nodes");
    const OpaqueSubgraph& subgraph = it->second;
    if (!subgraph.unsupportedReason.empty())
        region.throwUnsupported(subgraph.unsupportedReason);
    if (subgraph.isSingleNode && region.sharesSourceLocation &&
        subgraph.region["nodes"][1]["nodes"][0]["type"] == "LibraryNode")
        region.throwUnsupported("the statement is only a part of a library node");

    PassthroughGraph passthroughGraph{makeGraphJson(name, subgraph.descriptors, Json::object(),
                                                    subgraph.region["nodes"],
                                                    subgraph.region["edges"])};
    for (const char* key :
         {"constants_prop", "using_explicit_control_flow", "using_experimental_blocks"})
        if (const Json& value =
                getMemberOrNull(getMemberOrNull(*subgraph.graph, "attributes"), key);
            !value.is_null())
            passthroughGraph.graph["attributes"][key] = value;
    if (subgraph.isNested)
        copyGlobalCode(*subgraph.graph, passthroughGraph.graph);
    addData(region, subgraph, passthroughGraph);
    addSymbols(region, subgraph, passthroughGraph);
    return passthroughGraph;
}

/// Whether `name` is a temporary that only `subgraph` uses. One declared inside the subgraph's maps
/// must stay there, or their threads would share it.
bool PassthroughGraphBuilder::isLocalTemporary(const PassthroughRegion& region,
                                               const OpaqueSubgraph& subgraph,
                                               const std::string& name) const {
    const std::size_t variable = subgraph.data.at(name).getVariableIndex();
    if (!getAttributeFlag(JsonField(subgraph.descriptors[name]), "transient") ||
        subgraph.boundaryData.contains(name))
        return false;
    const auto value = region.bindings.find(variable);
    if (value == region.bindings.end())
        return true;
    const auto maps = context_.enclosingMaps.find(variable);
    return !value->second.isShared &&
           (!region.isInLoop || subgraph.isSingleNode ||
            (maps != context_.enclosingMaps.end() && maps->second.size() > subgraph.mapDepth));
}

void PassthroughGraphBuilder::addData(const PassthroughRegion& region,
                                      const OpaqueSubgraph& subgraph,
                                      PassthroughGraph& passthroughGraph) const {
    Json& arrays = passthroughGraph.graph["attributes"]["_arrays"];
    for (const auto& [name, data] : subgraph.data) {
        if (isLocalTemporary(region, subgraph, name))
            continue;
        const auto value = region.bindings.find(data.getVariableIndex());
        if (value == region.bindings.end()) { // It is declared but never accessed.
            arrays[name]["attributes"]["transient"] = true;
            continue;
        }
        const std::optional<Expression> originalFirstElement = findFirstElement(data);
        const std::optional<Expression> firstElement =
            originalFirstElement ? region.translateExpression(*originalFirstElement) : std::nullopt;
        if (!firstElement || readsUnavailableValue(region, *originalFirstElement))
            region.throwUnsupported("the first element of " + quoteExcerpt(name) + " is unknown");
        const Variable& variable = loweredRoutine_.routine.variables[firstElement->index];
        if (!variable.isArgument && subgraph.unsupportedData.contains(name))
            region.throwUnsupported("the subgraph shares a temporary, and " +
                                    subgraph.unsupportedData.at(name));
        if (!variable.isArgument &&
            ((!data.isDense() && !strides_.contains(firstElement->index)) ||
             !std::ranges::all_of(variable.sizes, &std::optional<Expression>::has_value)))
            region.throwUnsupported("the subgraph shares " + quoteExcerpt(name) +
                                    ", which has padding or a size that varies");
        arrays[name] = makeConnectorDescriptor(arrays[name]);
        passthroughGraph.connectors.push_back(
            {name, *firstElement,
             arrays[name]["type"] == "Scalar" ? firstElement->operands.size()
                                              : value->second.lvalue.operands.size(),
             value->second.isWritten,
             data.isEntireVariable() &&
                 firstElement->operands.size() == originalFirstElement->operands.size() &&
                 (variable.isArgument || firstElement->operands.empty() || !subgraph.isNested)});
    }
}

/// A symbol that `subgraph` assigns is passed in under another name, and returned through a scalar.
void PassthroughGraphBuilder::addSymbols(const PassthroughRegion& region,
                                         const OpaqueSubgraph& subgraph,
                                         PassthroughGraph& passthroughGraph) const {
    const NameSet assignedNames = collectAssignedNames(subgraph.region);
    const NameSet freeNames = collectFreeNames({subgraph.region, subgraph.descriptors});
    Json& attributes = passthroughGraph.graph["attributes"];
    StateBuilder exitState("loopwright_after");
    for (const auto& [name, symbol] : subgraph.symbols) {
        const Expression& originalValue =
            subgraph.initialValues.contains(name) ? subgraph.initialValues.at(name) : symbol;
        const bool isNeeded = freeNames.contains(name) && !subgraph.untypedSymbols.contains(name);
        if (isNeeded && readsUnavailableValue(region, originalValue))
            region.throwUnavailableVariable(name);
        const std::string type = getDtypeName(symbol.type);
        if (const std::optional<Expression> value = region.translateExpression(originalValue);
            value && isNeeded) {
            const std::string inputName =
                assignedNames.contains(name) ? name + "_loopwright_in" : name;
            passthroughGraph.symbols[inputName] = *value;
            attributes["symbols"][name] = attributes["symbols"][inputName] = type;
            if (inputName != name)
                passthroughGraph
                    .graph["edges"][0]["attributes"]["data"]["attributes"]["assignments"][name] =
                    inputName;
        }
        const auto binding = region.bindings.find(symbol.index);
        if (!assignedNames.contains(name) || symbol.kind != Expression::Kind::Variable ||
            binding == region.bindings.end() || !binding->second.isWritten ||
            !(binding->second.isShared || (region.isInLoop && isNeeded)))
            continue;
        if (context_.routine.variables[symbol.index].isArgument)
            region.throwUnsupported("the subgraph assigns the argument " + quoteExcerpt(name));
        if (subgraph.untypedSymbols.contains(name))
            region.throwUnsupported("the subgraph shares the symbol " + quoteExcerpt(name) +
                                    ", which has no declared type");
        const std::string outputName = name + "_loopwright_out";
        attributes["_arrays"][outputName] = makeDescriptorJson(type, {}, {}, false);
        const std::size_t tasklet =
            exitState.addNode("Tasklet", "keep", {{"code", makeCodeJson("__out = " + name)}});
        exitState.addEdge({tasklet, "__out"}, {exitState.addAccessNode(outputName)},
                          makeMemletJson(outputName, {{"0", "0"}}, "1"));
        passthroughGraph.connectors.push_back({outputName, binding->second.lvalue,
                                               binding->second.lvalue.operands.size(), true,
                                               binding->second.lvalue.operands.empty()});
    }
    const Json exitStateJson = exitState.toJson();
    for (const char* key : {"nodes", "edges", "scope_dict"})
        passthroughGraph.graph["nodes"].back()[key] = exitStateJson[key];
}

} // namespace lw::dace
