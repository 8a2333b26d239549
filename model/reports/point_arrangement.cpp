#include "model/reports/point_arrangement.h"

#include "model/polyhedral/isl_tools.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <cmath>
#include <limits>
#include <ranges>

namespace lw {
namespace {

using AxisSet = std::bitset<3>;

struct PositionRange {
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();

    void include(double position) {
        min = std::min(min, position);
        max = std::max(max, position);
    }
};

class PointArranger {
public:
    PointArranger(SampleLayout& layout, const Variant& variant, const IterationSample& sample)
        : layout_(layout), variant_(variant), sample_(sample),
          inductionValues_(layout.pointLayouts | std::views::transform(&PointLayout::position) |
                           std::ranges::to<std::vector>()) {
        for (const PointLayout& point : layout.pointLayouts)
            for (std::size_t axis = 0; axis < 3; ++axis)
                axesByStatement_[point.scheduledStatement][axis] =
                    axis < sample.window.axes.size() && !point.isInMargin[axis];
    }

    void arrange() {
        findNests();
        for (std::size_t axis = 0; axis < sample_.window.axes.size(); ++axis) {
            closeGaps(axis);
            fillMargins(axis);
        }
        for (std::size_t axis = 0; axis < 3; ++axis) {
            separateBands(axis);
            if (axis < sample_.window.axes.size())
                addTicks(axis);
        }
        separateOverlappingStatements();
        summarizeNests();
    }

private:
    /// Statements that share their loops along the axes.
    struct Nest {
        std::vector<std::size_t> scheduledStatements;
        /// Nests with the same band along an axis share their ticks on it.
        std::array<int, 3> bands{};
    };

    /// Returns the axes along which both scheduled statements run, but in different loops.
    AxisSet findUnsharedAxes(std::size_t lhs, std::size_t rhs) const {
        const ScheduledStatement& scheduledStatement = variant_.schedule.scheduledStatements[rhs];
        const std::vector<std::string>& iterators =
            variant_.kernel->statements[scheduledStatement.statement].iterators;
        AxisSet axes = axesByStatement_.at(lhs) & axesByStatement_.at(rhs);
        for (const LoopDimension& loop :
             scheduledStatement.loopDimensions |
                 std::views::take(getCommonDepth(variant_.schedule, lhs, rhs)))
            for (std::size_t axis = 0; axis < sample_.window.axes.size(); ++axis) {
                const auto iterator = std::ranges::find(
                    iterators, sample_.window.getIteratorName(scheduledStatement.statement,
                                                              sample_.window.axes[axis]));
                if (iterator != iterators.end() &&
                    involvesCoordinate(*loop.scheduleFunction, iterator - iterators.begin()))
                    axes.reset(axis);
            }
        return axes;
    }

    /// Returns the axes along which no statement of `nest` runs.
    AxisSet findFlatAxes(const Nest& nest) const {
        AxisSet axes(sample_.window.axes.size() == 3 ? 0b111 : 0b011);
        for (const std::size_t scheduledStatement : nest.scheduledStatements)
            axes &= ~axesByStatement_.at(scheduledStatement);
        return axes;
    }

    void findNests() {
        std::vector<AxisSet> unsharedAxes; // Between each nest and the next.
        nests_.emplace_back();
        for (const std::size_t scheduledStatement : axesByStatement_ | std::views::keys) {
            std::vector<std::size_t>& members = nests_.back().scheduledStatements;
            std::size_t conflictEnd = members.size();
            while (conflictEnd > 0 &&
                   findUnsharedAxes(members[conflictEnd - 1], scheduledStatement).none())
                --conflictEnd;
            members.push_back(scheduledStatement);
            if (conflictEnd == 0)
                continue;
            unsharedAxes.push_back(findUnsharedAxes(members[conflictEnd - 1], scheduledStatement));
            // The statements in between stay with the side with which they share more loops.
            const std::size_t splitIndex = std::ranges::min(
                std::views::iota(conflictEnd, members.size()), {}, [&](std::size_t index) {
                    return getCommonDepth(variant_.schedule, members[index - 1], members[index]);
                });
            Nest nest{{members.begin() + static_cast<long>(splitIndex), members.end()}};
            members.resize(splitIndex);
            nests_.push_back(std::move(nest));
        }
        for (std::size_t index = 1; index < nests_.size(); ++index) {
            const AxisSet flatAxes = findFlatAxes(nests_[index - 1]) | findFlatAxes(nests_[index]);
            nests_[index].bands = advanceBands(nests_[index - 1].bands,
                                               flatAxes.any() ? flatAxes : unsharedAxes[index - 1]);
        }
        layout_.nestCount = static_cast<int>(nests_.size());
        for (PointLayout& point : layout_.pointLayouts)
            while (!std::ranges::contains(getNest(point).scheduledStatements,
                                          point.scheduledStatement))
                ++point.nestIndex;
    }

