#include "model/reports/sample_scaling.h"

#include "model/polyhedral/linear_form.h"
#include "model/support/integer_math.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <ranges>

namespace lw {
namespace {

/// Takes an iterator's index and a tile size, and returns the size to use instead.
using TileSizeMapper = std::function<long(std::size_t, long)>;

/// Replaces the divisor of each term floor(x / size) of `function`.
isl::aff mapTileSizes(const isl::aff& function, const TileSizeMapper& mapSize) {
    isl::aff result = function;
    const auto termCount = static_cast<int>(checkIslSize(isl_aff_dim(function.get(), isl_dim_div)));
    for (int term = 0; term < termCount; ++term) {
        isl::val coefficient = getAffCoefficient(function, isl_dim_div, term);
        if (coefficient.is_zero())
            continue;
        isl::aff argument = isl::manage(isl_aff_get_div(function.get(), term));
        const isl::aff originalTerm = argument.floor().scale(coefficient);
        std::size_t iteratorCount = checkIslSize(isl_aff_dim(argument.get(), isl_dim_in));
        while (iteratorCount > 0 && !involvesCoordinate(argument, iteratorCount - 1))
            --iteratorCount;
        // `argument` keeps all floor terms of `function`, most with the coefficient zero.
        const long size = toLong(isl::manage(isl_aff_get_denominator_val(argument.get())));
        if (!getAffTerms(argument, isl_dim_div, size).empty()) {
            argument = mapTileSizes(argument, mapSize);
        } else if (iteratorCount > 0) {
            const long newSize = mapSize(iteratorCount - 1, size);
            if (newSize == size)
                continue;
            argument = argument.scale(size).scale_down(newSize);
            // The size is a coefficient too in "i mod 32" and "32 * floor(i / 32)".
            if (coefficient.is_divisible_by(size))
                coefficient = coefficient.div(size).mul(newSize);
        }
        result = result.sub(originalTerm).add(argument.floor().scale(coefficient));
    }
    return result;
}

long countIntervalValues(Interval interval) {
    return interval.last - interval.first + 1;
}

/// Returns the distinct sizes along `axis` in ascending order, if the window is too small for them.
/// A group that spans the whole of a constant range is the only one, and so is left out.
std::vector<long> listOversizedLevels(const std::vector<GroupSize>& sizes, const Kernel& kernel,
                                      const SampleDimension& axis) {
    const long visibleLength = countIntervalValues(axis.visibleRange);
    std::set<long> levels;
    bool isOversized = false;
    for (const GroupSize& group : sizes)
        if (group.iterator == axis.name && group.drawnSize > 0 &&
            (!kernel.parameters.empty() || group.size < countIntervalValues(axis.range))) {
            levels.insert(group.size);
            // A tile is recognized by its boundary, and the other groups by their extent.
            isOversized |= group.size + (group.kind == GroupKind::Tile ? 1 : 0) > visibleLength;
        }
    return isOversized ? std::vector(levels.begin(), levels.end()) : std::vector<long>();
}

/// Raises the size parameters that `request` leaves open to `minValue`, where the context allows.
void raiseParameters(SampleRequest& request, const Kernel& kernel, const SampleWindow& window,
                     long minValue) {
    constexpr long minSizeValue = 4; // Smaller defaults are offsets or flags.
    for (const auto [name, value] : std::views::zip(kernel.parameters, window.parameters))
        if (value >= minSizeValue && value < minValue &&
            request.parameters.try_emplace(name, minValue).second)
            try {
                chooseParameters(kernel, request.parameters, SizePurpose::Display);
            } catch (const InputError&) {
                request.parameters.erase(name);
            }
}

} // namespace

std::vector<GroupSize> listGroupSizes(const Kernel& kernel,
                                      const ScheduledStatement& scheduledStatement) {
    const std::vector<std::string>& iterators =
        kernel.statements[scheduledStatement.statement].iterators;
    std::vector<GroupSize> sizes;
    for (const LoopDimension& loop : scheduledStatement.loopDimensions) {
        mapTileSizes(*loop.scheduleFunction, [&](std::size_t iterator, long size) {
            sizes.push_back({GroupKind::Tile, iterators[iterator], size});
            return size;
        });
        const LoopAnnotations& annotations = loop.annotations;
        if (annotations.unrollFactor > 1)
            sizes.push_back({GroupKind::RegisterBlock, loop.name,
                             annotations.unrollFactor * std::max(1L, annotations.vectorWidth)});
        if (annotations.vectorWidth > 0)
            sizes.push_back({GroupKind::Vector, loop.name, annotations.vectorWidth});
    }
    return sizes;
}

std::vector<GroupSize> collectGroupSizes(const Variant& variant, const SampleWindow& window) {
    std::set<GroupSize> sizes;
    for (const ScheduledStatement& scheduledStatement : variant.schedule.scheduledStatements)
        if (window.isDrawn(*variant.kernel, scheduledStatement.statement))
            for (GroupSize& group : listGroupSizes(*variant.kernel, scheduledStatement)) {
                group.iterator =
                    window.getDimensionName(scheduledStatement.statement, group.iterator);
                group.drawnSize =
                    std::ranges::contains(window.axes, group.iterator) ? group.size : 0;
                sizes.insert(group);
            }
    return {sizes.begin(), sizes.end()};
}

std::vector<GroupSize> fitGroupSizes(std::vector<GroupSize> sizes, const Kernel& kernel,
                                     const SampleWindow& window) {
    for (const SampleDimension& axis : window.dimensions) {
        const std::vector<long> levels = listOversizedLevels(sizes, kernel, axis);
        if (levels.empty())
            continue;
        // Each level is twice the next smaller one, and the window holds two of the largest.
        const long visibleLength = countIntervalValues(axis.visibleRange);
        long drawnSize = std::max(2L, visibleLength >> std::min<std::size_t>(levels.size(), 8));
        if (drawnSize > 3 || std::ranges::contains(sizes, GroupKind::Vector, &GroupSize::kind))
            drawnSize = static_cast<long>(std::bit_floor(static_cast<unsigned long>(drawnSize)));
        for (const long level : levels) {
            drawnSize = std::min(drawnSize, level);
            for (GroupSize& group : sizes)
                if (group.iterator == axis.name && group.size == level)
                    group.drawnSize = drawnSize;
            drawnSize *= 2 * drawnSize < visibleLength ? 2 : 1;
        }
    }
    return sizes;
}

bool isAnyGroupScaled(const std::vector<GroupSize>& sizes) {
    return std::ranges::any_of(sizes, [](const GroupSize& group) {
        return group.drawnSize > 0 && group.drawnSize != group.size;
    });
}

SampleRequest enlargeForScaledGroups(SampleRequest request, const std::vector<GroupSize>& sizes,
                                     const Kernel& kernel, const SampleWindow& window) {
    // By the number of levels along one axis.
    constexpr std::array<long, 5> extents2D{0, 6, 16, 16, 24};
    constexpr std::array<long, 5> extents3D{0, 6, 8, 10, 10};
    long minExtent = 0;
    bool isRangeTooShort = false;
    for (const SampleDimension& axis : window.dimensions) {
        const long extent = (window.axes.size() == 3 ? extents3D : extents2D)[std::min(
            listOversizedLevels(sizes, kernel, axis).size(), extents2D.size() - 1)];
        minExtent = std::max(minExtent, extent);
        isRangeTooShort |= countIntervalValues(axis.range) < extent;
    }
    request.extent = request.extent.value_or(std::max(request.getExtent(), minExtent));
    if (isRangeTooShort)
        raiseParameters(request, kernel, window, minExtent);
    return request;
}

SampleRequest moveToGroupBoundary(SampleRequest request, const std::vector<GroupSize>& sizes,
                                  const Kernel& kernel, const SampleWindow& window) {
    long lastValue = 0;
    for (const SampleDimension& axis : window.dimensions)
        if (const std::vector<long> levels = listOversizedLevels(sizes, kernel, axis);
            !levels.empty()) {
            const long boundary =
                (floorDivide(axis.range.first, levels.back()) + 1) * levels.back();
            request.startValues.try_emplace(axis.name, boundary - window.extent / 2);
            lastValue = std::max(lastValue, boundary + window.extent);
        }
    raiseParameters(request, kernel, window, lastValue);
    return request;
}

Schedule scaleSchedule(const Variant& variant, const SampleWindow& window,
                       const std::vector<GroupSize>& sizes) {
    Schedule schedule = variant.schedule;
    for (std::size_t index = 0; index < schedule.scheduledStatements.size(); ++index) {
        const ScheduledStatement& original = variant.schedule.scheduledStatements[index];
        if (!window.isDrawn(*variant.kernel, original.statement))
            continue;
        const auto getDrawnSize = [&](const std::string& iterator, long size) {
            const std::string name = window.getDimensionName(original.statement, iterator);
            const auto it = std::ranges::find_if(sizes, [&](const GroupSize& group) {
                return group.iterator == name && group.size == size && group.drawnSize > 0;
            });
            return it == sizes.end() ? size : it->drawnSize;
        };
        for (std::size_t depth = 0; depth < original.loopDimensions.size(); ++depth) {
            const LoopDimension& loop = original.loopDimensions[depth];
            schedule.scheduledStatements[index].loopDimensions[depth].scheduleFunction =
                mapTileSizes(*loop.scheduleFunction, [&](std::size_t iterator, long size) {
                    return getDrawnSize(
                        variant.kernel->statements[original.statement].iterators[iterator], size);
                });
            LoopAnnotations annotations = loop.annotations;
            const long blockSize = annotations.unrollFactor * std::max(1L, annotations.vectorWidth);
            annotations.vectorWidth = getDrawnSize(loop.name, annotations.vectorWidth);
            if (annotations.unrollFactor > 1)
                annotations.unrollFactor = std::max(2L, getDrawnSize(loop.name, blockSize) /
                                                            std::max(1L, annotations.vectorWidth));
            if (annotations != loop.annotations)
                setAnnotations(schedule, getEnclosingLoop(schedule, index, depth), annotations);
        }
    }
    return schedule;
}

std::string describeGroups(const std::vector<GroupSize>& sizes, GroupKind kind) {
    std::vector<GroupSize> plottedGroups;
    std::vector<std::string> plottedTexts;
    std::vector<std::string> hiddenTexts;
    std::vector<long> drawnSizes;
    for (const GroupSize& group : sizes) {
        if (group.kind != kind)
            continue;
        const std::string text = fmt::format("{}={}", group.iterator, group.size);
        if (group.drawnSize == 0) {
            hiddenTexts.push_back(text);
            continue;
        }
        plottedGroups.push_back(group);
        plottedTexts.push_back(text);
        drawnSizes.push_back(group.drawnSize);
    }
    if (plottedTexts.empty() && hiddenTexts.empty())
        return "";
    if (kind == GroupKind::Vector && plottedGroups.size() == 1)
        plottedTexts = {std::to_string(plottedGroups.front().size)};
    std::vector<std::string> remarks;
    if (isAnyGroupScaled(plottedGroups))
        remarks.push_back("drawn as " + joinStrings(drawnSizes, ", "));
    if (!hiddenTexts.empty())
        remarks.push_back(joinStrings(hiddenTexts, ", ") + " not plotted");
    constexpr std::array names{"tile", "register block", "vector"};
    return names[static_cast<std::size_t>(kind)] +
           (plottedTexts.empty() ? "" : " of " + joinStrings(plottedTexts, ", ")) +
           (remarks.empty() ? "" : " (" + joinStrings(remarks, "; ") + ')');
}

} // namespace lw
