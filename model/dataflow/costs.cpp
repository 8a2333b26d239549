#include "model/dataflow/costs.h"

#include "model/analysis/synthetic_bodies.h"
#include "model/dataflow/body_graph.h"
#include "model/polyhedral/isl_tools.h"
#include "model/reports/explanation_text.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

namespace lw {
namespace {

using Kind = DataflowNode::Kind;

struct PointCount {
    double value = 0;
    bool isEstimate = false;
};

/// Knuth's estimator: the mean, over random descents through the coordinates, of the product of the
/// number of choices. It suits a set that fills little of its bounding box, such as a tiled domain.
double estimateCountByDescent(const isl::set& set, std::mt19937_64& random) {
    constexpr int descentCount = 16;
    double total = 0;
    for (int descent = 0; descent < descentCount; ++descent) {
        isl::set remainingPoints = set;
        double weight = 1;
        for (unsigned index = 0; index < set.tuple_dim() && weight > 0; ++index) {
            const int position = static_cast<int>(index);
            const long first = toLong(remainingPoints.dim_min_val(position));
            const long stride = toLong(remainingPoints.stride(position).max(1));
            const long lastChoice =
                (toLong(remainingPoints.dim_max_val(position)) - first) / stride;
            const long value =
                first + stride * std::uniform_int_distribution(0L, lastChoice)(random);
            remainingPoints = boundDimension(remainingPoints, index, value, value);
            weight *= remainingPoints.is_empty() ? 0 : static_cast<double>(lastChoice + 1);
        }
        total += weight;
    }
    return std::max(1.0, total / descentCount);
}

/// Exact for a box or a small set. Otherwise a Monte Carlo estimate.
PointCount estimatePointCount(const isl::set& set) {
    constexpr double maxExactVolume = 4096;
    constexpr int sampleCount = 400;
    if (set.is_empty())
        return {};
    const std::vector<Interval> box = computeBounds(set);
    isl::set boxSet = isl::set::universe(set.space());
    double volume = 1;
    for (std::size_t index = 0; const Interval range : box) {
        boxSet = boundDimension(boxSet, index++, range.first, range.last);
        volume *= static_cast<double>(range.last) - static_cast<double>(range.first) + 1;
    }
    if (boxSet.is_subset(set))
        return {volume};
    if (volume <= maxExactVolume)
        return {static_cast<double>(toLong(isl::manage(isl_set_count_val(set.get()))))};
    std::mt19937_64 random(box.size()); // NOLINT(bugprone-random-generator-seed): repeatable
    int hitCount = 0;
    for (int sample = 0; sample < sampleCount; ++sample) {
        std::vector<long> point;
        point.reserve(box.size());
        for (const Interval range : box)
            point.push_back(std::uniform_int_distribution(range.first, range.last)(random));
        hitCount += makePointSet(set.space(), point).is_subset(set) ? 1 : 0;
    }
    constexpr int minHitCount = 20;
    return {hitCount < minHitCount ? estimateCountByDescent(set, random)
                                   : volume * hitCount / sampleCount,
            true};
}

/// Returns the iteration count of each statement; nullopt if it was not lifted or counting exceeds
/// the budget.
std::vector<std::optional<PointCount>> computeIterationCounts(const Kernel& kernel,
                                                              const ParameterValues& parameters) {
    std::vector<std::optional<PointCount>> counts(kernel.statements.size());
    std::map<std::string, std::optional<PointCount>> countsByDomain;
    for (std::size_t index = 0; index < counts.size(); ++index) {
        const Statement& statement = kernel.statements[index];
        if (!statement.unsupportedReason.empty())
            continue;
        const auto [entry, isNew] = countsByDomain.try_emplace(statement.domain.getText());
        try {
            if (isNew)
                entry->second = withBudget(detailBudget, "counting iterations", [&] {
                    return estimatePointCount(fixParameters(*statement.domain, kernel, parameters));
                });
        } catch (const LimitExceeded&) {
            continue;
        }
        counts[index] = entry->second;
    }
    return counts;
}

void accumulateCost(Cost& total, const Cost& addend) {
    if (addend.bytes)
        total.bytes = total.bytes.value_or(0) + *addend.bytes;
    if (addend.operationCount)
        total.operationCount = total.operationCount.value_or(0) + *addend.operationCount;
    total.isEstimate |= addend.isEstimate;
}

/// A node whose statements transfer data along an edge.
struct EdgeAccessor {
    std::size_t node = 0;
    std::size_t array = 0;
    AccessKind kind = AccessKind::Read;
};

std::vector<EdgeAccessor> findEdgeAccessors(const DataflowGraph& graph, const DataflowEdge& edge) {
    const auto isComputeNode = [&](std::size_t node) {
        const Kind kind = graph.nodes[node].kind;
        return node != edge.scope && (kind == Kind::Tasklet || kind == Kind::Library);
    };
    std::vector<EdgeAccessor> accessors;
    if (edge.array && isComputeNode(edge.targetNode))
        accessors.push_back({edge.targetNode, *edge.array, AccessKind::Read});
    if (edge.array && isComputeNode(edge.sourceNode))
        accessors.push_back({edge.sourceNode, *edge.array, AccessKind::Write});
    if (edge.array && isComputeNode(edge.sourceNode) && edge.kind == DataflowEdge::Kind::Update)
        accessors.push_back({edge.sourceNode, *edge.array, AccessKind::Read});
    const DataflowNode& targetNode = graph.nodes[edge.targetNode];
    const bool isCopy =
        graph.nodes[edge.sourceNode].kind == Kind::Access || edge.sourceNode == edge.scope;
    if (isCopy && targetNode.kind == Kind::Access && targetNode.array)
        accessors.push_back({edge.targetNode, *targetNode.array, AccessKind::Write});
    return accessors;
}

/// By statement, array and kind: how many edges represent those accesses.
using EdgeCounts = std::map<std::tuple<std::size_t, std::size_t, AccessKind>, int>;

/// Adds the accesses that no edge represents, such as those through a view, to their nodes.
void addVolumesWithoutEdges(DataflowGraph& graph, const Kernel& kernel,
                            const std::vector<std::optional<PointCount>>& counts,
                            const EdgeCounts& edgeCounts) {
    const std::vector<std::vector<std::size_t>> nodesByStatement =
        groupNodesByStatement(graph, counts.size());
    for (std::size_t statement = 0; statement < counts.size(); ++statement) {
        const std::optional<PointCount>& count = counts[statement];
        const std::vector<std::size_t>& nodes = nodesByStatement[statement];
        for (const Access& access : kernel.statements[statement].accesses) {
            if (!count || edgeCounts.contains({statement, access.array, access.kind}))
                continue;
            const double bytes = count->value * getByteSize(kernel.arrays[access.array].type);
            for (const std::size_t node : nodes)
                accumulateCost(graph.nodes[node].cost,
                               {.bytes = bytes / nodes.size(),
                                .isEstimate = count->isEstimate || nodes.size() > 1});
        }
    }
}

void addVolumes(DataflowGraph& graph, const Kernel& kernel,
                const std::vector<std::optional<PointCount>>& counts) {
    // The volume of a statement's accesses is divided among the edges that represent them.
    EdgeCounts edgeCounts;
    for (const DataflowEdge& edge : graph.edges)
        for (const EdgeAccessor& accessor : findEdgeAccessors(graph, edge))
            for (const std::size_t statement : graph.nodes[accessor.node].statements)
                ++edgeCounts[{statement, accessor.array, accessor.kind}];
    addVolumesWithoutEdges(graph, kernel, counts, edgeCounts);
    for (std::size_t index = 0; index < graph.edges.size(); ++index)
        for (const EdgeAccessor& accessor : findEdgeAccessors(graph, graph.edges[index]))
            for (const std::size_t statement : graph.nodes[accessor.node].statements) {
                const std::optional<PointCount>& count = counts[statement];
                const auto accessCount = std::ranges::count_if(
                    kernel.statements[statement].accesses, [&](const Access& access) {
                        return access.array == accessor.array && access.kind == accessor.kind;
                    });
                if (!count || accessCount == 0)
                    continue;
                const Cost cost{.bytes = count->value * accessCount *
                                         getByteSize(kernel.arrays[accessor.array].type) /
                                         edgeCounts[{statement, accessor.array, accessor.kind}],
                                .isEstimate = count->isEstimate};
                accumulateCost(graph.nodes[accessor.node].cost, cost);
                for (std::optional<std::size_t> currentEdge = index; currentEdge;
                     currentEdge = graph.edges[*currentEdge].outerEdge)
                    accumulateCost(graph.edges[*currentEdge].cost, cost);
            }
}

/// Gives an access node the volume of its memlets, unless it is a copy with a volume of its own.
void addAccessNodeVolumes(DataflowGraph& graph) {
    std::map<std::size_t, Cost> memletCosts;
    for (const DataflowEdge& edge : graph.edges)
        for (const std::size_t node : {edge.sourceNode, edge.targetNode})
            if (graph.nodes[node].kind == Kind::Access && !graph.nodes[node].cost.bytes)
                accumulateCost(memletCosts[node], edge.cost);
    for (const auto& [node, cost] : memletCosts)
        accumulateCost(graph.nodes[node].cost, cost);
}

void addOperationCounts(DataflowGraph& graph, const Kernel& kernel,
                        const std::vector<std::optional<PointCount>>& counts) {
    const std::vector<std::vector<std::size_t>> nodesByStatement =
        groupNodesByStatement(graph, counts.size());
    for (std::size_t index = 0; index < counts.size(); ++index) {
        const Statement& statement = kernel.statements[index];
        const std::optional<PointCount>& count = counts[index];
        if (!count) {
            for (const std::size_t node : nodesByStatement[index])
                graph.nodes[node].cost.isEstimate = true;
            continue;
        }
        const double totalOperations =
            count->value * countOperations(getEffectiveBody(kernel, statement));
        const std::size_t nodeCount = nodesByStatement[index].size();
        for (const std::size_t node : nodesByStatement[index])
            accumulateCost(graph.nodes[node].cost,
                           {.operationCount = totalOperations / nodeCount,
                            .isEstimate = count->isEstimate || !statement.body || nodeCount > 1});
    }
}

} // namespace

void addCosts(DataflowGraph& graph, const Kernel& kernel, const ParameterValues& parameters) {
    const std::vector<std::optional<PointCount>> counts =
        computeIterationCounts(kernel, parameters);
    runWithinBudget(analysisBudget, "counting operations",
                    [&] { addOperationCounts(graph, kernel, counts); });
    addVolumes(graph, kernel, counts);
    for (std::size_t index = graph.nodes.size() - 1; index > DataflowGraph::root; --index)
        accumulateCost(graph.nodes[graph.nodes[index].parent].cost, graph.nodes[index].cost);
    addAccessNodeVolumes(graph); // The scopes already include these bytes.
}

std::optional<double> getMetricValue(const Cost& cost, Metric metric) {
    if (metric == Metric::Time)
        return cost.time.transform([](const TimeEstimate& time) { return time.seconds; });
    if (metric != Metric::Intensity)
        return metric == Metric::Volume ? cost.bytes : cost.operationCount;
    if (cost.operationCount && cost.bytes && *cost.bytes > 0)
        return *cost.operationCount / *cost.bytes;
    return std::nullopt;
}

std::string formatCost(const Cost& cost, Metric metric) {
    if (metric == Metric::Time && cost.time)
        return fmt::format("{}{}, {}", cost.isTimeEstimate && cost.time->isPrecise ? "about " : "",
                           formatTimeEstimate(*cost.time),
                           formatTimePercentage(cost.time->fraction));
    constexpr std::array units{"B", "op", "op/B"};
    const std::optional<double> value = getMetricValue(cost, metric);
    return value ? (cost.isEstimate ? "about " : "") +
                       formatWithSiPrefix(*value, units[static_cast<std::size_t>(metric)])
                 : "";
}

} // namespace lw
