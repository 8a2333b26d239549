#include "model/dataflow/graph.h"

#include "model/support/errors.h"
#include "model/support/limits.h"

#include <algorithm>
#include <map>
#include <set>

namespace lw {
namespace {

using Kind = DataflowNode::Kind;

std::optional<std::size_t> getOrAddConnector(std::vector<std::string>& names,
                                             const std::string& name) {
    if (name.empty())
        return std::nullopt;
    const std::size_t index = std::ranges::find(names, name) - names.begin();
    if (index == names.size())
        names.push_back(name);
    return index;
}

} // namespace

std::size_t DataflowGraph::addNode(std::size_t parent, DataflowNode node) {
    node.parent = parent;
    node.depth = nodes[parent].depth + 1;
    if (node.depth > limits::maxNestingDepth)
        throw LimitExceeded("scopes nest more than " + std::to_string(limits::maxNestingDepth) +
                            " deep");
    nodes[parent].children.push_back(nodes.size());
    nodes.push_back(std::move(node));
    return nodes.size() - 1;
}

void DataflowGraph::addEdge(std::size_t scope, DataflowEdge edge,
                            const std::string& sourceConnector,
                            const std::string& targetConnector) {
    DataflowNode& sourceNode = nodes[edge.sourceNode];
    DataflowNode& targetNode = nodes[edge.targetNode];
    edge.scope = scope;
    edge.sourceConnector = getOrAddConnector(
        edge.sourceNode == scope ? sourceNode.inputs : sourceNode.outputs, sourceConnector);
    edge.targetConnector = getOrAddConnector(
        edge.targetNode == scope ? targetNode.outputs : targetNode.inputs, targetConnector);
    nodes[scope].edges.push_back(edges.size());
    edges.push_back(std::move(edge));
}

void joinMemlets(DataflowGraph& graph) {
    using EdgesByConnector = std::map<std::pair<std::size_t, std::string_view>, std::size_t>;
    EdgesByConnector incomingEdges;
    EdgesByConnector outgoingEdges;
    for (std::size_t index = 0; const DataflowEdge& edge : graph.edges) {
        const DataflowNode& sourceNode = graph.nodes[edge.sourceNode];
        const DataflowNode& targetNode = graph.nodes[edge.targetNode];
        if (edge.targetConnector && edge.targetNode != edge.scope && !targetNode.children.empty())
            incomingEdges[{edge.targetNode, targetNode.inputs[*edge.targetConnector]}] = index;
        if (edge.sourceConnector && edge.sourceNode != edge.scope && !sourceNode.children.empty())
            outgoingEdges[{edge.sourceNode, sourceNode.outputs[*edge.sourceConnector]}] = index;
        ++index;
    }
    for (DataflowEdge& edge : graph.edges) {
        const auto linkOuterEdge = [&](const EdgesByConnector& edges, std::size_t scope,
                                       std::string_view name) {
            if (const auto it = edges.find({scope, name}); it != edges.end() && !edge.outerEdge)
                edge.outerEdge = it->second;
        };
        const DataflowNode& sourceNode = graph.nodes[edge.sourceNode];
        const DataflowNode& targetNode = graph.nodes[edge.targetNode];
        if (edge.sourceNode == edge.scope && edge.sourceConnector)
            linkOuterEdge(incomingEdges, edge.scope, sourceNode.inputs[*edge.sourceConnector]);
        if (edge.targetNode == edge.scope && edge.targetConnector)
            linkOuterEdge(outgoingEdges, edge.scope, targetNode.outputs[*edge.targetConnector]);
        if (sourceNode.kind == Kind::Access)
            linkOuterEdge(incomingEdges, findNameScope(graph, edge.sourceNode), sourceNode.title);
        if (targetNode.kind == Kind::Access)
            linkOuterEdge(outgoingEdges, findNameScope(graph, edge.targetNode), targetNode.title);
    }
}

std::vector<std::size_t> findMemletPath(const DataflowGraph& graph, std::size_t edge) {
    std::vector<std::size_t> path;
    for (std::optional<std::size_t> currentEdge = graph.edges[edge].outerEdge; currentEdge;
         currentEdge = graph.edges[*currentEdge].outerEdge)
        path.push_back(*currentEdge);
    for (std::size_t index = 0; index < graph.edges.size(); ++index)
        for (std::optional<std::size_t> currentEdge = index; currentEdge;
             currentEdge = graph.edges[*currentEdge].outerEdge)
            if (currentEdge == edge)
                path.push_back(index);
    std::ranges::sort(path);
    return path;
}

std::size_t findNameScope(const DataflowGraph& graph, std::size_t node) {
    while (node != DataflowGraph::root && graph.nodes[node].kind != Kind::NestedGraph)
        node = graph.nodes[node].parent;
    return node;
}

std::vector<std::size_t> sortChildrenTopologically(const DataflowGraph& graph, std::size_t scope) {
    std::multimap<std::size_t, std::size_t> successors;
    std::map<std::size_t, std::size_t> predecessorCounts;
    for (const std::size_t index : graph.nodes[scope].edges)
        if (const DataflowEdge& edge = graph.edges[index];
            edge.sourceNode != scope && edge.targetNode != scope) {
            successors.emplace(edge.sourceNode, edge.targetNode);
            ++predecessorCounts[edge.targetNode];
        }
    std::set<std::pair<bool, std::size_t>> pendingNodes; // Whether the node waits, and its index.
    for (const std::size_t child : graph.nodes[scope].children)
        pendingNodes.emplace(predecessorCounts.contains(child), child);
    std::vector<std::size_t> order;
    while (!pendingNodes.empty()) {
        order.push_back(pendingNodes.extract(pendingNodes.begin()).value().second);
        for (auto [it, end] = successors.equal_range(order.back()); it != end; ++it)
            if (--predecessorCounts[it->second] == 0 && pendingNodes.erase({true, it->second}) > 0)
                pendingNodes.emplace(false, it->second);
    }
    return order;
}

std::vector<std::vector<std::size_t>> groupNodesByStatement(const DataflowGraph& graph,
                                                            std::size_t statementCount) {
    std::vector<std::vector<std::size_t>> nodesByStatement(statementCount);
    for (std::size_t index = 0; index < graph.nodes.size(); ++index)
        for (const std::size_t statement : graph.nodes[index].statements)
            nodesByStatement[statement].push_back(index);
    return nodesByStatement;
}

std::string formatReorderStep(const DataflowNode& node, std::size_t fromIndex,
                              std::size_t toIndex) {
    const auto [first, last] = std::minmax(fromIndex, toIndex);
    std::vector<std::string> loops;
    for (std::size_t index = first; index <= last; ++index)
        loops.push_back(node.dimensions[index].stepReference);
    if (fromIndex == toIndex || std::ranges::any_of(loops, &std::string::empty))
        return "";
    std::ranges::rotate(loops, fromIndex < toIndex ? loops.begin() + 1 : loops.end() - 1);
    std::string step = "reorder";
    for (const std::string& loopName : loops)
        step += ' ' + loopName;
    return step;
}

} // namespace lw
