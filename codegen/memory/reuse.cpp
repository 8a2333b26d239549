#include "codegen/memory/reuse.h"

#include <algorithm>
#include <climits>

namespace lw {
namespace {

constexpr Interval unboundedInterval{LONG_MIN, LONG_MAX};

} // namespace

LineAccessFinder::LineAccessFinder(const AccessNest& nest, std::size_t array, long line,
                                   OperationCount& operationCount)
    : nest_(nest), array_(array),
      lineSegments_(getLineSegments(nest.getLayouts()[array], line, nest.getLineBytes())),
      operationCount_(operationCount) {}

long LineAccessFinder::countElementsAccessedBy(const AccessNest::Access& access, std::size_t depth,
                                               const Point& inductionValues) {
    const ArrayLayout& layout = nest_.getLayouts()[array_];
    const std::optional<ArrayRegion> region =
        access.accessFootprint->getRegionAt(depth, inductionValues, layout);
    operationCount_ += 8 + static_cast<long>(depth + lineSegments_.size());
    return region ? region->countElementsIn(lineSegments_, layout.getRank()) : 0;
}

long LineAccessFinder::countAccessedElements(ScheduleNode node, const Point& inductionValues) {
    long elementCount = 0;
    for (const AccessNest::Access& access : nest_.getAccesses(node, array_))
        elementCount += countElementsAccessedBy(access, node.depth, inductionValues);
    return elementCount;
}

std::optional<std::size_t> LineAccessFinder::searchSiblings(SearchTarget searchTarget,
                                                            ScheduleNode siblings,
                                                            Point& inductionValues) {
    const auto accesses = nest_.getAccesses(siblings, array_);
    ScheduleNode searchedLoop;
    for (std::size_t position = 0; position < accesses.size(); ++position) {
        const AccessNest::Access& access =
            accesses[searchTarget == SearchTarget::First ? position
                                                         : accesses.size() - 1 - position];
        if (searchedLoop.contains(access.scheduledIndex) ||
            countElementsAccessedBy(access, siblings.depth, inductionValues) == 0)
            continue;
        if (nest_.getLoopDepth(access.scheduledIndex) == siblings.depth)
            return access.scheduledIndex;
        searchedLoop = nest_.getNodeAt(access.scheduledIndex, siblings.depth);
        if (const std::optional<std::size_t> scheduledIndex =
                searchLoop(searchTarget, searchedLoop, unboundedInterval, inductionValues))
            return scheduledIndex;
    }
    return std::nullopt;
}

std::optional<std::size_t> LineAccessFinder::searchLoop(SearchTarget searchTarget,
                                                        ScheduleNode loop, Interval values,
                                                        Point& inductionValues) {
    const std::size_t rank = nest_.getLayouts()[array_].getRank();
    struct Candidate {
        const AccessFootprint* footprint;
        const RowSegment* segment;
        StridedRange valueRange;
    };
    std::vector<Candidate> candidates;
    for (const AccessNest::Access& access : nest_.getAccesses(loop, array_))
        for (const RowSegment& segment : lineSegments_) {
            operationCount_ += 6 + static_cast<long>(loop.depth);
            candidates.push_back({access.accessFootprint.get(), &segment,
                                  access.accessFootprint->findAccessingIterations(
                                      loop.depth, inductionValues, segment, rank)});
        }
    const long direction = searchTarget == SearchTarget::First ? 1 : -1;
    // The regions over-approximate the accessed elements, so a candidate may have no access.
    do {
        std::optional<long> bestValue;
        for (const auto& [footprint, segment, candidateRange] : candidates)
            if (const std::optional<long> candidateValue = footprint->findFirstAccessingIteration(
                    loop.depth, inductionValues, *segment,
                    candidateRange.clampToBounds(values.first, values.last), direction);
                candidateValue &&
                (!bestValue || direction * *candidateValue < direction * *bestValue))
                bestValue = candidateValue;
        if (!bestValue)
            break;
        inductionValues[loop.depth] = *bestValue;
        if (const std::optional<std::size_t> scheduledIndex = searchSiblings(
                searchTarget, {loop.begin, loop.end, loop.depth + 1}, inductionValues))
            return scheduledIndex;
        values = searchTarget == SearchTarget::First ? Interval{*bestValue + 1, values.last}
                                                     : Interval{values.first, *bestValue - 1};
    } while (remainingBacktracks_-- > 0);
    return std::nullopt;
}

std::optional<ScheduledInstance> LineAccessFinder::findFirstAccessIn(ScheduleNode node,
                                                                     const Point& inductionValues) {
    Point instanceValues = inductionValues;
    const std::optional<std::size_t> scheduledIndex =
        searchSiblings(SearchTarget::First, node, instanceValues);
    return scheduledIndex ? std::optional(ScheduledInstance{*scheduledIndex, instanceValues})
                          : std::nullopt;
}

std::optional<ScheduledInstance>
LineAccessFinder::findLastAccessBefore(ScheduleNode node, const Point& inductionValues) {
    Point instanceValues = inductionValues;
    const ScheduleNode siblings = nest_.getSiblingsAt(node.begin, node.depth);
    std::optional<std::size_t> scheduledIndex = searchSiblings(
        SearchTarget::Last, {siblings.begin, node.begin, node.depth}, instanceValues);
    if (!scheduledIndex && node.depth > 0)
        scheduledIndex =
            searchLoop(SearchTarget::Last, nest_.getNodeAt(node.begin, node.depth - 1),
                       {LONG_MIN, inductionValues[node.depth - 1] - 1}, instanceValues);
    return scheduledIndex ? std::optional(ScheduledInstance{*scheduledIndex, instanceValues})
                          : std::nullopt;
}

std::vector<IterationRange> computeRangesBetween(const AccessNest& nest,
                                                 const ScheduledInstance& earlier,
                                                 const ScheduledInstance& later) {
    const auto getEarlierNode = [&](std::size_t depth) {
        return nest.getNodeAt(earlier.scheduledIndex, depth);
    };
    const auto getLaterNode = [&](std::size_t depth) {
        return nest.getNodeAt(later.scheduledIndex, depth);
    };
    const std::size_t earlierDepth = nest.getLoopDepth(earlier.scheduledIndex);
    std::size_t divergenceDepth = 0;
    while (divergenceDepth < earlierDepth &&
           getEarlierNode(divergenceDepth) == getLaterNode(divergenceDepth) &&
           earlier.inductionValues[divergenceDepth] == later.inductionValues[divergenceDepth])
        ++divergenceDepth;

    // The largest ranges come first, since their footprints often contain the others.
    std::vector<IterationRange> iterationRanges;
    const bool sharesLoop = getEarlierNode(divergenceDepth) == getLaterNode(divergenceDepth);
    if (sharesLoop)
        iterationRanges.push_back({getEarlierNode(divergenceDepth), later.inductionValues,
                                   Interval{earlier.inductionValues[divergenceDepth] + 1,
                                            later.inductionValues[divergenceDepth] - 1}});
    else
        iterationRanges.push_back({{getEarlierNode(divergenceDepth).end,
                                    getLaterNode(divergenceDepth).begin, divergenceDepth},
                                   later.inductionValues});
    for (std::size_t depth = divergenceDepth + (sharesLoop ? 1 : 0); depth <= earlierDepth;
         ++depth) {
        const ScheduleNode node = getEarlierNode(depth);
        if (const ScheduleNode siblings = nest.getSiblingsAt(node.begin, depth);
            depth > divergenceDepth && node.end < siblings.end)
            iterationRanges.push_back({{node.end, siblings.end, depth}, earlier.inductionValues});
        iterationRanges.push_back({node, earlier.inductionValues});
        if (depth < earlierDepth)
            iterationRanges.back().valueRange = {earlier.inductionValues[depth] + 1, LONG_MAX};
    }
    const std::size_t laterDepth = nest.getLoopDepth(later.scheduledIndex);
    for (std::size_t depth = divergenceDepth + (sharesLoop ? 1 : 0); depth <= laterDepth; ++depth) {
        const ScheduleNode node = getLaterNode(depth);
        if (const ScheduleNode siblings = nest.getSiblingsAt(node.begin, depth);
            depth > divergenceDepth && siblings.begin < node.begin)
            iterationRanges.push_back({{siblings.begin, node.begin, depth}, later.inductionValues});
        if (depth < laterDepth)
            iterationRanges.push_back({node, later.inductionValues,
                                       Interval{LONG_MIN, later.inductionValues[depth] - 1}});
    }
    return iterationRanges;
}

} // namespace lw
