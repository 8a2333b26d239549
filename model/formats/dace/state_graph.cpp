#include "model/formats/dace/state_graph.h"

#include "model/formats/dace/state_builder.h"
#include "model/lifting/operations.h"
#include "model/support/text.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw::dace {
namespace {

std::string getConnector(const JsonField& edge, const char* key) {
    return edge.hasKey(key) && !edge[key].getValue().is_null() ? edge[key].getString() : "";
}

/// Whether each variable in `subscript` that is not an argument is a separate term with coefficient
/// 1.
bool isSumOfIndices(const Polynomial& subscript, const Routine& routine) {
    Polynomial remainder = subscript;
    for (const std::vector<Expression>& factors : subscript.getTermFactors())
        if (factors.size() == 1 && factors.front().kind == Expression::Kind::Variable)
            remainder = remainder - Polynomial(factors.front());
    std::set<std::size_t> variables;
    collectVariables(remainder.toExpression(), variables);
    return std::ranges::all_of(
        variables, [&](std::size_t index) { return routine.variables[index].isArgument; });
}

} // namespace

std::size_t parseNodeIndex(const JsonField& field, std::size_t nodeCount) {
    const long index =
        field.getValue().is_number_integer()
            ? field.getValue().get<long>()
            : field.parseWith([](const std::string& text) { return parseInteger(text); });
    if (index < 0 || std::cmp_greater_equal(index, nodeCount))
        field.throwInputError("there is no node " + std::to_string(index));
    return index;
}

std::vector<std::size_t>
sortDepthFirst(const std::vector<std::size_t>& nodes,
               const std::vector<std::pair<std::size_t, std::size_t>>& edges) {
    std::map<std::size_t, std::vector<std::size_t>> successors;
    std::map<std::size_t, std::size_t> inDegrees;
    for (const auto& [source, target] : edges) {
        successors[source].push_back(target);
        ++inDegrees[target];
    }
    std::vector<std::size_t> readyNodes;
    std::ranges::copy_if(nodes | std::views::reverse, std::back_inserter(readyNodes),
                         [&](std::size_t node) { return !inDegrees.contains(node); });
    std::vector<std::size_t> order;
    while (!readyNodes.empty()) {
        order.push_back(readyNodes.back());
        readyNodes.pop_back();
        for (const std::size_t successor : successors[order.back()])
            if (--inDegrees[successor] == 0)
                readyNodes.push_back(successor);
    }
    return order;
}

StateGraph::StateGraph(Scope& scope, const JsonField& state)
    : scope_(scope), state_(state), nodes_(state["nodes"].getElements()), inputs_(nodes_.size()),
      outputs_(nodes_.size()), scopeEntries_(nodes_.size()) {
    for (const JsonField& edge : state["edges"].getElements())
        memlets_.push_back({parseNodeIndex(edge["src"], nodes_.size()),
                            parseNodeIndex(edge["dst"], nodes_.size()),
                            getConnector(edge, "src_connector"),
                            getConnector(edge, "dst_connector"), edge["attributes"]["data"]});
    for (const Memlet& memlet : memlets_) {
        outputs_[memlet.source].push_back(&memlet);
        inputs_[memlet.target].push_back(&memlet);
    }
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
        if (nodes_[index].hasKey("scope_entry") &&
            !nodes_[index]["scope_entry"].getValue().is_null())
            scopeEntries_[index] = parseNodeIndex(nodes_[index]["scope_entry"], nodes_.size());
        if (!isExit(index))
            scopeMembers_[scopeEntries_[index]].push_back(index);
    }
}

std::vector<std::size_t> StateGraph::sortTopologically(std::optional<std::size_t> entry) const {
    const auto it = scopeMembers_.find(entry);
    if (it == scopeMembers_.end())
        return {};
    // An edge out of a map's exit counts as an edge out of its entry, which represents the map.
    std::vector<std::pair<std::size_t, std::size_t>> edges;
    for (const std::size_t member : it->second)
        for (const Memlet* memlet : inputs_[member])
            if (const std::size_t source = isExit(memlet->source)
                                               ? scopeEntries_[memlet->source].value_or(member)
                                               : memlet->source;
                source != entry)
                edges.emplace_back(source, member);
    std::vector<std::size_t> order = sortDepthFirst(it->second, edges);
    if (order.size() != it->second.size())
        state_.throwInputError(
            "the edges form a cycle, or cross a map without passing its entry or exit");
    return order;
}

