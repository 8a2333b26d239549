#include "model/expression/tokens.h"
#include "model/formats/dace/nest_writer.h"
#include "model/support/lenient_json.h"

#include <ranges>

namespace lw::dace {
namespace {

/// Replaces all symbols of `mapping` in `text` at once.
std::string substituteSymbols(const std::string& text,
                              const std::map<std::string, std::string>& mapping) {
    std::string result;
    for (const Token& token : tokenize(text))
        result += token.kind == Token::Kind::Name && mapping.contains(token.text)
                      ? '(' + mapping.at(token.text) + ')'
                      : token.text;
    return result;
}

/// The descriptor of a view with a nested graph's `descriptor`, whose symbols `mapping` defines.
Json makeViewDescriptor(const SymbolTable& symbols, const Json& descriptor,
                        const std::map<std::string, std::string>& mapping) {
    const Json attributes = convertToDace1Syntax(descriptor["attributes"]);
    const auto substituteAll = [&](const char* key) {
        std::vector<std::string> texts;
        for (const Json& size : getArrayOrEmpty(attributes, key))
            texts.push_back(
                symbols.convertToFileSyntax(substituteSymbols(toDisplayText(size), mapping)));
        return texts.empty() ? std::vector<std::string>{"1"} : texts;
    };
    Json view = makeDescriptorJson("", substituteAll("shape"), substituteAll("strides"), true);
    view["type"] = "ArrayView";
    view["attributes"]["dtype"] = attributes.value("dtype", Json("int32"));
    return view;
}

} // namespace

void writeOpaqueStmt(NestContext& context, DataTable& data, StateBuilder& state, const Stmt& stmt) {
    const PassthroughGraph& passthrough = context.nest.passthroughGraphs.at(stmt.sourceLocation);
    std::map<std::string, std::string> plainMapping;
    Json mapping = Json::object();
    for (const auto& [name, value] : passthrough.symbols) {
        plainMapping[name] = isFloating(value.type)
                                 ? context.symbols.getSymbol(value.index).name
                                 : context.symbols.formatPlainIndex(Polynomial(value));
        mapping[name] = context.symbols.convertToFileSyntax(plainMapping[name]);
    }
    const std::size_t node =
        state.addNode("NestedSDFG", toDisplayText(passthrough.graph, "label"),
                      {{"sdfg", passthrough.graph}, {"symbol_mapping", mapping}});
    std::map<std::pair<std::string, bool>, std::size_t> accessNodes;
    const auto getAccessEndpoint = [&](const std::string& array, bool isWrite) {
        if (!accessNodes.contains({array, isWrite}))
            accessNodes[{array, isWrite}] = state.addAccessNode(array);
        return StateBuilder::Endpoint{accessNodes[{array, isWrite}]};
    };
    for (const PassthroughGraph::Connector& connector : passthrough.connectors) {
        const Expression& firstElement = connector.firstElement;
        Footprint footprint;
        for (const Expression& subscript : firstElement.operands)
            footprint.box.push_back(
                {Polynomial(subscript), footprint.box.size() < connector.fixedSubscriptCount
                                            ? std::optional(Polynomial(subscript))
                                            : std::nullopt});
        const Json memlet = data.buildMemlet(firstElement.index, footprint);
        const std::string array = data.getContainer(firstElement.index).name;
        if (connector.isEntireVariable) {
            state.addEdge(getAccessEndpoint(array, false), {node, connector.name}, memlet);
            if (connector.isWritten)
                state.addEdge({node, connector.name}, getAccessEndpoint(array, true), memlet);
            continue;
        }
        // From DaCe 2.0.0b1 on, a connector must be a whole container, so a subset needs a view.
        const std::string view = context.graph.getContext().makeDataName(array + "_view");
        const Json descriptor = makeViewDescriptor(
            context.symbols, passthrough.graph["attributes"]["_arrays"][connector.name],
            plainMapping);
        data.getAttributes()["_arrays"][view] = descriptor;
        const Json viewMemlet = makeMemletJson(view, getFullSubset(descriptor), "");
        const std::size_t input = state.addAccessNode(view);
        state.addEdge(getAccessEndpoint(array, false), {input, "views"}, memlet);
        state.addEdge({input}, {node, connector.name}, viewMemlet);
        if (connector.isWritten) {
            const std::size_t output = state.addAccessNode(view);
            state.addEdge({node, connector.name}, {output}, viewMemlet);
            state.addEdge({output, "views"}, getAccessEndpoint(array, true), memlet);
        }
    }
}

} // namespace lw::dace
