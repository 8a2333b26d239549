#include "model/reports/point_layout.h"

#include "model/analysis/evaluator.h"
#include "model/kernel/lanes.h"
#include "model/kernel/schedule_export.h"
#include "model/polyhedral/index_text.h"
#include "model/reports/lane_strips.h"
#include "model/reports/point_arrangement.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace lw {
namespace {

std::vector<long> evaluateAll(const std::vector<AffineEvaluator>& functions,
                              const std::vector<long>& point) {
    std::vector<long> values;
    values.reserve(functions.size());
    for (const AffineEvaluator& function : functions)
        values.push_back(function(point));
    return values;
}

class PointLayoutBuilder {
public:
    PointLayoutBuilder(const Variant& variant, const IterationSample& sample, int threadCount)
        : variant_(variant), kernel_(*variant.kernel), sample_(sample), threadCount_(threadCount),
          expandedSchedule_(expandLanes(variant.schedule)),
          times_(computeTimeVectors(expandedSchedule_)), pointTimes_(sample.points.size()) {
        layout_.pointLayouts.resize(sample.points.size());
    }

    SampleLayout build(const std::vector<isl::set>& visibleIterations) {
        const std::vector<ScheduledStatement>& scheduledStatements =
            variant_.schedule.scheduledStatements;
        for (std::size_t index = 0; index < scheduledStatements.size(); ++index)
            if (const isl::set& statementIterations =
                    visibleIterations[scheduledStatements[index].statement];
                !statementIterations.is_empty())
                layOutStatement(index, statementIterations.intersect(
                                           fixParameters(*scheduledStatements[index].instances,
                                                         kernel_, sample_.window.parameters)));
        std::vector<std::size_t> order(pointTimes_.size());
        std::ranges::iota(order, 0);
        std::ranges::sort(order, {},
                          [&](std::size_t point) -> const auto& { return pointTimes_[point]; });
        for (std::size_t rank = 0; rank < order.size(); ++rank)
            layout_.pointLayouts[order[rank]].rank = rank;
        describeAxes();
        layout_.strips = computeLaneStrips(variant_, sample_, layout_);
        arrangePoints(layout_, variant_, sample_);
        return std::move(layout_);
    }

private:
    /// A loop, and values of induction variables.
    using LoopExecutionKey = std::pair<long, std::vector<long>>;
    using GroupIndices = std::map<LoopExecutionKey, int>;

    /// The loops whose induction variables are equal for all points of a tile or a register block.
    struct GroupKey {
        long loopBegin = 0; ///< Of the innermost of these loops.
        std::vector<AffineEvaluator> evaluators;

        /// Numbers the groups in order of appearance. Returns -1 if there are no loops.
        int findIndex(GroupIndices& indices, const std::vector<long>& iteration) const {
            return evaluators.empty()
                       ? -1
                       : indices
                             .try_emplace({loopBegin, evaluateAll(evaluators, iteration)},
                                          indices.size())
                             .first->second;
        }
    };

    void addLoopToKey(GroupKey& key, const Schedule& schedule, std::size_t index,
                      std::size_t depth) const {
        key.evaluators.push_back(makeEvaluator(
            *schedule.scheduledStatements[index].loopDimensions[depth].scheduleFunction));
        key.loopBegin = static_cast<long>(getEnclosingLoop(schedule, index, depth).begin);
    }

    /// Returns the keys of the innermost tiles and, if there are several levels, of the outermost.
    std::pair<GroupKey, GroupKey> makeTileKeys(std::size_t index) const {
        const ScheduledStatement& scheduledStatement = variant_.schedule.scheduledStatements[index];
        const std::size_t iteratorCount =
            kernel_.statements[scheduledStatement.statement].iterators.size();
        GroupKey tileKey;
        GroupKey outerTileKey;
        std::set<std::vector<bool>> tiledIterators;
        for (std::size_t depth = 0; depth < scheduledStatement.loopDimensions.size(); ++depth) {
            const LoopDimension& loop = scheduledStatement.loopDimensions[depth];
            const isl::aff function = *loop.scheduleFunction;
            // In "i mod 32", an iterator also occurs outside the floor.
            if (!involvesFloor(function) || isAxis(scheduledStatement, loop.name) ||
                !std::ranges::empty(getAffTerms(function, isl_dim_in, getDenominator(function))))
                continue;
            std::vector<bool> iterators(iteratorCount);
            for (std::size_t iterator = 0; iterator < iteratorCount; ++iterator)
                iterators[iterator] = involvesCoordinate(function, iterator);
            if (!tiledIterators.insert(iterators).second && outerTileKey.evaluators.empty() &&
                hasSeveralTileLevels(scheduledStatement))
                outerTileKey = tileKey;
            addLoopToKey(tileKey, variant_.schedule, index, depth);
        }
        return {tileKey, outerTileKey};
    }

