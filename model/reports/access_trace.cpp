#include "model/reports/access_trace.h"

#include "model/analysis/point_enumerator.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/lanes.h"
#include "model/kernel/schedule_export.h"
#include "model/reports/sample_window.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace lw {
namespace {

long getIntervalLength(Interval range) {
    return std::max(0L, range.last - range.first + 1);
}

/// Doubles the number of sampled values of each iterator in turn, innermost first, while the trace
/// has at most maxEntryCount entries.
std::map<std::string, long> chooseSampleWidths(const SampleWindow& window, const Kernel& kernel,
                                               long extent) {
    constexpr double maxEntryCount = 40'000;
    std::map<std::string, long> widths;
    for (const SampleDimension& dimension : window.dimensions)
        widths[dimension.name] = 1;
    const auto estimateEntryCount = [&] {
        double total = 0;
        for (std::size_t index = 0; index < kernel.statements.size(); ++index) {
            double instanceCount = window.omittedStatements.contains(index) ? 0 : 1;
            for (const std::string& name : kernel.statements[index].iterators)
                instanceCount *= widths.contains(name) ? static_cast<double>(widths.at(name)) : 1;
            total += instanceCount;
        }
        return total;
    };
    for (long width = 2; width < 2 * extent; width *= 2)
        for (std::size_t index = window.dimensions.size(); index-- > 0;) {
            const SampleDimension& dimension = window.dimensions[index];
            long& currentWidth = widths[dimension.name];
            const long previousWidth = currentWidth;
            currentWidth =
                std::max(1L, std::min({width, extent, getIntervalLength(dimension.range)}));
            if (estimateEntryCount() > maxEntryCount)
                currentWidth = previousWidth;
        }
    return widths;
}

SampleWindow chooseTraceWindow(const Variant& variant, const ParameterValues& parameters,
                               const TraceRequest& request) {
    const Kernel& kernel = *variant.kernel;
    SampleRequest sampleRequest{.focusStatement = request.requiredInstance
                                                      ? request.requiredInstance->statement
                                                      : request.focusStatement,
                                .axisCount = SIZE_MAX,
                                .extent = 2,
                                // The arrays of many statements would be too small to see.
                                .statementLimit = {10, 5}};
    for (std::size_t index = 0; index < parameters.size(); ++index)
        sampleRequest.parameters[kernel.parameters[index]] = parameters[index];
    SampleWindow window = resolveWindow(variant, sampleRequest);
    const std::map<std::string, long> widths = chooseSampleWidths(window, kernel, request.extent);
    const Statement& focusStatement = kernel.statements[window.focusStatement];
    isl::set remainingDomain = fixParameters(*focusStatement.domain, kernel, parameters);
    // The iterators of focusStatement come first.
    for (std::size_t index = 0; SampleDimension& dimension : window.dimensions) {
        const long width = widths.at(dimension.name);
        long firstValue = dimension.range.first;
        if (index < focusStatement.iterators.size() && !remainingDomain.is_empty()) {
            const long targetValue =
                request.requiredInstance
                    ? request.requiredInstance->iteration[index]
                    : toLong(remainingDomain.dim_min_val(static_cast<int>(index)));
            firstValue += std::max(0L, std::min(targetValue, dimension.range.last) - firstValue) /
                          width * width;
            remainingDomain =
                boundDimension(remainingDomain, index, firstValue, firstValue + width - 1);
        }
        dimension.visibleRange = {firstValue,
                                  std::min(dimension.range.last, firstValue + width - 1)};
        ++index;
    }
    return window;
}

std::string formatTraceCaption(const SampleWindow& window) {
    std::vector<std::string> clauses;
    for (const auto& [name, range, sampledRange] : window.dimensions)
        if (sampledRange != range)
            clauses.push_back(
                getIntervalLength(sampledRange) == 1
                    ? fmt::format("{} = {}", name, sampledRange.first)
                    : fmt::format("{} = {}…{}", name, sampledRange.first, sampledRange.last));
    if (!window.omittedStatements.empty())
        clauses.emplace_back("some of the statements");
    return clauses.empty() ? "All iterations" : "A sample: " + joinStrings(clauses, ", ");
}

class TraceBuilder {
public:
    TraceBuilder(const Variant& variant, SampleWindow window, long lineBytes)
        : kernel_(*variant.kernel), window_(std::move(window)), lineBytes_(lineBytes) {
        for (const ArrayShape& shape : computeArrayShapes(kernel_, window_.parameters)) {
            const Array& array = kernel_.arrays[layouts_.size()];
            const bool isDrawn = !array.sizes.empty() && array.storage != Storage::Private;
            layouts_.emplace_back(isDrawn ? shape : ArrayShape(),
                                  static_cast<long>(getByteSize(array.type)), 0);
            isDrawn_.push_back(isDrawn);
        }
    }

