// Replaces nodes of a state, and reconnects the rest so that all keep their order.
#pragma once

#include "model/formats/dace/nest_writer.h"

namespace lw::dace {

/// Its functions throw WiderEditRequest if the rest of the state cannot be reconnected.
class StateEditor {
public:
    /// `arrays` are the descriptors of the graph that has `state` at `location`.
    StateEditor(std::string location, Json state, const Json& arrays);

    /// Where a part's new nodes go.
    struct Position {
        std::optional<std::size_t> scopeEntry;
        double order = 0; ///< The nodes of a scope have whole numbers, in their order of execution.
    };

    Position getPosition(std::size_t node, double offset = 0) const;
    /// The position of the copy on `edge`. It must already be removed.
    Position getCopyPosition(std::size_t edge) const;
    /// Empty at the top level.
    std::string getMapLocation(const Position& position) const;

    // `part` identifies the part that does so.
    void removeNode(std::size_t node, std::size_t part); ///< For an access node, only its copies.
    void removeCopy(std::size_t edge, std::size_t part);
    /// Call it after all removals, and before any insertion.
    void removeUnusedViews();
    /// Whether only unconnected access nodes are left.
    bool isEmpty() const;

    /// Inserts the body of `context.nest`.
    void insertNest(NestContext& context, DataTable& data, Position position, std::size_t part);

    Json finish();

private:
    struct Effects {
        NameSet reads;
        NameSet writes;
    };

    [[noreturn]] void requestReplacement(std::optional<std::size_t> node) const;
    std::vector<std::size_t> sortScope(std::optional<std::size_t> entry) const;
    std::string findPathData(std::size_t edge, bool isForward) const;
    std::vector<std::size_t> getCopyEdges(std::size_t node) const;
    Effects computeEffects(std::size_t node) const;
    void removeEdge(std::size_t edge, std::size_t part);

    std::vector<std::size_t> findAccessNodes(const std::string& name,
                                             std::optional<std::size_t> entry) const;
    std::optional<StateBuilder::Endpoint> findMapConnector(const std::string& name, bool isWrite,
                                                           std::optional<std::size_t> entry) const;
    std::size_t addAccessNode(const std::string& name, const Position& position);
    std::size_t getInputNode(const std::string& name, const Position& position);
    std::size_t getOutputNode(const std::string& name, const Position& position, std::size_t part);
    MapNodes getMapNodes(std::optional<std::size_t> entry) const;

    void orderConflicts(const std::vector<std::size_t>& units);
    void restoreOrder(std::optional<std::size_t> entry, const std::vector<std::size_t>& units);
    void connectToMap(std::size_t entry);

    std::string location_;
    StateBuilder state_;
    std::size_t originalNodeCount_;
    std::vector<std::vector<bool>> wasReachable_; ///< By original source and target node.
    std::map<std::size_t, double> orders_;        ///< By node.
    /// For a view, its data. Arrays that may alias each other have one entry.
    std::map<std::string, std::string> memoryNames_;
    /// Access node -> the part that removed its writer.
    std::map<std::size_t, std::size_t> formerOutputs_;
    std::set<std::optional<std::size_t>> editedScopes_;
};

} // namespace lw::dace
