#include "model/reports/kernel_thumbnail.h"

#include "model/analysis/loop_traits.h"
#include "model/reports/iteration_sample.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace lw {
namespace {

std::vector<KernelThumbnail::Row> buildThumbnailRows(const Variant& variant) {
    const std::vector<bool> isIndependent = findParallelLoops(variant);
    std::vector<KernelThumbnail::Row> rows;
    std::size_t loopIndex = 0;
    for (const ScheduleNode node : getScheduleNodes(variant.schedule)) {
        const std::size_t index = variant.schedule.scheduledStatements[node.begin].statement;
        if (isLoop(variant.schedule, node)) {
            rows.push_back({node.depth, getLoopDimension(variant.schedule, node).name, true,
                            isIndependent[loopIndex++], index});
            continue;
        }
        const Statement& statement = variant.kernel->statements[index];
        const auto write = std::ranges::find(statement.accesses, AccessKind::Write, &Access::kind);
        rows.push_back({node.depth,
                        write == statement.accesses.end()
                            ? statement.label
                            : variant.kernel->arrays[write->array].label,
                        false, false, index});
    }
    return rows;
}

KernelThumbnail plotThumbnailAxes(const Variant& variant, std::size_t focusStatement,
                                  std::vector<std::string> axes) {
    constexpr long extent = 6;
    SampleRequest request;
    request.focusStatement = focusStatement;
    request.axes = std::move(axes);
    request.extent = extent;
    const IterationSample sample = computeSample(variant, request);
    KernelThumbnail thumbnail;
    std::map<std::pair<long, long>, std::size_t> indexByPosition;
    std::map<std::size_t, std::size_t> indexBySamplePoint;
    for (std::size_t index = 0; index < sample.points.size(); ++index) {
        const PointLayout& layout = sample.currentLayout.pointLayouts[index];
        if (layout.isInMargin[0] || layout.isInMargin[1])
            continue;
        const std::pair position(std::lround(layout.position[0]), std::lround(layout.position[1]));
        const auto [entry, isNew] = indexByPosition.emplace(position, thumbnail.points.size());
        if (isNew)
            thumbnail.points.push_back({position.first, position.second});
        thumbnail.points[entry->second].statements.insert(sample.points[index].statement);
        indexBySamplePoint[index] = entry->second;
    }
    for (const DependenceArrow& arrow : sample.arrows)
        if (indexBySamplePoint.contains(arrow.source) &&
            indexBySamplePoint.contains(arrow.target) &&
            indexBySamplePoint[arrow.source] != indexBySamplePoint[arrow.target])
            thumbnail.arrows.emplace(indexBySamplePoint[arrow.source],
                                     indexBySamplePoint[arrow.target]);
    for (long KernelThumbnail::Point::* axis :
         {&KernelThumbnail::Point::x, &KernelThumbnail::Point::y})
        if (!thumbnail.points.empty()) {
            const long origin = std::ranges::min(thumbnail.points, {}, axis).*axis;
            for (KernelThumbnail::Point& point : thumbnail.points)
                point.*axis -= origin;
        }
    return thumbnail;
}

/// Higher for more dependence directions, and for a domain that is not a rectangle.
std::size_t computeThumbnailScore(const KernelThumbnail& thumbnail) {
    constexpr std::size_t minPointCount = 9;
    constexpr std::size_t maxDirectionCount = 4;
    std::set<std::pair<long, long>> directions;
    for (const auto& [source, target] : thumbnail.arrows)
        directions.emplace(thumbnail.points[target].x - thumbnail.points[source].x,
                           thumbnail.points[target].y - thumbnail.points[source].y);
    std::set<long> columns;
    std::set<long> rows;
    for (const KernelThumbnail::Point& point : thumbnail.points) {
        columns.insert(point.x);
        rows.insert(point.y);
    }
    if (thumbnail.points.size() < minPointCount)
        return 0;
    return 1 + std::min(directions.size(), maxDirectionCount) +
           (thumbnail.points.size() < columns.size() * rows.size() ? maxDirectionCount : 0);
}

} // namespace

KernelThumbnail computeKernelThumbnail(const Variant& variant) {
    constexpr std::size_t maxCandidateAxisCount = 4;
    const std::vector<Statement>& statements = variant.kernel->statements;
    const auto deepest = std::ranges::max_element(
        statements, {}, [](const Statement& statement) { return statement.iterators.size(); });
    const std::size_t focusStatement = deepest - statements.begin();
    std::vector<std::string> names(deepest->iterators.rbegin(), deepest->iterators.rend());
    names.resize(std::min(names.size(), maxCandidateAxisCount));
    std::vector<KernelThumbnail> candidates;
    if (names.size() < 2)
        candidates.push_back(plotThumbnailAxes(variant, focusStatement, names));
    for (std::size_t outer = 1; outer < names.size(); ++outer)
        for (std::size_t inner = 0; inner < outer; ++inner)
            candidates.push_back(
                plotThumbnailAxes(variant, focusStatement, {names[inner], names[outer]}));
    KernelThumbnail thumbnail = *std::ranges::max_element(candidates, {}, computeThumbnailScore);
    thumbnail.rows = buildThumbnailRows(variant);
    return thumbnail;
}

} // namespace lw