    std::vector<TraceEntry> buildEntries(const Variant& variant) {
        const std::vector<isl::multi_aff> times = computeTimeVectors(expandLanes(variant.schedule));
        std::vector<TraceEntry> entries;
        std::vector<Point> timestamps;
        for (std::size_t index = 0; index < times.size(); ++index) {
            const ScheduledStatement& scheduledStatement =
                variant.schedule.scheduledStatements[index];
            const isl::set sampledIterations =
                getVisibleIterations(window_, kernel_, scheduledStatement.statement)
                    .intersect(fixParameters(*scheduledStatement.instances));
            if (sampledIterations.is_empty())
                continue;
            const VectorEvaluator timeFunction = makeEvaluator(times[index]);
            const VectorEvaluator inductionFunction = makeEvaluator(getInductionVariables(
                scheduledStatement, scheduledStatement.loopDimensions.size()));
            const std::vector<AccessGroup> accessGroups = buildAccessGroups(
                variant.kernel->statements[scheduledStatement.statement], sampledIterations);
            enumeratePoints(sampledIterations, [&](const Point& point) {
                timestamps.push_back(evaluateAt(timeFunction, point));
                entries.push_back({StatementInstance{scheduledStatement.statement, point}, index,
                                   evaluateAt(inductionFunction, point)});
                for (const AccessGroup& group : accessGroups)
                    if (!group.activeIterations || group.activeIterations->contains(point))
                        entries.back().accesses.push_back(recordAccess(group, point));
            });
        }
        std::vector<std::size_t> order(entries.size());
        std::ranges::iota(order, 0);
        std::ranges::sort(order, {},
                          [&](std::size_t index) -> const Point& { return timestamps[index]; });
        std::vector<TraceEntry> sortedEntries;
        sortedEntries.reserve(entries.size());
        for (const std::size_t index : order)
            sortedEntries.push_back(std::move(entries[index]));
        return sortedEntries;
    }

    /// Returns a grid for each array that has been accessed so far.
    std::vector<ArrayGrid> buildGrids() const {
        constexpr long maxGridSide = 160;
        std::vector<ArrayGrid> grids;
        for (const auto& [array, box] : boundingBoxes_) {
            const ArrayLayout& layout = layouts_[array];
            const std::size_t innerDimension = layout.getRank() - 1;
            const auto getGridSide = [&](std::size_t dimension) {
                return Interval{box.first[dimension], std::min(box.second[dimension],
                                                               box.first[dimension] + maxGridSide)};
            };
            std::vector<long> extents;
            extents.reserve(layout.getRank());
            for (const Interval range : layout.ranges)
                extents.push_back(getIntervalLength(range));
            grids.push_back({array,
                             innerDimension > 0 ? getGridSide(innerDimension - 1) : Interval{0, 0},
                             getGridSide(innerDimension), layout.elementBytes,
                             innerDimension > 0 ? layout.strides[innerDimension - 1] : 0,
                             layout.getAddress(box.first), joinStrings(extents, " × ")});
        }
        return grids;
    }

private:
    using VectorEvaluator = std::vector<AffineEvaluator>;

    struct AccessGroup {
        std::size_t array = 0;
        bool isWrite = false;
        VectorEvaluator accessFunction;
        /// Unset if every iteration performs the access.
        std::optional<std::set<Point>> activeIterations;
    };

    isl::set fixParameters(const isl::set& set) const {
        return lw::fixParameters(set, kernel_, window_.parameters);
    }

    VectorEvaluator makeEvaluator(const isl::multi_aff& function) const {
        VectorEvaluator components;
        for (int index = 0; std::cmp_less(index, function.size()); ++index)
            components.emplace_back(function.at(index), kernel_, window_.parameters);
        return components;
    }

    static Point evaluateAt(const VectorEvaluator& function, const Point& point) {
        Point value;
        value.reserve(function.size());
        for (const AffineEvaluator& component : function)
            value.push_back(component(point));
        return value;
    }

