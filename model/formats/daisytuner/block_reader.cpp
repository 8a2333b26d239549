#include "model/formats/daisytuner/block_reader.h"

#include "model/formats/daisytuner/library_nodes.h"
#include "model/formats/daisytuner/operations.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw::daisytuner {
namespace {

/// In the 2025 format, each connector has its own type.
Expression convertToConnectorType(const JsonField& connector, Expression value) {
    const DataType type = readType(connector["type"]);
    if (!type.elementType)
        throw UnsupportedConstruct("a connector " + type.unsupportedReason);
    return type.elementType->convertValue(std::move(value));
}

Expression readOperand(const CodeNode& node, const JsonField& input, FormatVersion formatVersion,
                       const ContainerTable& containers) {
    if (formatVersion != FormatVersion::June2025)
        return containers.getValue(node.getInput(input.getString()));
    const std::string& name = input["name"].getString();
    if (name.starts_with("_in"))
        return convertToConnectorType(input, containers.getValue(node.getInput(name)));
    return readLiteral(input["name"], readType(input["type"]));
}

Expression readTaskletValue(const CodeNode& node, FormatVersion formatVersion,
                            const ContainerTable& containers) {
    std::vector<Expression> operands;
    for (const JsonField& input : node.field["inputs"].getElements())
        operands.push_back(readOperand(node, input, formatVersion, containers));
    const long code = readInteger(node.field["code"]);
    Expression value;
    try {
        value = buildTaskletValue(formatVersion, code, std::move(operands));
    } catch (const InputError& error) {
        node.field["code"].throwInputError(error.what());
    }
    if (formatVersion == FormatVersion::June2025)
        for (const JsonField& output : node.field["outputs"].getElements())
            value = convertToConnectorType(output, std::move(value));
    return value;
}

Expression readMathCall(const CodeNode& node, const ContainerTable& containers) {
    std::vector<Expression> operands;
    while (operands.size() < node.inputs.size())
        operands.push_back(
            containers.getValue(node.getInput("_in" + std::to_string(operands.size() + 1))));
    return buildOperation(node.field["name"].getString(), std::move(operands));
}

std::vector<Stmt> readCodeNode(const CodeNode& node, FormatVersion formatVersion,
                               ContainerTable& containers, const std::string& sourceLocation) {
    if (node.assignsPointer()) {
        const Port& source = node.inputs.front();
        if (node.inputs.size() > 1 || (source.connector != "ref" && source.connector != "refs"))
            throw UnsupportedConstruct("an edge loads or stores a pointer");
        return containers.assignPointer(node.field["data"], containers.getStartAddress(source),
                                        sourceLocation);
    }
    const std::string& type = node.field["type"].getString();
    const bool isMathCall =
        node.getLibraryCode() == "CMath" || node.getLibraryCode() == "Intrinsic";
    if (type == "library_node" && !isMathCall)
        return expandLibraryNode(node, containers, sourceLocation);
    if (type != "tasklet" && !isMathCall)
        throw UnsupportedConstruct("the node type " + quoteExcerpt(type) + " is not understood");
    if (node.outputs.size() > 1)
        throw UnsupportedConstruct("a tasklet has several results");
    Expression value = isMathCall ? readMathCall(node, containers)
                                  : readTaskletValue(node, formatVersion, containers);
    return {containers.buildStore(containers.getElement(node.getOutput()),
                                  containers.convertToEdgeType(node.getOutput(), std::move(value)),
                                  sourceLocation)};
}

Stmt buildOpaqueNodeStmt(const CodeNode& node, const std::string& reason,
                         ContainerTable& containers, const std::string& sourceLocation) {
    std::set<std::string> identifiers;
    collectIdentifiers(node.field.getValue(), identifiers);
    for (const auto* ports : {&node.inputs, &node.outputs})
        for (const Port& port : *ports) {
            identifiers.insert(port.getContainerName());
            collectIdentifiers(port.edge["subset"].getValue(), identifiers);
            if (port.edge.hasKey("base_type"))
                collectIdentifiers(port.edge["base_type"].getValue(), identifiers);
        }
    std::vector<std::size_t> accessedVariables = containers.findAccessedVariables(identifiers);
    // A call or a barrier has effects that its edges do not show.
    const std::string code = node.getLibraryCode();
    if (code == "Call" || code == "Invoke" || (node.inputs.empty() && node.outputs.empty()))
        for (const std::size_t index : containers.findEscapingVariables())
            if (!std::ranges::contains(accessedVariables, index))
                accessedVariables.push_back(index);
    containers.invalidatePointers(computeUsage(node).assignedContainers);
    return makeUnsupportedStmt(reason, std::move(accessedVariables), {}, sourceLocation);
}

} // namespace

std::vector<Stmt> readBlock(const JsonField& block, FormatVersion formatVersion,
                            ContainerTable& containers, const std::string& sourceLocation) {
    std::vector<Stmt> stmts;
    for (const CodeNode& node : readCodeNodes(block)) {
        const std::string nodeLocation =
            sourceLocation + "/dataflow/nodes/" + std::to_string(node.nodeIndex);
        containers.recordAddresses(nodeLocation);
        try {
            std::ranges::move(readCodeNode(node, formatVersion, containers, nodeLocation),
                              std::back_inserter(stmts));
        } catch (const UnsupportedConstruct& error) {
            stmts.push_back(buildOpaqueNodeStmt(node, error.what(), containers, nodeLocation));
        }
    }
    return stmts;
}

} // namespace lw::daisytuner
