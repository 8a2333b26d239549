#include "codegen/memory/miss_sampling.h"

#include "codegen/memory/reuse.h"
#include "model/support/errors.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// A sampling stratum: one access, and its first accesses to a line within the enclosing node at
/// `depth`.
struct Stratum {
    std::size_t accessIndex = 0;
    std::size_t depth = 0;
    QuasiRandomSequence sequence;
    Traffic trafficSum;
    std::vector<double> squaredMisses; ///< Summed over the samples, for each cache level.
    double sampleCount = 0;
    double remainingBudget = 0; ///< In operations.
};

class TrafficSampler {
public:
    TrafficSampler(const AccessNest& nest, const CacheHierarchy& caches)
        : nest_(nest), caches_(caches), accesses_(nest.getAccesses(nest.getSiblingsAt(0, 0))) {
        for (std::size_t accessIndex = 0; accessIndex < accesses_.size(); ++accessIndex)
            for (std::size_t depth = 0;
                 depth <= nest.getLoopDepth(accesses_[accessIndex].scheduledIndex); ++depth)
                strata_.push_back({accessIndex, depth, QuasiRandomSequence(strata_.size()),
                                   Traffic(caches), std::vector<double>(caches.levels.size())});
    }

    /// Half of `operationBudget` is distributed evenly, and half in proportion to each stratum's
    /// misses.
    void sampleAllStrata(OperationCount operationBudget, const std::stop_token& stopToken) {
        // A large kernel gets up to twice the budget; otherwise each access would have too few
        // samples.
        operationBudget *= std::clamp(std::ssize(strata_) / 200, 1L, 2L);
        constexpr int roundCount = 12;
        constexpr int uniformRoundCount = 3;
        constexpr double maxSampleCount = 4096;
        const double uniformShare = 1.0 / static_cast<double>(strata_.size());
        for (int round = 0; round < roundCount && operationCount_ < operationBudget; ++round) {
            const std::vector<double> errorShares = computeErrorShares();
            for (std::size_t index = 0; Stratum& stratum : strata_) {
                const double budgetShare = round < uniformRoundCount
                                               ? uniformShare
                                               : (uniformShare + 2 * errorShares[index++]) / 3;
                stratum.remainingBudget +=
                    budgetShare * static_cast<double>(operationBudget) / roundCount;
                while (stratum.remainingBudget > 0 && stratum.sampleCount < maxSampleCount) {
                    if (stopToken.stop_requested())
                        throw Cancelled();
                    const OperationCount initialOperationCount = operationCount_;
                    sampleStratum(stratum);
                    stratum.remainingBudget -=
                        static_cast<double>(operationCount_ - initialOperationCount);
                }
            }
        }
    }

    std::vector<Traffic> getTraffic() const {
        std::vector<Traffic> traffic(accesses_.size(), Traffic(caches_));
        for (const Stratum& stratum : strata_)
            traffic[stratum.accessIndex].addTraffic(stratum.trafficSum, 1 / stratum.sampleCount);
        return traffic;
    }

private:
    std::vector<double> computeErrorShares() const {
        std::vector<double> errorShares(strata_.size());
        const std::size_t levelCount = caches_.levels.size();
        for (std::size_t level = 0; level < levelCount; ++level) {
            const auto estimateError = [&](const Stratum& stratum) {
                return std::sqrt(stratum.squaredMisses[level] / std::max(1.0, stratum.sampleCount));
            };
            double totalError = 0;
            for (const Stratum& stratum : strata_)
                totalError += estimateError(stratum);
            for (std::size_t index = 0; index < errorShares.size() && totalError > 0; ++index)
                errorShares[index] +=
                    estimateError(strata_[index]) / totalError / static_cast<double>(levelCount);
        }
        return errorShares;
    }