    /// Moves to the next band along one of `axes`: downwards if possible, else to the right.
    std::array<int, 3> advanceBands(std::array<int, 3> bands, AxisSet axes) const {
        bool hasAdvanced = false;
        for (const std::size_t axis :
             {layout_.isTransposed ? 0UZ : 1UZ, layout_.isTransposed ? 1UZ : 0UZ, 2UZ}) {
            bands[axis] = hasAdvanced ? 0 : bands[axis] + (axes[axis] ? 1 : 0);
            hasAdvanced |= axes[axis];
        }
        return bands;
    }

    const Nest& getNest(const PointLayout& point) const { return nests_[point.nestIndex]; }

    /// Shortens the few long stretches without points. Many of them are a stride, and are kept.
    void closeGaps(std::size_t axis) {
        constexpr double maxGapLength = 4;
        constexpr double closedGapLength = 2;
        constexpr std::size_t maxGapCount = 2;
        std::set<double> values;
        for (const PointLayout& point : layout_.pointLayouts)
            if (!point.isInMargin[axis])
                values.insert(point.position[axis]);
        std::map<double, double> excessByGapEnd;
        for (const auto [previous, next] : values | std::views::pairwise)
            if (next - previous > maxGapLength)
                excessByGapEnd[next] = next - previous - closedGapLength;
        if (excessByGapEnd.size() > maxGapCount)
            return;
        for (std::size_t index = 0; index < inductionValues_.size(); ++index)
            for (const auto& [gapEnd, excess] : excessByGapEnd)
                if (inductionValues_[index][axis] >= gapEnd)
                    layout_.pointLayouts[index].position[axis] -= excess;
    }

    /// Gives each statement that does not run along `axis` a column before or after its band.
    void fillMargins(std::size_t axis) {
        constexpr double gap = 1.25;
        constexpr double maxMarginWidth = 4;
        std::map<int, PositionRange> rangeByBand;
        for (const PointLayout& point : layout_.pointLayouts)
            if (!point.isInMargin[axis])
                rangeByBand[getNest(point).bands[axis]].include(point.position[axis]);
        std::map<std::size_t, double> positionByStatement;
        for (const Nest& nest : nests_) {
            const auto isInside = [&](std::size_t scheduledStatement) {
                return axesByStatement_.at(scheduledStatement).test(axis);
            };
            const std::vector<std::size_t>& members = nest.scheduledStatements;
            const PositionRange range =
                rangeByBand.try_emplace(nest.bands[axis], PositionRange{0, 0}).first->second;
            const auto marginCount =
                static_cast<double>(std::ssize(members) - std::ranges::count_if(members, isInside));
            const double spacing = std::min(1.0, maxMarginWidth / std::max(1.0, marginCount));
            long column = members.begin() - std::ranges::find_if(members, isInside);
            for (const std::size_t member : members)
                if (!isInside(member)) {
                    positionByStatement[member] =
                        column < 0 ? range.min - gap + static_cast<double>(column + 1) * spacing
                                   : range.max + gap + static_cast<double>(column) * spacing;
                    ++column;
                }
        }
        for (PointLayout& point : layout_.pointLayouts)
            if (point.isInMargin[axis])
                point.position[axis] = positionByStatement.at(point.scheduledStatement);
    }

    /// Calls `visitor` with the band and the coordinate along `axis` of each point and masked lane.
    template <class Visitor>
    void forEachCoordinate(std::size_t axis, const Visitor& visitor) {
        for (PointLayout& point : layout_.pointLayouts)
            visitor(getNest(point).bands[axis], point.position[axis]);
        for (LaneStrip& strip : layout_.strips)
            for (GridPosition& lane : strip.maskedPositions)
                visitor(getNest(layout_.pointLayouts[strip.points.front()]).bands[axis],
                        lane[axis]);
    }

