#include "views/dataflow/overlay.h"

#include <algorithm>
#include <ranges>

namespace lw {

CostOverlay::CostOverlay(const DataflowGraph& graph, Metric metric) : metric_(metric) {
    std::vector<std::pair<double, const Cost*>> knownCosts;
    const auto addCost = [&](const Cost& cost) {
        if (const std::optional<double> value = getMetricValue(cost, metric))
            knownCosts.emplace_back(*value, &cost);
    };
    for (const DataflowNode& node : graph.nodes | std::views::drop(1)) // The root is not drawn.
        addCost(node.cost);
    for (const DataflowEdge& edge : graph.edges)
        addCost(edge.cost);
    std::ranges::sort(knownCosts);
    constexpr double minDistinctRatio = 1.1;
    for (const auto& [value, cost] : knownCosts)
        if (rankedCosts_.empty() || value > minDistinctRatio * getValue(rankedCosts_.back()))
            rankedCosts_.push_back(*cost);
}

std::optional<double> CostOverlay::normalizeCost(const Cost& cost) const {
    if (metric_ == Metric::Time)
        return cost.time.transform([](const TimeEstimate& time) { return time.fraction; });
    const std::optional<double> value = getMetricValue(cost, metric_);
    if (!value)
        return std::nullopt;
    if (rankedCosts_.size() < 2)
        return 0.5;
    const auto nextGroup =
        std::ranges::upper_bound(rankedCosts_.begin() + 1, rankedCosts_.end(), *value, {},
                                 [this](const Cost& rankedCost) { return getValue(rankedCost); });
    return static_cast<double>(nextGroup - rankedCosts_.begin() - 1) /
           static_cast<double>(rankedCosts_.size() - 1);
}

std::vector<Cost> CostOverlay::selectLegendCosts(std::size_t maxCount) const {
    if (rankedCosts_.size() <= maxCount)
        return rankedCosts_;
    std::vector<Cost> costs;
    costs.reserve(maxCount);
    for (std::size_t index = 0; index < maxCount; ++index)
        costs.push_back(rankedCosts_[index * (rankedCosts_.size() - 1) / (maxCount - 1)]);
    return costs;
}

} // namespace lw