    /// Diamond tiles also have two tile loops over the same iterators, but of one size.
    bool hasSeveralTileLevels(const ScheduledStatement& scheduledStatement) const {
        std::map<std::string, long> tileSizes;
        return std::ranges::any_of(
            listGroupSizes(kernel_, scheduledStatement), [&](const GroupSize& group) {
                return group.kind == GroupKind::Tile &&
                       tileSizes.try_emplace(group.iterator, group.size).first->second !=
                           group.size;
            });
    }

    static long getDenominator(const isl::aff& function) {
        return toLong(isl::manage(isl_aff_get_denominator_val(function.get())));
    }

    /// A register block is one iteration of the loop around the unrolled copies.
    GroupKey makeRegisterBlockKey(std::size_t index) const {
        const ScheduledStatement& scheduledStatement = expandedSchedule_.scheduledStatements[index];
        const std::vector<LoopDimension>& loops = scheduledStatement.loopDimensions;
        GroupKey key;
        std::size_t endDepth = loops.size();
        while (endDepth > 0 && !(loops[endDepth - 1].isUnrolled &&
                                 isAxis(scheduledStatement, loops[endDepth - 1].name)))
            --endDepth;
        for (std::size_t depth = 0; depth < endDepth; ++depth)
            if (loops[depth].laneCount == 0)
                addLoopToKey(key, expandedSchedule_, index, depth);
        return key;
    }

    /// Returns the depth of the loop along `axis`, if there is one that a diagram can show.
    std::optional<std::size_t> findAxisDepth(const ScheduledStatement& scheduledStatement,
                                             const std::string& axis) const {
        const auto it =
            std::ranges::find(scheduledStatement.loopDimensions,
                              sample_.window.getIteratorName(scheduledStatement.statement, axis),
                              &LoopDimension::name);
        // A schedule function such as i mod 32 would map many iterations to one position.
        if (it == scheduledStatement.loopDimensions.end() || involvesFloor(*it->scheduleFunction))
            return std::nullopt;
        return it - scheduledStatement.loopDimensions.begin();
    }

    AffineEvaluator makeEvaluator(const isl::aff& function) const {
        return {function, kernel_, sample_.window.parameters};
    }

    std::optional<isl::aff> getAxisFunction(const ScheduledStatement& scheduledStatement,
                                            const std::string& axis) const {
        if (const auto depth = findAxisDepth(scheduledStatement, axis))
            return *scheduledStatement.loopDimensions[*depth].scheduleFunction;
        const std::vector<std::string>& names =
            kernel_.statements[scheduledStatement.statement].iterators;
        const auto it = std::ranges::find(
            names, sample_.window.getIteratorName(scheduledStatement.statement, axis));
        return it == names.end()
                   ? std::nullopt
                   : std::optional(makeCoordinateAff((*scheduledStatement.instances).space(),
                                                     it - names.begin()));
    }

    void layOutStatement(std::size_t index, const isl::set& iterations) {
        const ScheduledStatement& scheduledStatement = variant_.schedule.scheduledStatements[index];
        std::vector<std::optional<AffineEvaluator>> positions;
        auto& axisDepths = layout_.axisDepths[index];
        for (const std::string& axis : sample_.window.axes) {
            axisDepths[positions.size()] = findAxisDepth(scheduledStatement, axis);
            const std::optional<isl::aff> position = getAxisFunction(scheduledStatement, axis);
            positions.push_back(position ? std::optional(makeEvaluator(*position)) : std::nullopt);
        }
        std::vector<AffineEvaluator> timeEvaluators;
        timeEvaluators.reserve(static_cast<int>(times_[index].size()));
        for (int timeDimension = 0; std::cmp_less(timeDimension, times_[index].size());
             ++timeDimension)
            timeEvaluators.push_back(makeEvaluator(times_[index].at(timeDimension)));
        const auto [tileKey, outerTileKey] = makeTileKeys(index);
        const GroupKey registerBlockKey = makeRegisterBlockKey(index);
        const std::vector<AffineEvaluator> parallelEvaluators = makeParallelLoopEvaluators(index);

        forEachPoint(iterations, [&](const std::vector<long>& iteration) {
            const std::size_t point =
                std::ranges::lower_bound(
                    sample_.points, StatementInstance{scheduledStatement.statement, iteration}) -
                sample_.points.begin();
            PointLayout& pointLayout = layout_.pointLayouts[point];
            pointLayout.scheduledStatement = index;
            for (std::size_t axis = 0; const std::optional<AffineEvaluator>& position : positions) {
                pointLayout.isInMargin[axis] = !position;
                pointLayout.position[axis++] =
                    position ? static_cast<double>((*position)(iteration)) : 0;
            }
            pointTimes_[point] = evaluateAll(timeEvaluators, iteration);
            pointLayout.isOutsideWindow =
                std::ranges::contains(sample_.window.pinnedInstances, sample_.points[point]) &&
                !sample_.window.contains(kernel_, sample_.points[point]);
            if (!pointLayout.isOutsideWindow) {
                pointLayout.tileIndex = tileKey.findIndex(tileIndices_, iteration);
                pointLayout.outerTileIndex = outerTileKey.findIndex(outerTileIndices_, iteration);
                pointLayout.registerBlockIndex =
                    registerBlockKey.findIndex(registerBlockIndices_, iteration);
            }
            if (!parallelEvaluators.empty())
                pointLayout.threadIndex =
                    computeThreadIndex(index, evaluateAll(parallelEvaluators, iteration));
        });
    }