    /// Offsets are integers, so that all bands lie on one grid.
    void separateBands(std::size_t axis) {
        constexpr double minBandGap = 1.5;
        for (LaneStrip& strip : layout_.strips)
            for (GridPosition& lane : strip.maskedPositions)
                lane[axis] += layout_.pointLayouts[strip.points.front()].position[axis] -
                              inductionValues_[strip.points.front()][axis];
        std::map<int, PositionRange> rangeByBand;
        forEachCoordinate(
            axis, [&](int band, double coordinate) { rangeByBand[band].include(coordinate); });
        std::map<int, double> offsetByBand;
        PositionRange totalRange;
        for (const auto& [band, range] : rangeByBand) {
            const double offset =
                offsetByBand.empty() ? 0 : std::ceil(totalRange.max + minBandGap - range.min);
            offsetByBand[band] = offset;
            totalRange.include(range.min + offset);
            totalRange.include(range.max + offset);
        }
        forEachCoordinate(axis,
                          [&](int band, double& coordinate) { coordinate += offsetByBand[band]; });
        layout_.minPosition[axis] = totalRange.min;
        layout_.maxPosition[axis] = totalRange.max;
    }

    void addTicks(std::size_t axis) {
        std::map<double, std::pair<int, double>> bandAndValueByPosition;
        for (const auto [point, values] : std::views::zip(layout_.pointLayouts, inductionValues_))
            if (!point.isInMargin[axis])
                bandAndValueByPosition[point.position[axis]] = {getNest(point).bands[axis],
                                                                values[axis]};
        int previousBand = -1;
        double previousOffset = 0;
        for (const auto& [position, bandAndValue] : bandAndValueByPosition) {
            const auto [band, value] = bandAndValue;
            layout_.ticks[axis].push_back(
                {position, std::lround(value),
                 band == previousBand && position - value != previousOffset});
            previousBand = band;
            previousOffset = position - value;
        }
    }

    void separateOverlappingStatements() {
        std::map<std::size_t, double> offsetByStatement;
        std::map<GridPosition, std::size_t> statementByPosition;
        for (const auto [point, instance] : std::views::zip(layout_.pointLayouts, sample_.points))
            if (const std::size_t firstStatement =
                    statementByPosition.try_emplace(point.position, instance.statement)
                        .first->second;
                firstStatement != instance.statement)
                offsetByStatement[firstStatement] = offsetByStatement[instance.statement] = 0;
        for (double rank = 0; double& offset : offsetByStatement | std::views::values)
            offset = rank++ / static_cast<double>(offsetByStatement.size() - 1) - 0.5;
        layout_.overlapCount = offsetByStatement.size();
        for (const auto [point, instance] : std::views::zip(layout_.pointLayouts, sample_.points))
            if (offsetByStatement.contains(instance.statement))
                point.overlapOffset = offsetByStatement.at(instance.statement);
    }

    void summarizeNests() {
        if (axesByStatement_.size() < 2)
            return;
        const std::size_t first = axesByStatement_.begin()->first;
        const auto sharedLoops =
            variant_.schedule.scheduledStatements[first].loopDimensions |
            std::views::take(
                getCommonDepth(variant_.schedule, first, axesByStatement_.rbegin()->first)) |
            std::views::transform(&LoopDimension::name) | std::ranges::to<std::vector>();
        layout_.nestSummary =
            fmt::format("{} nest{}{}{}", nests_.size(), nests_.size() == 1 ? "" : "s",
                        sharedLoops.empty() ? "" : " in ", joinStrings(sharedLoops, ", "));
    }

    SampleLayout& layout_;
    const Variant& variant_;
    const IterationSample& sample_;
    std::vector<GridPosition> inductionValues_; ///< For each point.
    /// For each scheduled statement in view: the axes along which it runs.
    std::map<std::size_t, AxisSet> axesByStatement_;
    std::vector<Nest> nests_;
};

} // namespace

void arrangePoints(SampleLayout& layout, const Variant& variant, const IterationSample& sample) {
    if (!layout.pointLayouts.empty())
        PointArranger(layout, variant, sample).arrange();
}

} // namespace lw
