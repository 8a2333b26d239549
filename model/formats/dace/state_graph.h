// The nodes and edges of one state, and the data that its memlets refer to.
#pragma once

#include "model/formats/dace/scope.h"

namespace lw::dace {

struct Memlet {
    std::size_t source = 0;
    std::size_t target = 0;
    std::string sourceConnector;
    std::string targetConnector;
    JsonField data; ///< The object that holds its attributes.

    std::string getDataName() const { return getAttributeText(data, "data"); }
};

/// Parses a node index, which files give as a string. Throws InputError unless it is below
/// `nodeCount`.
std::size_t parseNodeIndex(const JsonField& field, std::size_t nodeCount);

/// Sorts `nodes` topologically. Following one chain as far as it goes keeps the tasklets of one
/// expression together. Nodes on a cycle are omitted.
std::vector<std::size_t>
sortDepthFirst(const std::vector<std::size_t>& nodes,
               const std::vector<std::pair<std::size_t, std::size_t>>& edges);

class StateGraph {
public:
    /// Throws InputError if `state` is malformed.
    StateGraph(Scope& scope, const JsonField& state);

    Scope& getScope() const { return scope_; }
    const JsonField& getNode(std::size_t index) const { return nodes_[index]; }
    const std::string& getNodeType(std::size_t index) const {
        return nodes_[index]["type"].getString();
    }
    const std::vector<const Memlet*>& getInputs(std::size_t index) const { return inputs_[index]; }
    const std::vector<const Memlet*>& getOutputs(std::size_t index) const {
        return outputs_[index];
    }

    /// The nodes directly in the map at `entry` (or in no map), in topological order, without exit
    /// nodes.
    std::vector<std::size_t> sortTopologically(std::optional<std::size_t> entry) const;

    /// The node at which the memlet's path starts, or ends, beyond any maps.
    std::size_t findPathSource(const Memlet& memlet) const;
    std::size_t findPathDestination(const Memlet& memlet) const;

    bool bindsView(const Memlet& memlet) const;

    /// The subset that `memlet` selects in the data `name`, which is at one of its two ends.
    DataView resolveSubset(const Memlet& memlet, const std::string& name, bool isSource);
    DataView resolveSubset(const Memlet& memlet) {
        return resolveSubset(memlet, memlet.getDataName(),
                             getAttributeFlag(memlet.data, "is_data_src", true));
    }

    /// All of the data or view `name`.
    DataView resolveData(const std::string& name);

    /// The memlets into and out of a node, or into a map's entry and out of its exit.
    std::vector<const Memlet*> getOuterMemlets(std::size_t index) const;

    /// Extracts a state with the node at `index`, all that it contains, and access nodes for its
    /// outer edges.
    OpaqueSubgraph extractSubgraph(std::size_t index);

private:
    /// Maps the IDs of the node at `index` and of all that it contains to new IDs, starting at 0.
    std::map<std::size_t, std::size_t> renumberSubgraph(std::size_t index) const;
    bool isExit(std::size_t index) const { return getNodeType(index).ends_with("Exit"); }

    Scope& scope_;
    JsonField state_;
    std::vector<JsonField> nodes_;
    std::vector<Memlet> memlets_;
    std::vector<std::vector<const Memlet*>> inputs_;
    std::vector<std::vector<const Memlet*>> outputs_;
    std::vector<std::optional<std::size_t>> scopeEntries_; ///< Of the map around each node.
    std::map<std::optional<std::size_t>, std::vector<std::size_t>> scopeMembers_;
    std::set<std::string> viewsBeingResolved_;
};

} // namespace lw::dace