    bool isAxis(const ScheduledStatement& scheduledStatement, const std::string& name) const {
        return std::ranges::contains(sample_.window.axes, sample_.window.getDimensionName(
                                                              scheduledStatement.statement, name));
    }

    std::vector<AffineEvaluator> makeParallelLoopEvaluators(std::size_t scheduledStatement) const {
        std::vector<AffineEvaluator> evaluators;
        for (const LoopDimension& loopDimension :
             expandedSchedule_.scheduledStatements[scheduledStatement].loopDimensions) {
            evaluators.push_back(makeEvaluator(*loopDimension.scheduleFunction));
            if (loopDimension.annotations.isParallel)
                return evaluators;
        }
        return {};
    }

    /// Models how OpenMP's static schedules distribute one execution of the parallel loop.
    int computeThreadIndex(std::size_t scheduledStatement, std::vector<long> inductionValues) {
        const ScheduleNode loop =
            getEnclosingLoop(expandedSchedule_, scheduledStatement, inductionValues.size() - 1);
        const long inductionValue = inductionValues.back();
        inductionValues.pop_back();
        const auto [execution, isNew] =
            loopExecutions_.try_emplace({static_cast<long>(loop.begin), inductionValues});
        if (isNew) {
            const isl::set values =
                fixParameters(computeInductionVariableValues(expandedSchedule_, loop), kernel_,
                              sample_.window.parameters);
            execution->second = {
                computeBounds(values.intersect(makePointSet(values.space(), inductionValues)))
                    .back(),
                isInnermost(expandedSchedule_, loop) ||
                    hasUniformWorkload(expandedSchedule_, loop)};
        }
        const auto [range, isBlockScheduled] = execution->second;
        const long offset = inductionValue - range.first;
        return static_cast<int>(isBlockScheduled
                                    ? offset * threadCount_ / (range.last - range.first + 1)
                                    : offset % threadCount_);
    }

    void describeAxes() {
        const std::vector<std::string>& axes = sample_.window.axes;
        const Statement& focusStatement = kernel_.statements[sample_.window.focusStatement];
        const auto findFocusStatement = [&](const Schedule& schedule) -> const ScheduledStatement& {
            return *std::ranges::find(schedule.scheduledStatements, sample_.window.focusStatement,
                                      &ScheduledStatement::statement);
        };
        const ScheduledStatement& scheduledStatement = findFocusStatement(variant_.schedule);
        const IndexPrinter printer((*focusStatement.domain).space().universe_set(),
                                   focusStatement.iterators);
        for (const std::string& axis : axes) {
            const std::optional<isl::aff> position = getAxisFunction(scheduledStatement, axis);
            layout_.axisTitles.push_back(position ? printer.formatValue(*position) : axis);
        }
        const auto isFirstInner = [&](const ScheduledStatement& candidate) {
            const auto findDimension = [&](const std::string& name) {
                return std::ranges::find(candidate.loopDimensions, name, &LoopDimension::name);
            };
            return findDimension(axes[0]) > findDimension(axes[1]);
        };
        layout_.isTransposed =
            axes.size() >= 2 && isFirstInner(scheduledStatement) !=
                                    isFirstInner(findFocusStatement(kernel_.originalSchedule));
    }

    const Variant& variant_;
    const Kernel& kernel_;
    const IterationSample& sample_;
    int threadCount_;
    Schedule expandedSchedule_;
    std::vector<isl::multi_aff> times_;
    std::vector<std::vector<long>> pointTimes_;
    GroupIndices tileIndices_;
    GroupIndices outerTileIndices_;
    GroupIndices registerBlockIndices_;
    std::map<LoopExecutionKey, std::pair<Interval, bool>> loopExecutions_;
    SampleLayout layout_;
};

} // namespace

SampleLayout layOutPoints(const Variant& variant, const IterationSample& sample,
                          const std::vector<isl::set>& visibleIterations, int threadCount) {
    return PointLayoutBuilder(variant, sample, threadCount).build(visibleIterations);
}

} // namespace lw