std::size_t StateGraph::findPathSource(const Memlet& memlet) const {
    const Memlet* edge = &memlet;
    for (std::size_t edgeCount = 0;
         edge->sourceConnector.starts_with("OUT_") && edgeCount < nodes_.size(); ++edgeCount) {
        const auto nextEdge =
            std::ranges::find(inputs_[edge->source], "IN_" + edge->sourceConnector.substr(4),
                              &Memlet::targetConnector);
        if (nextEdge == inputs_[edge->source].end())
            break;
        edge = *nextEdge;
    }
    return edge->source;
}

std::size_t StateGraph::findPathDestination(const Memlet& memlet) const {
    const Memlet* edge = &memlet;
    for (std::size_t edgeCount = 0;
         isExit(edge->target) && edge->targetConnector.starts_with("IN_") &&
         edgeCount < nodes_.size();
         ++edgeCount) {
        const auto nextEdge =
            std::ranges::find(outputs_[edge->target], "OUT_" + edge->targetConnector.substr(3),
                              &Memlet::sourceConnector);
        if (nextEdge == outputs_[edge->target].end())
            break;
        edge = *nextEdge;
    }
    return edge->target;
}

bool StateGraph::bindsView(const Memlet& memlet) const {
    return memlet.sourceConnector == "views" || memlet.targetConnector == "views";
}

DataView StateGraph::resolveData(const std::string& name) {
    if (!scope_.isView(name))
        return scope_.getData(name);
    if (!viewsBeingResolved_.insert(name).second)
        throw UnsupportedError("the view " + quoteExcerpt(name) + " is a view of itself");
    const auto finishResolving = [&](void*) { viewsBeingResolved_.erase(name); };
    const std::unique_ptr<void, decltype(finishResolving)> scopeGuard(this, finishResolving);
    std::optional<DataView> boundView;
    const Layout layout = scope_.computeLayout(name);
    const std::vector<Expression> probeIndices(layout.shape.size(), makeIntegerConstant(1));
    for (const Memlet& memlet : memlets_) {
        const bool isTarget = memlet.targetConnector == "views";
        if (!bindsView(memlet) ||
            getAttributeText(nodes_[isTarget ? memlet.target : memlet.source], "data") != name)
            continue;
        const DataView view =
            resolveSubset(
                memlet,
                getAttributeText(
                    nodes_[isTarget ? findPathSource(memlet) : findPathDestination(memlet)],
                    "data"),
                isTarget)
                .withLayout(layout);
        scope_.requireSameType(name, view);
        if (boundView && getStructuralKey(boundView->getElement(probeIndices)) !=
                             getStructuralKey(view.getElement(probeIndices)))
            throw UnsupportedError("the view " + quoteExcerpt(name) +
                                   " is bound in two ways in one state");
        boundView = view;
    }
    if (!boundView)
        throw UnsupportedError("the view " + quoteExcerpt(name) + " is bound to nothing");
    return *boundView;
}

DataView StateGraph::resolveSubset(const Memlet& memlet, const std::string& name, bool isSource) {
    const bool hasSameDataAtBothEnds =
        getAttributeText(nodes_[findPathSource(memlet)], "data") ==
        getAttributeText(nodes_[findPathDestination(memlet)], "data");
    const bool isPrimarySubset =
        name == memlet.getDataName() &&
        (!hasSameDataAtBothEnds || isSource == getAttributeFlag(memlet.data, "is_data_src", true));
    const DataView fullView = resolveData(name);
    if (const std::optional<JsonField> subset =
            findAttribute(memlet.data, isPrimarySubset ? "subset" : "other_subset")) {
        std::vector<Range> ranges = scope_.parseRanges(*subset);
        ReadContext& context = scope_.getContext();
        if (!std::ranges::all_of(ranges, [&](const Range& range) {
                return isSumOfIndices(range.first, context.routine) &&
                       isSumOfIndices(range.last, context.routine);
            }))
            context.irregularAccesses.push_back(fullView.getVariableIndex());
        for (const auto [range, offset] : std::views::zip(ranges, scope_.parseOffsets(name)))
            range = {range.first + offset, range.last + offset, range.step};
        return fullView.selectSubset(ranges);
    }
    std::vector<Range> fullRanges;
    for (const Polynomial& size : fullView.getLayout().shape)
        fullRanges.push_back({Polynomial(), size - Polynomial(1)});
    return fullView.selectSubset(fullRanges);
}

