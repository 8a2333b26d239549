#include "model/dataflow/kernel_graph.h"

#include "model/analysis/synthetic_bodies.h"
#include "model/dataflow/body_graph.h"
#include "model/dataflow/kernel_links.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/body_text.h"
#include "model/polyhedral/index_text.h"
#include "model/reports/outline.h"
#include "model/steps/step.h"

#include <algorithm>
#include <map>

namespace lw {
namespace {

using Kind = DataflowNode::Kind;

/// Long edges are hard to read, so an array gets a new node after this many items.
constexpr std::size_t maxEdgeDistance = 5;
/// A loop that accesses more arrays draws them inside, and has no connectors.
constexpr std::size_t maxConnectorCount = 16;

/// By array: the distinct texts of some accesses.
using SubsetsByArray = std::map<std::size_t, std::vector<std::string>>;

void addSubset(SubsetsByArray& subsets, std::size_t array, const std::string& text) {
    if (std::vector<std::string>& arraySubsets = subsets[array];
        !std::ranges::contains(arraySubsets, text))
        arraySubsets.push_back(text);
}

/// A loop or a statement, with the array subsets that it reads and writes.
struct ScopeItem {
    std::size_t node = 0;
    SubsetsByArray reads;
    SubsetsByArray writes;
    bool hidesConnectors = false;
};

/// Connects the items of one scope, in order, through the arrays that they access.
class ScopeEdgeBuilder {
public:
    ScopeEdgeBuilder(DataflowGraph& graph, const Kernel& kernel, std::size_t scope,
                     const std::vector<ScopeItem>& items)
        : graph_(graph), kernel_(kernel), scope_(scope), items_(items) {
        for (std::size_t index = 0; index < items.size(); ++index) {
            for (const auto& [array, subsetTexts] : items[index].reads)
                lastUse_[array] = index;
            for (const auto& [array, subsetTexts] : items[index].writes)
                lastUse_[array] = lastWrite_[array] = index;
        }
        scopeItem_ = {.node = scope,
                      .hidesConnectors = scope == DataflowGraph::root ||
                                         lastUse_.size() > maxConnectorCount ||
                                         std::ranges::any_of(items, &ScopeItem::hidesConnectors)};
    }

    ScopeItem buildEdges() {
        for (; currentItemIndex_ < items_.size(); ++currentItemIndex_) {
            const ScopeItem& item = items_[currentItemIndex_];
            for (const auto& [array, subsetTexts] : item.reads)
                addMemlet(getOrAddSourceNode(array, subsetTexts), item.node, array, subsetTexts);
            for (const auto& [array, subsetTexts] : item.writes)
                addWriteEdges(item.node, array, subsetTexts);
            if (currentItemIndex_ > 0 &&
                (item.hidesConnectors || items_[currentItemIndex_ - 1].hidesConnectors))
                graph_.addEdge(scope_, {DataflowEdge::Kind::Control,
                                        items_[currentItemIndex_ - 1].node, item.node});
        }
        return scopeItem_;
    }

private:
    struct ArrayNodeInfo {
        std::size_t node = 0;
        std::size_t itemIndex = 0;
        std::string repeatCaption;
    };

    std::size_t getOrAddSourceNode(std::size_t array, const std::vector<std::string>& subsetTexts) {
        const auto it = latestArrayNodes_.find(array);
        if (it != latestArrayNodes_.end())
            return currentItemIndex_ - it->second.itemIndex <= maxEdgeDistance
                       ? it->second.node
                       : addArrayNode(array, it->second.repeatCaption, it->second.repeatCaption);
        if (scopeItem_.hidesConnectors)
            return addArrayNode(array, formatArrayType(kernel_.arrays[array]),
                                formatArrayType(kernel_.arrays[array]));
        for (const std::string& text : subsetTexts)
            addSubset(scopeItem_.reads, array, text);
        return scope_;
    }

    void addWriteEdges(std::size_t writerNode, std::size_t array,
                       const std::vector<std::string>& subsetTexts) {
        if (!scopeItem_.hidesConnectors)
            for (const std::string& text : subsetTexts)
                addSubset(scopeItem_.writes, array, text);
        if (!scopeItem_.hidesConnectors && lastUse_[array] == currentItemIndex_) {
            addMemlet(writerNode, scope_, array, subsetTexts);
            return;
        }
        const std::size_t node =
            addArrayNode(array, formatArrayType(kernel_.arrays[array]), "as written above");
        addMemlet(writerNode, node, array, subsetTexts);
        if (!scopeItem_.hidesConnectors && lastWrite_[array] == currentItemIndex_)
            addMemlet(node, scope_, array, {});
    }

    std::size_t addArrayNode(std::size_t array, const std::string& caption,
                             std::string repeatCaption) {
        const std::size_t node = graph_.addNode(scope_, {.kind = Kind::Access,
                                                         .title = kernel_.arrays[array].label,
                                                         .textLines = {caption},
                                                         .array = array});
        latestArrayNodes_[array] = {node, currentItemIndex_, std::move(repeatCaption)};
        return node;
    }

