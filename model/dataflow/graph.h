// A dataflow graph as a tree of scopes, whichever format it came from.
//
// Every edge lies in one scope, and joins two of its children, or a child and the scope itself. A
// map is thus one node: an edge from it to a child leaves its entry, and one from a child to it
// reaches its exit.
#pragma once

#include "model/analysis/legality.h"
#include "model/reports/time_profile.h"

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lw {

/// A loop that a scope represents.
struct ScopeDimension {
    std::string name;
    std::string range;
    std::string sourceLocation;
    // Set if the current schedule has the loop.
    std::optional<std::size_t> statement;
    std::string loopName;
    std::string stepReference;       ///< The loop's name in a step. Empty if it cannot be dragged.
    std::size_t occurrenceIndex = 0; ///< Which part of `statement`, if that is split.

    bool isChanged = false;
    LoopAnnotations annotations;
};

/// Totals over a whole run.
struct Cost {
    std::optional<double> bytes;
    std::optional<double> operationCount;
    bool isEstimate = false;
    bool isTimeEstimate = false; ///< `time` was not sampled for this node alone, in the timed code.
    std::optional<TimeEstimate> time;
};

/// How a node or an edge differs from the graph that its own was compared with.
enum class GraphChange : std::uint8_t { None, Modified, Added, Removed };

struct DataflowNode {
    enum class Kind : std::uint8_t {
        Region, ///< The whole graph, a branch, or any other group of blocks.
        Loop,
        State,
        Map,
        NestedGraph,
        Tasklet,
        Library,
        Access,
        Operation, ///< Part of a statement's body, or a constant.
        Jump,
    };

    Kind kind = Kind::Region;
    std::string title;
    std::vector<std::string> textLines;
    std::vector<ScopeDimension> dimensions;
    std::string sourceLocation; ///< Its JSON pointer in the file.
    const nlohmann::ordered_json* attributes = nullptr;

    std::size_t parent = 0;
    std::size_t depth = 0;
    std::vector<std::size_t> children;
    std::vector<std::size_t> edges;   ///< Those inside it.
    std::vector<std::string> inputs;  ///< Connectors.
    std::vector<std::string> outputs; ///< Connectors.

    std::vector<std::size_t> statements; ///< The statements that were lifted from it.
    /// Which part of a split statement it executes, if that is known.
    std::optional<std::size_t> occurrenceIndex;
    /// The outermost loop of the last of `statements`, if the node hides it as a library node does.
    std::string hiddenLoopName;
    std::optional<std::size_t> array;
    std::string unsupportedReason; ///< Why it could not be lifted.

    GraphChange change = GraphChange::None;
    bool containsChange = false;
    bool hasViolation = false; ///< It executes an end of a violated dependence.
    bool containsViolation = false;
    Cost cost;
};

struct DataflowEdge {
    enum class Kind : std::uint8_t {
        Memlet,
        Update,  ///< A memlet that combines its value with the target's current value.
        Control, ///< From a block to the next.
        Order,   ///< Carries no data.
    };

    Kind kind = Kind::Memlet;
    std::size_t sourceNode = 0;
    std::size_t targetNode = 0;
    std::vector<std::string> textLines;
    std::string dataName; ///< The array's name in the edge's scope.
    const nlohmann::ordered_json* attributes = nullptr;

    std::size_t scope = 0;
    /// Among the outputs of a child, or the inputs of the scope.
    std::optional<std::size_t> sourceConnector;
    /// Among the inputs of a child, or the outputs of the scope.
    std::optional<std::size_t> targetConnector;
    std::optional<std::size_t> outerEdge; ///< The same memlet, one scope further out.

    std::optional<std::size_t> array;
    GraphChange change = GraphChange::None;
    Cost cost;
};

/// A node or an edge.
struct GraphItem {
    bool isEdge = false;
    std::size_t index = 0;
    bool operator==(const GraphItem&) const = default;
};

struct DataflowGraph {
    static constexpr std::size_t root = 0;

    std::vector<DataflowNode> nodes{1}; ///< A scope comes before its children.
    std::vector<DataflowEdge> edges;
    std::shared_ptr<const nlohmann::ordered_json> document; ///< Owns all `attributes`.
    std::string caption;                 ///< What the graph shows, where that is not obvious.
    Legality legality = Legality::Legal; ///< Unknown also if the export is refused.

    /// Throws LimitExceeded if scopes nest too deeply.
    std::size_t addNode(std::size_t parent, DataflowNode node);

    /// Adds `edge` to `scope`, and any connector that is new; an empty name means no connector. The
    /// sourceNode and targetNode of `edge` must be set.
    void addEdge(std::size_t scope, DataflowEdge edge, const std::string& sourceConnector = {},
                 const std::string& targetConnector = {});
};

/// Sets DataflowEdge::outerEdge, through connectors and into nested graphs.
void joinMemlets(DataflowGraph& graph);

/// Returns `edge`, its chain of outer edges, and all edges that continue it inwards.
std::vector<std::size_t> findMemletPath(const DataflowGraph& graph, std::size_t edge);

/// Returns the nearest nested graph around `node`, or the root. Array names are resolved in that
/// scope.
std::size_t findNameScope(const DataflowGraph& graph, std::size_t node);

/// Returns the children of `scope` in an order in which they may run. Ties and cycles are resolved
/// by index.
std::vector<std::size_t> sortChildrenTopologically(const DataflowGraph& graph, std::size_t scope);

/// Returns the nodes of each statement.
std::vector<std::vector<std::size_t>> groupNodesByStatement(const DataflowGraph& graph,
                                                            std::size_t statementCount);

/// Returns the step that moves dimension `fromIndex` of `node` to `toIndex`; empty if there is
/// none.
std::string formatReorderStep(const DataflowNode& node, std::size_t fromIndex, std::size_t toIndex);

} // namespace lw
