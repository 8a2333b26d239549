#include "model/dataflow/node_times.h"

#include "model/reports/explanation_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace lw {
namespace {

/// Returns, for each statement, the fractions of its scheduled statements in program order.
std::vector<std::vector<double>> computeOccurrenceFractions(const Variant& variant,
                                                            const TimeProfile& profile) {
    const Schedule& schedule = variant.schedule;
    std::vector<std::vector<double>> fractions(variant.kernel->statements.size());
    for (std::size_t index = 0; const ScheduleNode node : getScheduleNodes(schedule)) {
        if (!isLoop(schedule, node))
            fractions[schedule.scheduledStatements[node.begin].statement].push_back(
                profile.selfFractions[index]);
        ++index;
    }
    // Scale them to the statement's total, which includes its share of the loops' own time.
    const std::vector<double> totals = computeStatementFractions(profile, variant);
    for (std::size_t statement = 0; statement < totals.size(); ++statement) {
        std::vector<double>& parts = fractions[statement];
        const double sum = std::reduce(parts.begin(), parts.end());
        for (double& part : parts)
            part =
                totals[statement] * (sum > 0 ? part / sum : 1 / static_cast<double>(parts.size()));
    }
    return fractions;
}

/// Divides `fraction` evenly among `nodes`. That is exact only for a scope around all of them.
void distributeFraction(DataflowGraph& graph, const std::vector<std::size_t>& nodes,
                        double fraction, std::map<std::size_t, double>& fractionsByNode) {
    std::map<std::size_t, std::size_t> containedCounts;
    for (std::size_t node : nodes) {
        for (; node != DataflowGraph::root; node = graph.nodes[node].parent)
            ++containedCounts[node];
        ++containedCounts[DataflowGraph::root];
    }
    for (const auto& [node, count] : containedCounts) {
        fractionsByNode[node] +=
            fraction * static_cast<double>(count) / static_cast<double>(nodes.size());
        graph.nodes[node].cost.isTimeEstimate |= count < nodes.size();
    }
}

} // namespace

void addTimes(DataflowGraph& graph, const Variant& variant, const TimeProfile& profile) {
    const std::vector<std::vector<double>> fractions = computeOccurrenceFractions(variant, profile);
    const std::vector<std::vector<std::size_t>> nodesByStatement =
        groupNodesByStatement(graph, fractions.size());
    std::map<std::size_t, double> fractionsByNode;
    for (std::size_t statement = 0; statement < fractions.size(); ++statement)
        for (std::size_t occurrence = 0; occurrence < fractions[statement].size(); ++occurrence) {
            std::vector<std::size_t> nodes = nodesByStatement[statement];
            std::erase_if(nodes, [&](std::size_t node) {
                return graph.nodes[node].occurrenceIndex.value_or(occurrence) != occurrence;
            });
            distributeFraction(graph, nodes, fractions[statement][occurrence], fractionsByNode);
        }
    for (const auto& [node, fraction] : fractionsByNode) {
        Cost& cost = graph.nodes[node].cost;
        cost.time = estimateTime(profile, std::min(fraction, 1.0));
        cost.isTimeEstimate |= profile.source != TimeProfile::Source::TimedCode;
    }
}

std::string describeTimeProfile(const TimeProfile& profile) {
    return fmt::format("{} in total, {} {} samples{}", formatRunTime(profile.totalSeconds),
                       profile.source == TimeProfile::Source::TimedCode ? "from"
                                                                        : "shares estimated from",
                       profile.sampleCount,
                       profile.source == TimeProfile::Source::TimedCode ? "" : " of the model");
}

} // namespace lw