    std::vector<AccessGroup> buildAccessGroups(const Statement& statement,
                                               const isl::set& sampledIterations) const {
        std::vector<AccessGroup> accessGroups;
        for (const Access& access : statement.accesses) {
            if (!isDrawn_[access.array] || access.isIndirect ||
                !statement.unsupportedReason.empty())
                continue;
            getAccessFunction(statement, access)
                .foreach_piece(
                    [&](const isl::set& pieceDomain, const isl::multi_aff& accessFunction) {
                        AccessGroup accessGroup{access.array, access.kind == AccessKind::Write,
                                                makeEvaluator(accessFunction)};
                        if (const isl::set fixedDomain = fixParameters(pieceDomain);
                            !sampledIterations.is_subset(fixedDomain))
                            enumeratePoints(
                                sampledIterations.intersect(fixedDomain),
                                [&activeIterations = accessGroup.activeIterations.emplace()](
                                    const Point& point) { activeIterations.insert(point); });
                        accessGroups.push_back(std::move(accessGroup));
                    });
        }
        return accessGroups;
    }

    ElementAccess recordAccess(const AccessGroup& group, const Point& point) {
        const std::size_t entryIndex = group.accessFunction.size();
        Subscripts element{};
        for (std::size_t dimension = 0; dimension < entryIndex; ++dimension)
            element[dimension] = group.accessFunction[dimension](point);
        auto& [minElement, maxElement] =
            boundingBoxes_.try_emplace(group.array, element, element).first->second;
        for (std::size_t dimension = 0; dimension < entryIndex; ++dimension) {
            minElement[dimension] = std::min(minElement[dimension], element[dimension]);
            maxElement[dimension] = std::max(maxElement[dimension], element[dimension]);
        }
        return {group.array, entryIndex > 1 ? element[entryIndex - 2] : 0, element[entryIndex - 1],
                layouts_[group.array].getAddress(element) / lineBytes_, group.isWrite};
    }

    const Kernel& kernel_;
    SampleWindow window_;
    long lineBytes_;
    std::vector<ArrayLayout> layouts_;
    std::vector<bool> isDrawn_;
    std::map<std::size_t, std::pair<Subscripts, Subscripts>> boundingBoxes_;
};

} // namespace

AccessTrace buildAccessTrace(const Variant& variant, const ParameterValues& parameters,
                             long lineBytes, const TraceRequest& request) {
    return withBudget(analysisBudget, "listing the accesses", [&] {
        const SampleWindow window = chooseTraceWindow(variant, parameters, request);
        TraceBuilder builder(variant, window, lineBytes);
        AccessTrace trace{.variant = variant,
                          .focusStatement = window.focusStatement,
                          .lineBytes = lineBytes,
                          .originalEntries = builder.buildEntries(
                              makeBaselineVariant(getSourceKernel(variant.kernel))),
                          .currentEntries = builder.buildEntries(variant),
                          .caption = formatTraceCaption(window)};
        trace.grids = builder.buildGrids();
        for (const ScheduledStatement& scheduledStatement : variant.schedule.scheduledStatements) {
            std::vector<bool>& tileLoopFlags = trace.isTileLoop.emplace_back();
            for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions)
                tileLoopFlags.push_back(involvesFloor(*loopDimension.scheduleFunction));
        }
        return trace;
    });
}

std::vector<std::size_t> findEntriesInExecution(const AccessTrace& trace, ScheduleNode node,
                                                std::size_t entryIndex) {
    const std::vector<TraceEntry>& entries = trace.currentEntries;
    const auto isInside = [&](const TraceEntry& entry) {
        return node.contains(entry.scheduledStatement);
    };
    const auto startEntry =
        entries.begin() + static_cast<long>(std::min(entryIndex, entries.size()));
    auto anchorEntry = std::find_if(startEntry, entries.end(), isInside);
    if (anchorEntry == entries.end()) {
        const auto previousEntry =
            std::find_if(std::reverse_iterator(startEntry), entries.rend(), isInside);
        if (previousEntry == entries.rend())
            return {};
        anchorEntry = previousEntry.base() - 1;
    }
    const auto outerEnd = anchorEntry->inductionFunction.begin() + static_cast<long>(node.depth);
    std::vector<std::size_t> entryIndices;
    for (std::size_t index = 0; index < entries.size(); ++index)
        if (isInside(entries[index]) && std::equal(anchorEntry->inductionFunction.begin(), outerEnd,
                                                   entries[index].inductionFunction.begin()))
            entryIndices.push_back(index);
    return entryIndices;
}

} // namespace lw
