// A loop nest at fixed parameter values, reduced to its memory accesses. It computes which cache
// lines any range of iterations covers, without enumerating the iterations.
#pragma once

#include "codegen/memory/access_footprint.h"

namespace lw {

/// A range of the execution: the statements of `node`, with the first `node.depth` induction
/// variables fixed to `inductionValues`.
struct IterationRange {
    ScheduleNode node;
    Point inductionValues;
    std::optional<Interval> valueRange; ///< Restricts the next induction variable, if set.
};

/// The accessed regions of each array.
using NestFootprint = std::vector<std::vector<ArrayRegion>>;

class AccessNest {
public:
    struct Access {
        std::size_t scheduledIndex = 0;
        std::size_t array = 0;
        std::shared_ptr<const AccessFootprint> accessFootprint;
    };

    /// Only the nesting structure of `schedule` is used.
    AccessNest(const Schedule& schedule, std::vector<ArrayLayout> layouts, long lineBytes);

    /// Call addAccess and countPoints within a budget, in increasing order of `scheduledIndex`.
    /// `points` is [induction variables, lanes] and `accessFunction` is point -> subscripts, both
    /// without parameters.
    void addAccess(std::size_t scheduledIndex, std::size_t array, const isl::set& points,
                   const isl::multi_aff& accessFunction);
    double countPoints(const isl::set& points);

    const std::vector<ArrayLayout>& getLayouts() const { return layouts_; }
    long getLineBytes() const { return lineBytes_; }
    std::size_t getLoopDepth(std::size_t scheduledIndex) const {
        return enclosingNodes_[scheduledIndex].size() - 1;
    }

    /// The loop at `depth` around the statement, or the statement itself if `depth` equals its loop
    /// depth.
    ScheduleNode getNodeAt(std::size_t scheduledIndex, std::size_t depth) const {
        return enclosingNodes_[scheduledIndex][depth];
    }
    /// The body of the loop that encloses getNodeAt(scheduledIndex, depth); the whole nest at depth
    /// zero.
    ScheduleNode getSiblingsAt(std::size_t scheduledIndex, std::size_t depth) const;

    /// Returns a zero point that is large enough for every access.
    Point makeZeroPoint() const { return Point(pointSize_); }

    /// Returns the accesses in statement order. Identical accesses of one statement appear once.
    std::span<const Access> getAccesses(ScheduleNode node) const;
    std::span<const Access> getAccesses(ScheduleNode node, std::size_t array) const;

    NestFootprint computeFootprint(std::span<const IterationRange> iterationRanges,
                                   OperationCount& operationCount) const;
    double countCacheLines(const NestFootprint& footprint, OperationCount& operationCount) const;

private:
    struct ConvexSubdomain {
        isl::basic_set points;
        std::shared_ptr<const PointEnumerator> enumerator;
        std::map<std::string, std::shared_ptr<const AccessFootprint>> accessFootprints;
    };
    std::vector<ConvexSubdomain>& getSubdomains(const isl::set& points);

    std::vector<std::vector<ScheduleNode>> enclosingNodes_;
    std::vector<ArrayLayout> layouts_;
    long lineBytes_;
    std::size_t pointSize_ = 2;
    std::vector<Access> accesses_;
    std::vector<std::vector<Access>> accessesByArray_;
    /// Large kernels repeat a few domains.
    std::map<std::string, std::vector<ConvexSubdomain>> subdomainCache_;
};

} // namespace lw
