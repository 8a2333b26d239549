#include "codegen/memory/access_nest.h"

#include <algorithm>

namespace lw {
namespace {

using AccessSpan = std::span<const AccessNest::Access>;

AccessSpan selectAccessesInNode(AccessSpan accesses, ScheduleNode node) {
    const auto findFirstAccess = [&](std::size_t scheduledIndex) {
        return std::ranges::lower_bound(accesses, scheduledIndex, {},
                                        &AccessNest::Access::scheduledIndex);
    };
    return {findFirstAccess(node.begin), findFirstAccess(std::max(node.begin, node.end))};
}

} // namespace

AccessNest::AccessNest(const Schedule& schedule, std::vector<ArrayLayout> layouts, long lineBytes)
    : enclosingNodes_(schedule.scheduledStatements.size()), layouts_(std::move(layouts)),
      lineBytes_(lineBytes), accessesByArray_(layouts_.size()) {
    for (const ScheduleNode node : getScheduleNodes(schedule))
        for (std::size_t scheduledIndex = node.begin; scheduledIndex < node.end; ++scheduledIndex)
            enclosingNodes_[scheduledIndex].push_back(node);
    for (const std::vector<ScheduleNode>& nodes : enclosingNodes_)
        pointSize_ = std::max(pointSize_, nodes.size() + 1);
}

std::vector<AccessNest::ConvexSubdomain>& AccessNest::getSubdomains(const isl::set& points) {
    const auto [entry, isNew] = subdomainCache_.try_emplace(formatIslObject(points));
    if (isNew)
        for (const isl::basic_set& subdomain : splitIntoConvexSets(points))
            entry->second.push_back(
                {subdomain, std::make_shared<const PointEnumerator>(subdomain)});
    return entry->second;
}

void AccessNest::addAccess(std::size_t scheduledIndex, std::size_t array, const isl::set& points,
                           const isl::multi_aff& accessFunction) {
    const std::string key =
        std::to_string(getLoopDepth(scheduledIndex)) + formatIslObject(accessFunction);
    for (ConvexSubdomain& subdomain : getSubdomains(points)) {
        std::shared_ptr<const AccessFootprint>& accessFootprint = subdomain.accessFootprints[key];
        if (!accessFootprint)
            accessFootprint = std::make_shared<const AccessFootprint>(
                subdomain.enumerator, subdomain.points, getLoopDepth(scheduledIndex),
                accessFunction);
        pointSize_ = std::max(pointSize_, subdomain.enumerator->getDimensionCount() + 2);
        const AccessSpan statementAccesses =
            getAccesses({scheduledIndex, scheduledIndex + 1}, array);
        if (!std::ranges::contains(statementAccesses, accessFootprint, &Access::accessFootprint))
            accessesByArray_[array].push_back(
                accesses_.emplace_back(Access{scheduledIndex, array, accessFootprint}));
    }
}

double AccessNest::countPoints(const isl::set& points) {
    double count = 0;
    for (const ConvexSubdomain& subdomain : getSubdomains(points))
        count += subdomain.enumerator->getPointCount();
    return count;
}

ScheduleNode AccessNest::getSiblingsAt(std::size_t scheduledIndex, std::size_t depth) const {
    const ScheduleNode parentNode =
        depth == 0 ? ScheduleNode{0, enclosingNodes_.size()} : getNodeAt(scheduledIndex, depth - 1);
    return {parentNode.begin, parentNode.end, depth};
}

AccessSpan AccessNest::getAccesses(ScheduleNode node) const {
    return selectAccessesInNode(accesses_, node);
}

AccessSpan AccessNest::getAccesses(ScheduleNode node, std::size_t array) const {
    return selectAccessesInNode(accessesByArray_[array], node);
}

NestFootprint AccessNest::computeFootprint(std::span<const IterationRange> iterationRanges,
                                           OperationCount& operationCount) const {
    NestFootprint footprint(layouts_.size());
    for (const IterationRange& iterationRange : iterationRanges)
        for (const Access& access : getAccesses(iterationRange.node)) {
            const ArrayLayout& layout = layouts_[access.array];
            const std::size_t depth = iterationRange.node.depth;
            const std::optional<Interval> valueRange = iterationRange.valueRange;
            std::optional<ArrayRegion> region =
                valueRange ? access.accessFootprint->getRegionOverRange(
                                 depth, iterationRange.inductionValues, *valueRange, layout)
                           : access.accessFootprint->getRegionAt(
                                 depth, iterationRange.inductionValues, layout);
            operationCount += 10 + static_cast<long>(depth + footprint[access.array].size());
            if (region)
                addRegion(footprint[access.array], std::move(*region), layout.getRank());
        }
    return footprint;
}

double AccessNest::countCacheLines(const NestFootprint& footprint,
                                   OperationCount& operationCount) const {
    double lineCount = 0;
    for (std::size_t array = 0; array < footprint.size(); ++array)
        lineCount +=
            estimateLineCount(footprint[array], layouts_[array], lineBytes_, operationCount);
    return lineCount;
}

} // namespace lw
