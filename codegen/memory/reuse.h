// Finds the previous access to a cache line, and the iterations that execute between two accesses.
// Both are solved loop by loop, so their cost does not depend on the trip counts.
#pragma once

#include "codegen/memory/access_nest.h"

namespace lw {

/// One execution of a scheduled statement.
struct ScheduledInstance {
    std::size_t scheduledIndex = 0;
    Point inductionValues;
};

class LineAccessFinder {
public:
    LineAccessFinder(const AccessNest& nest, std::size_t array, long line,
                     OperationCount& operationCount);

    /// Counts the (access, element of the line) pairs in `node`, with the enclosing induction
    /// variables fixed to `inductionValues`.
    long countAccessedElements(ScheduleNode node, const Point& inductionValues);

    std::optional<ScheduledInstance> findFirstAccessIn(ScheduleNode node,
                                                       const Point& inductionValues);

    /// Returns the last access to the line before `node` begins, within the same execution of the
    /// enclosing loop.
    std::optional<ScheduledInstance> findLastAccessBefore(ScheduleNode node,
                                                          const Point& inductionValues);

private:
    enum class SearchTarget : std::uint8_t { First, Last };

    long countElementsAccessedBy(const AccessNest::Access& access, std::size_t depth,
                                 const Point& inductionValues);
    std::optional<std::size_t> searchSiblings(SearchTarget searchTarget, ScheduleNode siblings,
                                              Point& inductionValues);
    std::optional<std::size_t> searchLoop(SearchTarget searchTarget, ScheduleNode loop,
                                          Interval values, Point& inductionValues);

    const AccessNest& nest_;
    std::size_t array_;
    std::vector<RowSegment> lineSegments_;
    OperationCount& operationCount_;
    int remainingBacktracks_ = 24;
};

/// Returns the iterations from `earlier` up to, but excluding, `later`.
std::vector<IterationRange> computeRangesBetween(const AccessNest& nest,
                                                 const ScheduledInstance& earlier,
                                                 const ScheduledInstance& later);

} // namespace lw