    void addMemlet(std::size_t sourceNode, std::size_t targetNode, std::size_t array,
                   const std::vector<std::string>& subsetTexts) {
        const std::string& name = kernel_.arrays[array].label;
        const auto getConnectorName = [&](std::size_t node) {
            return graph_.nodes[node].kind == Kind::Access ? "" : name;
        };
        graph_.addEdge(scope_,
                       {.sourceNode = sourceNode,
                        .targetNode = targetNode,
                        .textLines = subsetTexts,
                        .dataName = name,
                        .array = array},
                       getConnectorName(sourceNode), getConnectorName(targetNode));
    }

    DataflowGraph& graph_;
    const Kernel& kernel_;
    std::size_t scope_;
    const std::vector<ScopeItem>& items_;
    ScopeItem scopeItem_;
    std::map<std::size_t, std::size_t> lastUse_;
    std::map<std::size_t, std::size_t> lastWrite_;
    std::map<std::size_t, ArrayNodeInfo> latestArrayNodes_;
    std::size_t currentItemIndex_ = 0;
};

class GraphBuilder {
public:
    explicit GraphBuilder(const Variant& variant) : variant_(variant), kernel_(*variant.kernel) {
        for (const OutlineRow& row : buildOutline(variant))
            rows_[{row.node.begin, row.node.depth}] = row;
    }

    DataflowGraph build() {
        graph_.nodes.front().title = kernel_.name;
        populateScope(DataflowGraph::root, getTopLevelNodes(variant_.schedule));
        return std::move(graph_);
    }

private:
    ScopeItem populateScope(std::size_t scope, const std::vector<ScheduleNode>& scheduleNodes) {
        std::vector<ScopeItem> items;
        items.reserve(scheduleNodes.size());
        for (const ScheduleNode scheduleNode : scheduleNodes)
            items.push_back(isLoop(variant_.schedule, scheduleNode)
                                ? addNest(scope, scheduleNode)
                                : addStatement(scope, scheduleNode));
        return ScopeEdgeBuilder(graph_, kernel_, scope, items).buildEdges();
    }

    ScopeItem addNest(std::size_t scope, ScheduleNode outermostLoop) {
        const Schedule& schedule = variant_.schedule;
        DataflowNode node{Kind::Map, "for"};
        std::vector<ScheduleNode> children{outermostLoop};
        while (children.size() == 1 && isLoop(schedule, children.front())) {
            const ScheduleNode loop = children.front();
            const OutlineRow& row = rows_.at({loop.begin, loop.depth});
            ScopeDimension& dimension = node.dimensions.emplace_back(row.name, row.text);
            dimension.annotations = row.annotations;
            linkToLoop(dimension, variant_, loop);
            if (row.isParallel != true)
                node.kind = Kind::Loop;
            node.textLines.append_range(row.packs);
            children = getChildren(schedule, loop);
        }
        return populateScope(graph_.addNode(scope, std::move(node)), children);
    }

    ScopeItem addStatement(std::size_t scope, ScheduleNode scheduleNode) {
        const std::size_t index =
            variant_.schedule.scheduledStatements[scheduleNode.begin].statement;
        const Statement& statement = kernel_.statements[index];
        const Body body = getEffectiveBody(kernel_, statement);
        DataflowNode node{.kind = Kind::Tasklet,
                          .title = statement.label,
                          .textLines = formatBodyLines(kernel_, statement, body),
                          .statements = {index},
                          .occurrenceIndex =
                              getOccurrenceIndex(variant_.schedule, scheduleNode.begin),
                          .unsupportedReason = statement.unsupportedReason};
        if (!statement.body && !node.textLines.empty())
            node.textLines.insert(node.textLines.begin(), "// synthetic body");
        if (statement.name != statement.label)
            node.textLines.insert(node.textLines.begin(), statement.name);
        ScopeItem item{graph_.addNode(scope, std::move(node))};
        const std::vector<std::string> subsetTexts = formatAccesses(kernel_, statement);
        for (std::size_t accessIndex = 0; const Access& access : statement.accesses)
            addSubset(access.kind == AccessKind::Read ? item.reads : item.writes, access.array,
                      subsetTexts[accessIndex++]);
        addOperations(graph_, item.node, {kernel_, statement, subsetTexts}, body);
        return item;
    }

    const Variant& variant_;
    const Kernel& kernel_;
    std::map<std::pair<std::size_t, std::size_t>, OutlineRow> rows_;
    DataflowGraph graph_;
};

} // namespace

DataflowGraph buildKernelGraph(const Variant& variant) {
    return withBudget(analysisBudget, "drawing the dataflow",
                      [&] { return GraphBuilder(variant).build(); });
}

std::string formatArrayType(const Array& array) {
    std::string text(getCTypeName(array.type));
    for (const std::optional<Affine>& size : array.sizes)
        text += '[' + (size ? formatSizeExpression(*size, {}).text : "*") + ']';
    return text;
}

} // namespace lw