std::vector<const Memlet*> StateGraph::getOuterMemlets(std::size_t index) const {
    std::vector<const Memlet*> memlets = inputs_[index];
    if (getNodeType(index) != "MapEntry")
        memlets.append_range(outputs_[index]);
    else
        for (std::size_t otherIndex = 0; otherIndex < nodes_.size(); ++otherIndex)
            if (scopeEntries_[otherIndex] == index && isExit(otherIndex))
                memlets.append_range(outputs_[otherIndex]);
    std::erase_if(memlets, [](const Memlet* memlet) { return memlet->getDataName().empty(); });
    return memlets;
}

std::map<std::size_t, std::size_t> StateGraph::renumberSubgraph(std::size_t index) const {
    std::map<std::size_t, std::size_t> newIds{{index, 0}};
    for (std::vector worklist{index}; !worklist.empty();) {
        const std::size_t entry = worklist.back();
        worklist.pop_back();
        if (getNodeType(entry).ends_with("Entry"))
            for (std::size_t otherIndex = 0; otherIndex < nodes_.size(); ++otherIndex)
                if (scopeEntries_[otherIndex] == entry &&
                    newIds.emplace(otherIndex, newIds.size()).second)
                    worklist.push_back(otherIndex);
    }
    return newIds;
}

OpaqueSubgraph StateGraph::extractSubgraph(std::size_t index) {
    const std::map<std::size_t, std::size_t> newIds = renumberSubgraph(index);
    OpaqueSubgraph subgraph{.isSingleNode = true};
    const bool isAccess = getNodeType(index) == "AccessNode";
    if (isAccess)
        subgraph.boundaryData.insert(getAttributeText(nodes_[index], "data"));
    if (isAccess && scope_.hasUnsupportedZeroing(getAttributeText(nodes_[index], "data")) &&
        getAttributeFlag(nodes_[index], "setzero"))
        subgraph.unsupportedReason = unsupportedZeroingReason;

    StateBuilder state("kept");
    state.copyNodes(state_["nodes"].getValue(), newIds);
    std::map<std::pair<std::string, bool>, std::size_t> accessNodes;
    const auto getEndpoint = [&](const Memlet& memlet, bool isSource) -> StateBuilder::Endpoint {
        const std::size_t endpoint = isSource ? memlet.source : memlet.target;
        if (newIds.contains(endpoint))
            return {newIds.at(endpoint),
                    isSource ? memlet.sourceConnector : memlet.targetConnector};
        const JsonField& outerNode =
            nodes_[isSource ? findPathSource(memlet) : findPathDestination(memlet)];
        const std::string name =
            *subgraph.boundaryData.insert(getAttributeText(outerNode, "data", memlet.getDataName()))
                 .first;
        if (!accessNodes.contains({name, isSource}))
            accessNodes[{name, isSource}] = state.addAccessNode(name);
        return {accessNodes[{name, isSource}]};
    };
    for (const Memlet& memlet : memlets_) {
        const bool isSourceInside = newIds.contains(memlet.source);
        const bool isTargetInside = newIds.contains(memlet.target);
        // An access node represents the copies out of it, and those into it from outside its map.
        const bool belongsToSubgraph =
            !isAccess ||
            (!bindsView(memlet) && getNodeType(findPathSource(memlet)) == "AccessNode" &&
             getNodeType(findPathDestination(memlet)) == "AccessNode" &&
             (isSourceInside || getNodeType(memlet.source) == "MapEntry"));
        if ((isSourceInside && isTargetInside) ||
            (isSourceInside != isTargetInside && belongsToSubgraph &&
             !memlet.getDataName().empty())) {
            const StateBuilder::Endpoint sourceEndpoint = getEndpoint(memlet, true);
            state.addEdge(sourceEndpoint, getEndpoint(memlet, false), memlet.data.getValue());
        }
    }
    subgraph.region = wrapInRegion(state.toJson());

    std::map<std::string, DataView> boundaryViews;
    for (const std::string& name : subgraph.boundaryData)
        try {
            if (scope_.isView(name))
                boundaryViews.emplace(name, resolveData(name));
        } catch (const UnsupportedError& error) {
            subgraph.unsupportedReason = error.what();
            subgraph.mayAccessAllData = true;
        }
    scope_.bindNames(subgraph, boundaryViews);
    return subgraph;
}

} // namespace lw::dace
