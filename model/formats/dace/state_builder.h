// A state that is being built or edited.
#pragma once

#include "model/support/json_input.h"

#include <map>

namespace lw::dace {

/// The nodes of the map around a node. Both are nullopt at the top level of a state.
struct MapNodes {
    std::optional<std::size_t> entry;
    std::optional<std::size_t> exit;
};

/// Nodes keep their indices until `toJson`, even if others are removed.
class StateBuilder {
public:
    struct Endpoint {
        std::size_t node = 0;
        std::string connector;
    };

    struct Edge {
        Endpoint source;
        Endpoint target;
        Json json;
        bool isRemoved = false;

        const Json& getMemlet() const;   ///< Its attributes.
        std::string getDataName() const; ///< Empty for an edge that only orders two nodes.
    };

    explicit StateBuilder(const std::string& label);
    /// `state` must have been read without an error.
    static StateBuilder fromJson(Json state);

    std::size_t getNodeCount() const { return nodes_.size(); }
    Json& getNode(std::size_t index) { return nodes_[index]; }
    const Json& getNode(std::size_t index) const { return nodes_[index]; }
    bool isRemoved(std::size_t index) const { return isNodeRemoved_[index]; }
    bool hasType(std::size_t index, std::string_view type) const;
    /// Empty unless the node is an access node.
    std::string getDataName(std::size_t index) const;
    /// For an exit, its own entry.
    std::optional<std::size_t> getScopeEntry(std::size_t index) const;
    /// The exit of an entry; any other node itself.
    std::size_t getExit(std::size_t index) const;

    const Edge& getEdge(std::size_t index) const { return edges_[index]; }
    // These return indices of edges that are not removed.
    const std::vector<std::size_t>& getInputs(std::size_t node) const { return inputs_[node]; }
    const std::vector<std::size_t>& getOutputs(std::size_t node) const { return outputs_[node]; }
    /// By node: whether a path leads to it from `node`, or it is `node`.
    std::vector<bool> findReachableNodes(std::size_t node) const;

    std::size_t addNode(const std::string& type, const std::string& label, Json attributes,
                        MapNodes scope = {});
    std::size_t addAccessNode(const std::string& data, MapNodes scope = {});
    /// Returns the entry and the exit. `attributes` are the entry's.
    std::pair<std::size_t, std::size_t> addMap(const std::string& label,
                                               const std::string& displayedLabel, Json attributes,
                                               MapNodes scope);
    /// The state must still be empty. `newIds` maps the ID of each node to copy to its new ID.
    void copyNodes(const Json& nodes, const std::map<std::size_t, std::size_t>& newIds);

    /// Also declares the connectors.
    void addEdge(const Endpoint& source, const Endpoint& target, Json memlet);
    /// DaCe 1 lets a map exit lead only to an access node or another exit, so this may add a node.
    void addOrderingEdge(std::size_t source, std::size_t target);

    void removeEdge(std::size_t index);
    void removeNode(std::size_t index); ///< With its edges.

    /// By node: its ID in `toJson`. New nodes take the IDs of removed ones.
    std::vector<std::size_t> computeFinalIds() const;
    Json toJson() const;

private:
    std::size_t getNodeAfterExit(std::size_t exit);
    void appendNode(Json node);
    void appendEdge(Edge edge);

    Json state_;
    std::vector<Json> nodes_;
    std::vector<bool> isNodeRemoved_;
    std::vector<Edge> edges_;
    std::vector<std::vector<std::size_t>> inputs_;
    std::vector<std::vector<std::size_t>> outputs_;
};

/// Numbers the elements that are not removed from 0. Each keeps its index if that is in range, and
/// the others fill the gaps in order.
std::vector<std::size_t> compactIndices(const std::vector<bool>& isRemoved);

} // namespace lw::dace
