// The dataflow of a block, with its edges attached to its nodes.
#pragma once

#include "model/support/json_input.h"

namespace lw::daisytuner {

/// An edge, as seen from a CodeNode.
struct Port {
    std::string connector;
    JsonField edge;
    JsonField dataNode; ///< The access node or constant node at the other end.

    bool isLiteral() const { return dataNode["type"].getString() == "constant_node"; }
    const std::string& getContainerName() const { return dataNode["data"].getString(); }
};

/// A tasklet, a library node, or an access node with an edge directly from another access node.
struct CodeNode {
    JsonField field;
    std::size_t nodeIndex = 0; ///< Among the block's nodes.
    std::vector<Port> inputs;
    std::vector<Port> outputs;

    bool assignsPointer() const { return field["type"].getString() == "access_node"; }
    /// Such as "GEMM"; empty unless it is a library node with a name.
    std::string getLibraryCode() const;

    // These throw InputError if there is no such edge.
    const Port& getInput(const std::string& connector) const;
    const Port& getOutput() const;
    /// The buffer that the node writes: an output in older formats, the input `connector` in the
    /// current one.
    const Port& getDestination(const std::string& connector) const;
};

/// The code nodes of `block` in topological order. Throws InputError.
std::vector<CodeNode> readCodeNodes(const JsonField& block);

} // namespace lw::daisytuner
