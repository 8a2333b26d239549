#include "model/dataflow/graph_changes.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <unordered_map>

namespace lw {
namespace {

template <class... Values>
std::size_t combineHashes(const Values&... values) {
    std::size_t hash = 0;
    const auto mix = [&](std::size_t value) {
        hash = (hash ^ value ^ 0x632be59bd9b4e019U) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29U;
    };
    (mix(std::hash<Values>()(values)), ...);
    return hash;
}

std::size_t hashTextLines(const std::vector<std::string>& lines) {
    std::size_t hash = 0;
    for (const std::string& line : lines)
        hash = combineHashes(hash, line);
    return hash;
}

std::size_t hashDimension(const ScopeDimension& dimension) {
    const LoopAnnotations& annotations = dimension.annotations;
    return combineHashes(dimension.name, dimension.range, annotations.isParallel,
                         annotations.vectorWidth, annotations.unrollFactor, annotations.isJammed);
}

struct NodeSignature {
    // Of the statements in the node and its descendants.
    std::size_t statementHash = 0;
    std::size_t firstStatement = SIZE_MAX;
    /// What the node shows. For a map or a loop, it includes the statements inside.
    std::size_t contentHash = 0;
    /// From the most specific to the least. Zero matches nothing.
    std::array<std::size_t, 5> matchKeys{};
};

void computeMatchKeys(NodeSignature& signature, const DataflowNode& node,
                      std::size_t parentStatementHash) {
    const bool isNest = !node.dimensions.empty();
    std::size_t loopNameHash = 0; // Independent of the order.
    signature.contentHash = combineHashes(node.kind, node.title, hashTextLines(node.textLines),
                                          isNest ? signature.statementHash : 0);
    for (const ScopeDimension& dimension : node.dimensions) {
        signature.contentHash = combineHashes(signature.contentHash, hashDimension(dimension));
        loopNameHash += combineHashes(dimension.loopName);
    }
    const std::size_t contentKey = combineHashes(signature.contentHash, signature.statementHash);
    const bool isComputation = node.kind == DataflowNode::Kind::Tasklet && !node.statements.empty();
    signature.matchKeys = {
        node.sourceLocation.empty() ? 0 : combineHashes(node.kind, node.sourceLocation),
        combineHashes(contentKey, parentStatementHash), contentKey,
        isNest ? combineHashes(signature.firstStatement, loopNameHash) : 0,
        isNest || isComputation ? combineHashes(signature.firstStatement, isNest)
                                : combineHashes(node.kind, node.title)};
}

std::vector<NodeSignature> computeNodeSignatures(const DataflowGraph& graph) {
    std::vector<NodeSignature> signatures(graph.nodes.size());
    for (std::size_t index = graph.nodes.size(); index-- > 1;) { // Children come first.
        NodeSignature& signature = signatures[index];
        for (const std::size_t statement : graph.nodes[index].statements) {
            signature.statementHash += combineHashes(statement);
            signature.firstStatement = std::min(signature.firstStatement, statement);
        }
        NodeSignature& parent = signatures[graph.nodes[index].parent];
        parent.statementHash += signature.statementHash;
        parent.firstStatement = std::min(parent.firstStatement, signature.firstStatement);
    }
    for (std::size_t index = 1; index < graph.nodes.size(); ++index)
        computeMatchKeys(signatures[index], graph.nodes[index],
                         signatures[graph.nodes[index].parent].statementHash);
    return signatures;
}

/// Nodes with equal keys are matched in the order of their indices.
NodeMatches matchSignatures(const std::vector<NodeSignature>& signatures,
                            const std::vector<NodeSignature>& otherSignatures) {
    NodeMatches matches(signatures.size());
    matches[DataflowGraph::root] = DataflowGraph::root;
    std::vector<bool> isMatched(otherSignatures.size());
    for (std::size_t pass = 0; pass < signatures.front().matchKeys.size(); ++pass) {
        std::unordered_map<std::size_t, std::vector<std::size_t>> candidatesByKey;
        for (std::size_t index = otherSignatures.size(); index-- > 1;)
            if (const std::size_t key = otherSignatures[index].matchKeys[pass];
                key != 0 && !isMatched[index])
                candidatesByKey[key].push_back(index);
        for (std::size_t index = 1; index < signatures.size(); ++index) {
            const auto it = candidatesByKey.find(signatures[index].matchKeys[pass]);
            if (matches[index] || it == candidatesByKey.end() || it->second.empty())
                continue;
            matches[index] = it->second.back();
            isMatched[it->second.back()] = true;
            it->second.pop_back();
        }
    }
    return matches;
}

/// Marks the dimensions that `otherNode` lacks, or that have only changed their position.
void markChangedDimensions(DataflowNode& node, const DataflowNode& otherNode) {
    const bool hasSameRank = node.dimensions.size() == otherNode.dimensions.size();
    for (std::size_t index = 0; index < node.dimensions.size(); ++index) {
        const std::size_t hash = hashDimension(node.dimensions[index]);
        node.dimensions[index].isChanged =
            hasSameRank ? hash != hashDimension(otherNode.dimensions[index])
                        : !std::ranges::contains(otherNode.dimensions, hash, hashDimension);
    }
}

void markChangedEdges(DataflowGraph& graph, const DataflowGraph& otherGraph,
                      const NodeMatches& matches, GraphChange unmatchedChange) {
    // Which of an array's access nodes is matched is arbitrary, so its name identifies them all.
    const auto hashEndpoint = [](const DataflowNode& node, std::optional<std::size_t> otherIndex) {
        return node.kind == DataflowNode::Kind::Access ? combineHashes(node.title)
                                                       : combineHashes(otherIndex);
    };
    std::set<std::size_t> otherEdgeHashes;
    for (const DataflowEdge& edge : otherGraph.edges)
        otherEdgeHashes.insert(
            combineHashes(edge.kind, hashTextLines(edge.textLines),
                          hashEndpoint(otherGraph.nodes[edge.sourceNode], edge.sourceNode),
                          hashEndpoint(otherGraph.nodes[edge.targetNode], edge.targetNode)));
    for (DataflowEdge& edge : graph.edges)
        if (!otherEdgeHashes.contains(combineHashes(
                edge.kind, hashTextLines(edge.textLines),
                hashEndpoint(graph.nodes[edge.sourceNode], matches[edge.sourceNode]),
                hashEndpoint(graph.nodes[edge.targetNode], matches[edge.targetNode])))) {
            edge.change = unmatchedChange;
            graph.nodes[edge.scope].containsChange = true;
        }
}

} // namespace

NodeMatches matchNodes(const DataflowGraph& graph, const DataflowGraph& otherGraph) {
    return matchSignatures(computeNodeSignatures(graph), computeNodeSignatures(otherGraph));
}

void markChanges(DataflowGraph& graph, const DataflowGraph& otherGraph,
                 GraphChange unmatchedChange) {
    const std::vector<NodeSignature> signatures = computeNodeSignatures(graph);
    const std::vector<NodeSignature> otherSignatures = computeNodeSignatures(otherGraph);
    const NodeMatches matches = matchSignatures(signatures, otherSignatures);
    markChangedEdges(graph, otherGraph, matches, unmatchedChange);
    for (std::size_t index = graph.nodes.size(); index-- > 1;) {
        DataflowNode& node = graph.nodes[index];
        if (const std::optional<std::size_t> match = matches[index]; !match) {
            node.change = unmatchedChange;
        } else if (signatures[index].contentHash != otherSignatures[*match].contentHash) {
            node.change = GraphChange::Modified;
            markChangedDimensions(node, otherGraph.nodes[*match]);
        }
        graph.nodes[node.parent].containsChange |=
            node.containsChange || node.change != GraphChange::None;
    }
}

void markViolation(DataflowGraph& graph, const ViolatedDependence& violation) {
    for (DataflowNode& node : graph.nodes | std::views::reverse) {
        node.hasViolation |= std::ranges::contains(node.statements, violation.source.statement) ||
                             std::ranges::contains(node.statements, violation.target.statement);
        graph.nodes[node.parent].containsViolation |= node.hasViolation || node.containsViolation;
    }
}

} // namespace lw
