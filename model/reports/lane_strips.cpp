#include "model/reports/lane_strips.h"

#include "model/analysis/evaluator.h"
#include "model/kernel/schedule_export.h"

#include <algorithm>
#include <set>

namespace lw {
namespace {

/// Drawing more masked lanes would leave too little space for the iterations.
constexpr long maxExtraMaskedLanes = 15;

using InductionValues = std::vector<long>;

/// Finds the strips of one scheduled statement whose loop at `depth` is vectorized.
class StripFinder {
public:
    StripFinder(const Variant& variant, const IterationSample& sample, const SampleLayout& layout,
                std::size_t scheduledStatement, std::size_t depth, std::size_t axis)
        : sample_(sample), layout_(layout),
          scheduledStatement_(variant.schedule.scheduledStatements[scheduledStatement]),
          depth_(depth), axis_(axis),
          width_(scheduledStatement_.loopDimensions[depth].annotations.vectorWidth) {
        std::vector<AffineEvaluator> evaluators;
        evaluators.reserve(scheduledStatement_.loopDimensions.size());
        for (const LoopDimension& loopDimension : scheduledStatement_.loopDimensions)
            evaluators.emplace_back(*loopDimension.scheduleFunction, *sample.variant.kernel,
                                    sample.window.parameters);
        for (std::size_t point = 0; point < sample.points.size(); ++point) {
            if (layout.pointLayouts[point].scheduledStatement != scheduledStatement)
                continue;
            InductionValues inductionValues;
            for (const AffineEvaluator& evaluator : evaluators)
                inductionValues.push_back(evaluator(sample.points[point].iteration));
            const long lane = (inductionValues[depth] % width_ + width_) % width_;
            inductionValues[depth] -= lane;
            visibleStrips_[inductionValues][lane] = point;
        }
    }

    void appendStrips(std::vector<LaneStrip>& strips) const {
        if (visibleStrips_.empty())
            return;
        const std::set<InductionValues> activeIterations = collectActiveIterations();
        for (const auto& [stripStart, points] : visibleStrips_) {
            const auto isLaneActive = [&](long lane) {
                InductionValues inductionValues = stripStart;
                inductionValues[depth_] += lane;
                return activeIterations.contains(inductionValues);
            };
            // Masked lanes are drawn up to the first iteration that is out of view.
            long firstLane = points.begin()->first;
            long lastLane = points.rbegin()->first;
            for (long remainingCount = maxExtraMaskedLanes;
                 remainingCount > 0 && firstLane > 0 && !isLaneActive(firstLane - 1);
                 --remainingCount)
                --firstLane;
            for (long remainingCount = maxExtraMaskedLanes;
                 remainingCount > 0 && lastLane + 1 < width_ && !isLaneActive(lastLane + 1);
                 --remainingCount)
                ++lastLane;
            LaneStrip& strip = strips.emplace_back();
            strip.axis = axis_;
            GridPosition position = layout_.pointLayouts[points.begin()->second].position;
            for (long lane = firstLane; lane <= lastLane; ++lane) {
                position[axis_] = static_cast<double>(stripStart[depth_] + lane);
                if (points.contains(lane))
                    strip.points.push_back(points.at(lane));
                else if (!isLaneActive(lane))
                    strip.maskedPositions.push_back(position);
            }
        }
    }

private:
    /// Returns the induction values of all iterations in the visible strips, in view or not.
    std::set<InductionValues> collectActiveIterations() const {
        const std::size_t count = scheduledStatement_.loopDimensions.size();
        isl::set values =
            fixParameters((*scheduledStatement_.instances)
                              .apply(getInductionVariables(scheduledStatement_, count).as_map()),
                          *sample_.variant.kernel, sample_.window.parameters);
        for (std::size_t depth = 0; depth < count; ++depth) {
            const auto [minStrip, maxStrip] = std::ranges::minmax_element(
                visibleStrips_, {}, [&](const auto& strip) { return strip.first[depth]; });
            values = boundDimension(values, depth, minStrip->first[depth],
                                    maxStrip->first[depth] + (depth == depth_ ? width_ - 1 : 0));
        }
        std::set<InductionValues> activeIterations;
        forEachPoint(values, [&](const InductionValues& inductionValues) {
            activeIterations.insert(inductionValues);
        });
        return activeIterations;
    }

    const IterationSample& sample_;
    const SampleLayout& layout_;
    const ScheduledStatement& scheduledStatement_;
    std::size_t depth_;
    std::size_t axis_;
    long width_;
    /// The point in each lane, by the induction values of the strip's first lane.
    std::map<InductionValues, std::map<long, std::size_t>> visibleStrips_;
};

} // namespace

std::vector<LaneStrip> computeLaneStrips(const Variant& variant, const IterationSample& sample,
                                         const SampleLayout& layout) {
    std::vector<LaneStrip> strips;
    for (const auto& [index, depths] : layout.axisDepths)
        for (std::size_t axis = 0; axis < depths.size(); ++axis)
            if (const std::optional<std::size_t> depth = depths[axis];
                depth && variant.schedule.scheduledStatements[index]
                                 .loopDimensions[*depth]
                                 .annotations.vectorWidth > 0)
                StripFinder(variant, sample, layout, index, *depth, axis).appendStrips(strips);
    return strips;
}

} // namespace lw