    void sampleStratum(Stratum& stratum) {
        ++stratum.sampleCount;
        stratum.sequence.advance();
        operationCount_ += 20;
        const AccessNest::Access& access = accesses_[stratum.accessIndex];
        const ArrayLayout& layout = nest_.getLayouts()[access.array];
        Point inductionValues = nest_.makeZeroPoint();
        double weight = access.accessFootprint->getEnumerator().samplePoint(
            stratum.sequence, stratum.depth, inductionValues);
        const std::optional<ArrayRegion> region =
            weight > 0 ? access.accessFootprint->getRegionAt(stratum.depth, inductionValues, layout)
                       : std::nullopt;
        if (!region)
            return;
        Subscripts element{};
        for (std::size_t dimension = 0; dimension < layout.getRank(); ++dimension) {
            const StridedRange values = region->getSubscriptRange(dimension, element);
            if (values.isEmpty())
                return;
            element[dimension] = values.getAtFraction(stratum.sequence[stratum.depth + dimension]);
            weight *= static_cast<double>(values.getCount());
        }

        const long line = layout.getAddress(element) / caches_.lineBytes;
        const ScheduleNode node = nest_.getNodeAt(access.scheduledIndex, stratum.depth);
        LineAccessFinder history(nest_, access.array, line, operationCount_);
        const std::optional<ScheduledInstance> previousAccess =
            history.findLastAccessBefore(node, inductionValues);
        if (!previousAccess && stratum.depth > 0)
            return;
        const std::optional<ScheduledInstance> currentAccess =
            history.findFirstAccessIn(node, inductionValues);
        if (!currentAccess)
            return;
        // The line could have been sampled through any of its elements, and any access to them.
        weight /= static_cast<double>(history.countAccessedElements(node, inductionValues));
        if (previousAccess) {
            addReuse(stratum, weight, line,
                     computeRangesBetween(nest_, *previousAccess, *currentAccess));
            return;
        }
        stratum.trafficSum.coldMisses += weight;
        for (std::size_t level = 0; level < caches_.levels.size(); ++level)
            addMisses(stratum, level, weight);
    }

    void addReuse(Stratum& stratum, double weight, long line,
                  const std::vector<IterationRange>& interveningRanges) {
        operationCount_ += 5 * std::ssize(interveningRanges);
        const NestFootprint footprint = nest_.computeFootprint(interveningRanges, operationCount_);
        const double lineCount = nest_.countCacheLines(footprint, operationCount_);
        stratum.trafficSum.addReuses(lineCount, weight);
        for (std::size_t level = 0; level < caches_.levels.size() &&
                                    isEvicted(caches_.levels[level], line, footprint, lineCount);
             ++level)
            addMisses(stratum, level, weight);
    }

    static void addMisses(Stratum& stratum, std::size_t level, double weight) {
        stratum.trafficSum.misses[level] += weight;
        stratum.squaredMisses[level] += weight * weight;
    }

    /// A line is evicted once `associativity` other lines have been accessed in its set.
    bool isEvicted(CacheLevel cache, long line, const NestFootprint& footprint, double lineCount) {
        constexpr double certainEvictionFactor = 4;
        const long setCount =
            std::max(1L, cache.capacityBytes / caches_.lineBytes / cache.associativity);
        const auto associativity = static_cast<double>(cache.associativity);
        const double linesPerSet = lineCount / static_cast<double>(setCount);
        if (lineCount <= associativity || linesPerSet > certainEvictionFactor * associativity)
            return lineCount > associativity;
        ConflictingLines conflictingLines{
            setCount, line % setCount, static_cast<std::size_t>(cache.associativity) + 1, {line}};
        for (std::size_t array = 0; array < footprint.size(); ++array)
            for (const ArrayRegion& region : footprint[array])
                conflictingLines.addFromRegion(region, nest_.getLayouts()[array], caches_.lineBytes,
                                               operationCount_);
        return conflictingLines.isLimitReached();
    }

    const AccessNest& nest_;
    const CacheHierarchy& caches_;
    std::span<const AccessNest::Access> accesses_;
    std::vector<Stratum> strata_;
    OperationCount operationCount_ = 0;
};

} // namespace

std::vector<Traffic> sampleTraffic(const AccessNest& nest, const CacheHierarchy& caches,
                                   OperationCount operationBudget,
                                   const std::stop_token& stopToken) {
    TrafficSampler sampler(nest, caches);
    sampler.sampleAllStrata(operationBudget, stopToken);
    return sampler.getTraffic();
}

Traffic estimateRandomTraffic(double accessCount, const ArrayLayout& layout,
                              const CacheHierarchy& caches) {
    const auto arrayBytes = static_cast<double>(layout.totalBytes);
    const double lineCount = std::ceil(arrayBytes / static_cast<double>(caches.lineBytes));
    Traffic traffic(caches);
    traffic.coldMisses = -lineCount * std::expm1(-accessCount / lineCount);
    const double reuseCount = std::max(0.0, accessCount - traffic.coldMisses);
    // Every LRU stack distance is equally likely.
    for (long bucketStart = 1; static_cast<double>(bucketStart) <= lineCount; bucketStart *= 2) {
        const auto minDistance = static_cast<double>(bucketStart);
        traffic.addReuses(minDistance, reuseCount *
                                           std::min(minDistance, lineCount + 1 - minDistance) /
                                           lineCount);
    }
    for (std::size_t level = 0; const CacheLevel cache : caches.levels)
        traffic.misses[level++] =
            traffic.coldMisses +
            reuseCount * std::max(0.0, 1 - static_cast<double>(cache.capacityBytes) / arrayBytes);
    return traffic;
}

} // namespace lw
