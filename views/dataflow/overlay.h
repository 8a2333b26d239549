// Colours for a cost. The distinct costs of a graph are spaced evenly by rank, so that neither an
// outlier nor a cluster makes the others look alike. A time is coloured by its share of the total.
#pragma once

#include "model/dataflow/costs.h"

namespace lw {

class CostOverlay {
public:
    CostOverlay(const DataflowGraph& graph, Metric metric);

    Metric getMetric() const { return metric_; }

    /// Maps `cost` to the range from 0 (minimum) to 1 (maximum); nullopt if it is unknown.
    std::optional<double> normalizeCost(const Cost& cost) const;

    /// Returns up to `maxCount` costs, at least 2, that span the scale in increasing order.
    std::vector<Cost> selectLegendCosts(std::size_t maxCount) const;

private:
    double getValue(const Cost& cost) const { return getMetricValue(cost, metric_).value_or(0); }

    Metric metric_;
    std::vector<Cost> rankedCosts_; ///< The smallest of each group of nearly equal costs.
};

} // namespace lw
