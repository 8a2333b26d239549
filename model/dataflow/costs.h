// The data volume and operation count of each node and edge of a dataflow graph.
#pragma once

#include "model/dataflow/graph.h"
#include "model/kernel/parameters.h"

namespace lw {

/// Sets each Cost that follows from the statements of a linked graph. Every access counts, as if
/// there were no cache.
void addCosts(DataflowGraph& graph, const Kernel& kernel, const ParameterValues& parameters);

enum class Metric : std::uint8_t { Volume, Operations, Intensity, Time };

std::optional<double> getMetricValue(const Cost& cost, Metric metric);

/// Such as "about 1.2 GB" or "44 ms, 57%"; empty if unknown.
std::string formatCost(const Cost& cost, Metric metric);

} // namespace lw
