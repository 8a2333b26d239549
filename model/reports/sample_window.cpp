#include "model/reports/sample_window.h"

#include "model/analysis/schedule_index.h"
#include "model/polyhedral/isl_tools.h"
#include "model/reports/sample_scaling.h"

#include <isl/ilp.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace lw {
namespace {

constexpr double maxSamplePoints = 12'000;
constexpr std::size_t maxStatementsAcrossNests = 4;

/// Returns the requested axes that exist, followed by the iterators that are vectorized, unrolled
/// or tiled, and then the innermost others.
std::vector<std::string> chooseAxes(const Variant& variant, std::size_t focusStatement,
                                    const SampleRequest& request) {
    const std::vector<std::string>& iterators =
        variant.kernel->statements[focusStatement].iterators;
    std::vector<std::string> axes;
    for (const std::string& name : request.axes)
        if (axes.size() < request.axisCount && std::ranges::contains(iterators, name) &&
            !std::ranges::contains(axes, name))
            axes.push_back(name);
    std::map<std::string, int> priorities;
    for (const ScheduledStatement& scheduledStatement : variant.schedule.scheduledStatements)
        if (scheduledStatement.statement == focusStatement)
            for (const GroupSize& group : listGroupSizes(*variant.kernel, scheduledStatement))
                priorities[group.iterator] =
                    std::max(priorities[group.iterator], 1 + static_cast<int>(group.kind));
    std::vector<std::string> candidates(iterators.rbegin(), iterators.rend());
    std::erase_if(candidates,
                  [&](const std::string& name) { return std::ranges::contains(axes, name); });
    while (axes.size() + candidates.size() > request.axisCount)
        candidates.erase(
            std::ranges::min_element(candidates | std::views::reverse, {},
                                     [&](const std::string& name) { return priorities[name]; })
                .base() -
            1);
    axes.append_range(candidates);
    return axes;
}

std::set<std::size_t> findStatementsInOtherNests(const Variant& variant,
                                                 std::size_t focusStatement) {

    std::set<std::size_t> otherStatements;
    if (variant.kernel->statements.size() <= maxStatementsAcrossNests)
        return otherStatements;
    for (const ScheduledStatement& scheduledStatement : variant.schedule.scheduledStatements)
        otherStatements.insert(scheduledStatement.statement);
    for (const Schedule* schedule : {&variant.kernel->originalSchedule, &variant.schedule})
        for (const ScheduleNode nest : getTopLevelNodes(*schedule))
            if (const std::set<std::size_t> nestStatements = getStatements(*schedule, nest);
                nestStatements.contains(focusStatement))
                for (const std::size_t statement : nestStatements)
                    otherStatements.erase(statement);
    return otherStatements;
}

/// Returns the deepest statement. `prefersGroups` ranks the tiled, unrolled and vectorized ones
/// first.
std::size_t findDefaultFocus(const Variant& variant, bool prefersGroups) {
    return std::ranges::max_element(
               variant.schedule.scheduledStatements, {},
               [&](const ScheduledStatement& candidate) {
                   return std::tuple(
                       prefersGroups && !listGroupSizes(*variant.kernel, candidate).empty(),
                       variant.kernel->statements[candidate.statement].iterators.size(),
                       -static_cast<long>(candidate.statement));
               })
        ->statement;
}

/// If the requested statement lacks a requested axis, returns the nearest statement that has all
/// the axes and whose diagram includes the requested one.
std::size_t chooseFocusStatement(const Variant& variant, const SampleRequest& request) {
    const Kernel& kernel = *variant.kernel;
    const std::size_t requestedStatement = request.focusStatement
                                               ? *request.focusStatement
                                               : findDefaultFocus(variant, request.followsSchedule);
    const auto axes =
        request.axes | std::views::take(request.axisCount) | std::ranges::to<std::vector>();
    const auto hasAllAxes = [&](std::size_t statement) {
        return std::ranges::all_of(axes, [&](const std::string& axis) {
            return std::ranges::contains(kernel.statements[statement].iterators, axis);
        });
    };
    if (hasAllAxes(requestedStatement))
        return requestedStatement;
    const std::set<std::size_t> otherStatements =
        findStatementsInOtherNests(variant, requestedStatement);
    for (std::size_t distance = 1; distance < kernel.statements.size(); ++distance)
        for (const std::size_t candidate :
             {requestedStatement + distance, requestedStatement - distance})
            if (candidate < kernel.statements.size() && hasAllAxes(candidate) &&
                (!request.focusStatement ||
                 (!otherStatements.contains(candidate) &&
                  SampleWindow{candidate, axes}.isDrawn(kernel, requestedStatement))))
                return candidate;
    return requestedStatement;
}

void addIteratorAliases(SampleWindow& window, const Variant& variant) {
    const std::vector<ScheduledStatement>& scheduledStatements =
        variant.schedule.scheduledStatements;
    const auto focus = std::ranges::find(scheduledStatements, window.focusStatement,
                                         &ScheduledStatement::statement);
    const auto hasIterator = [&](std::size_t statement, const std::string& name) {
        return std::ranges::contains(variant.kernel->statements[statement].iterators, name);
    };
    for (std::size_t depth = 0; depth < focus->loopDimensions.size(); ++depth) {
        const std::string& focusName = focus->loopDimensions[depth].name;
        const ScheduleNode loop =
            getEnclosingLoop(variant.schedule, focus - scheduledStatements.begin(), depth);
        for (std::size_t index = loop.begin; index < loop.end; ++index) {
            const std::size_t statement = scheduledStatements[index].statement;
            const std::string& name = scheduledStatements[index].loopDimensions[depth].name;
            if (hasIterator(window.focusStatement, focusName) && hasIterator(statement, name) &&
                !hasIterator(window.focusStatement, name) && !hasIterator(statement, focusName))
                window.iteratorAliases[{statement, name}] = focusName;
        }
    }
}

/// Keeps the required statements, then those that share the most loops with the focus, then
/// the nearest.
void applyStatementLimit(SampleWindow& window, const Variant& variant,
                         const SampleRequest& request) {
    const ScheduleIndex index(variant);
    std::vector<std::size_t> visibleStatements;
    for (std::size_t statement = 0; statement < variant.kernel->statements.size(); ++statement)
        if (window.isDrawn(*variant.kernel, statement))
            visibleStatements.push_back(statement);
    if (visibleStatements.size() <= maxStatementsAcrossNests)
        return;
    const auto makePriorityKey = [&](std::size_t statement) {
        const bool isWitness = request.witness && (statement == request.witness->source.statement ||
                                                   statement == request.witness->target.statement);
        const bool isRequired =
            statement == window.focusStatement || window.requiredStatements.contains(statement);
        long sharedDepth = 0;
        for (const std::size_t lhs : index.getScheduledIndices(statement))
            for (const std::size_t rhs : index.getScheduledIndices(window.focusStatement))
                sharedDepth =
                    std::max(sharedDepth, static_cast<long>(index.getCommonDepth(lhs, rhs)));
        const auto [first, last] = std::minmax(statement, window.focusStatement);
        return std::tuple(!isWitness, !isRequired, -sharedDepth, last - first, statement);
    };
    std::ranges::sort(visibleStatements, {}, makePriorityKey);
    const std::size_t maxCount = visibleStatements.size() > request.statementLimit.threshold
                                     ? request.statementLimit.visibleCount
                                     : visibleStatements.size();
    // Each outermost loop is drawn as a block of its own, and many blocks would be too small.
    constexpr std::size_t maxNestCount = 2;
    std::set<std::size_t> nestBegins;
    std::size_t count = 0;
    for (const std::size_t statement : visibleStatements) {
        const std::size_t scheduledIndex = index.getScheduledIndices(statement).front();
        bool isNestDrawn = true;
        if (!variant.schedule.scheduledStatements[scheduledIndex].loopDimensions.empty()) {
            const std::size_t nestBegin = index.getLoopBegin(scheduledIndex, 0);
            if (nestBegins.size() < maxNestCount || !request.followsSchedule ||
                statement == window.focusStatement || window.requiredStatements.contains(statement))
                nestBegins.insert(nestBegin);
            isNestDrawn = nestBegins.contains(nestBegin);
        }
        if (isNestDrawn && count < maxCount)
            ++count;
        else
            window.omittedStatements.insert(statement);
    }
    if (count < visibleStatements.size())
        window.visibleStatementCount = count;
}

void addDimensions(SampleWindow& window, const Kernel& kernel, std::size_t statementIndex) {
    const Statement& statement = kernel.statements[statementIndex];
    const std::vector<Interval> box =
        computeBounds(fixParameters(*statement.domain, kernel, window.parameters));
    for (std::size_t index = 0; index < box.size(); ++index) {
        const std::string name =
            window.getDimensionName(statementIndex, statement.iterators[index]);
        const auto it = std::ranges::find(window.dimensions, name, &SampleDimension::name);
        if (it == window.dimensions.end())
            window.dimensions.push_back({name, box[index]});
        else if (it->range.last < it->range.first)
            it->range = box[index];
        else if (box[index].first <= box[index].last)
            it->range = {std::min(it->range.first, box[index].first),
                         std::max(it->range.last, box[index].last)};
    }
}

/// Of the first few values of `hiddenDimension`, returns the one with the most visible iterations.
long findDensestValue(SampleWindow& window, const Kernel& kernel, SampleDimension& hiddenDimension,
                      long extent) {
    const Interval range = hiddenDimension.range;
    const long lastCandidate = std::min(range.last, range.first + extent - 1);
    long bestValue = range.first;
    long bestCount = 0;
    for (const long value :
         {range.first, std::min(lastCandidate, range.first + 1), lastCandidate}) {
        hiddenDimension.visibleRange = {value, value};
        const long count = toLong(isl::manage(
            isl_set_count_val(getVisibleIterations(window, kernel, window.focusStatement).get())));
        if (count > bestCount)
            std::tie(bestValue, bestCount) = std::pair{value, count};
    }
    return bestValue;
}

/// If the pinned instances are too far apart along `axis`, shows half of the window around each.
void splitAroundPinnedInstances(SampleWindow& window, const Kernel& kernel, SampleDimension& axis) {
    std::vector<long> values;
    for (const StatementInstance& instance : window.pinnedInstances)
        for (const auto [name, value] :
             std::views::zip(kernel.statements[instance.statement].iterators, instance.iteration))
            if (window.getDimensionName(instance.statement, name) == axis.name)
                values.push_back(value);
    if (values.empty())
        return;
    const auto [minValue, maxValue] = std::ranges::minmax(values);
    if (axis.visibleRange.first <= minValue && maxValue <= axis.visibleRange.last)
        return;
    const long halfLength = (window.extent + 1) / 2;
    axis.visibleRange = {std::max(axis.range.first, minValue - halfLength / 2),
                         std::min(axis.range.last, maxValue + halfLength / 2)};
    constexpr long minOmittedLength = 4;
    const Interval middle{axis.visibleRange.first + halfLength,
                          axis.visibleRange.last - halfLength};
    if (middle.last - middle.first + 1 >= minOmittedLength)
        window.omittedRanges[axis.name] = middle;
}

void chooseVisibleRanges(SampleWindow& window, const Kernel& kernel, const SampleRequest& request) {
    // A hidden iterator starts with a few values, so that choosing the others does not depend on
    // it.
    constexpr long initialHiddenLength = 2;
    for (SampleDimension& dimension : window.dimensions) {
        const auto requestedStart = request.startValues.find(dimension.name);
        const bool isRequested = requestedStart != request.startValues.end();
        const bool isAxis = std::ranges::contains(window.axes, dimension.name);
        const long hiddenLength = isRequested ? 1 : initialHiddenLength;
        const long length = isAxis ? window.extent : hiddenLength;
        const Interval range = dimension.range;
        const long first =
            isRequested
                ? std::max(range.first, std::min(requestedStart->second, range.last - length + 1))
                : range.first;
        dimension.visibleRange = {first, std::min(range.last, first + length - 1)};
        if (isAxis)
            splitAroundPinnedInstances(window, kernel, dimension);
    }
    for (SampleDimension& dimension : window.dimensions)
        if (!std::ranges::contains(window.axes, dimension.name) &&
            dimension.visibleRange.first < dimension.visibleRange.last) {
            const long value = findDensestValue(window, kernel, dimension, window.extent);
            dimension.visibleRange = {value, value};
        }
}

} // namespace

const SampleDimension* SampleWindow::findDimension(const std::string& name) const {
    const auto it = std::ranges::find(dimensions, name, &SampleDimension::name);
    return it == dimensions.end() ? nullptr : &*it;
}

std::string SampleWindow::getDimensionName(std::size_t statement,
                                           const std::string& iterator) const {
    const auto it = iteratorAliases.find({statement, iterator});
    return it == iteratorAliases.end() ? iterator : it->second;
}

std::string SampleWindow::getIteratorName(std::size_t statement,
                                          const std::string& dimension) const {
    for (const auto& [key, name] : iteratorAliases)
        if (key.first == statement && name == dimension)
            return key.second;
    return dimension;
}

/// A statement is drawn if it runs along an axis, or only in loops of the focus statement.
bool SampleWindow::isDrawn(const Kernel& kernel, std::size_t statement) const {
    const std::vector<std::string>& iterators = kernel.statements[statement].iterators;
    const auto isAxis = [&](const std::string& name) {
        return std::ranges::contains(axes, getDimensionName(statement, name));
    };
    const auto isFocusIterator = [&](const std::string& name) {
        return std::ranges::contains(kernel.statements[focusStatement].iterators,
                                     getDimensionName(statement, name));
    };
    return !omittedStatements.contains(statement) &&
           (requiredStatements.contains(statement) || std::ranges::any_of(iterators, isAxis) ||
            std::ranges::all_of(iterators, isFocusIterator));
}

bool SampleWindow::contains(const Kernel& kernel, const StatementInstance& instance) const {
    for (const auto [name, value] :
         std::views::zip(kernel.statements[instance.statement].iterators, instance.iteration))
        if (const SampleDimension* dimension =
                findDimension(getDimensionName(instance.statement, name));
            dimension != nullptr &&
            (value < dimension->visibleRange.first || value > dimension->visibleRange.last))
            return false;
    return true;
}

SampleWindow resolveWindow(const Variant& variant, const SampleRequest& request) {
    const Kernel& kernel = *variant.kernel;
    SampleWindow window{chooseFocusStatement(variant, request)};
    window.axes = chooseAxes(variant, window.focusStatement, request);
    window.parameters = chooseParameters(kernel, request.parameters, SizePurpose::Display);
    if (request.followsSchedule)
        addIteratorAliases(window, variant);
    if (request.witness && request.witness->parameters == window.parameters)
        window.pinnedInstances = {request.witness->source, request.witness->target};
    for (const StatementInstance& instance : window.pinnedInstances)
        window.requiredStatements.insert(instance.statement);
    for (const Dependence& dependence : request.dependences)
        window.requiredStatements.insert({dependence.source, dependence.target});
    window.omittedStatements = findStatementsInOtherNests(variant, window.focusStatement);
    for (const std::size_t statement : window.requiredStatements)
        window.omittedStatements.erase(statement);
    applyStatementLimit(window, variant, request);

    addDimensions(window, kernel, window.focusStatement);
    double visibleCount = 0;
    for (std::size_t statement = 0; statement < kernel.statements.size(); ++statement)
        if (window.isDrawn(kernel, statement)) {
            addDimensions(window, kernel, statement);
            ++visibleCount;
        }
    const double maxFittingExtent =
        std::pow(maxSamplePoints / visibleCount,
                 1.0 / static_cast<double>(std::max<std::size_t>(1, window.axes.size())));
    window.extent = std::min(request.getExtent(), std::max(2L, std::lround(maxFittingExtent)));
    chooseVisibleRanges(window, kernel, request);
    return window;
}

isl::set getVisibleIterations(const SampleWindow& window, const Kernel& kernel,
                              std::size_t statement) {
    const Statement& statementInfo = kernel.statements[statement];
    isl::set iterations = fixParameters(*statementInfo.domain, kernel, window.parameters);
    if (!window.isDrawn(kernel, statement))
        return isl::set::empty(iterations.space());
    for (std::size_t index = 0; index < statementInfo.iterators.size(); ++index) {
        const std::string name = window.getDimensionName(statement, statementInfo.iterators[index]);
        if (const SampleDimension* dimension = window.findDimension(name))
            iterations = boundDimension(iterations, index, dimension->visibleRange.first,
                                        dimension->visibleRange.last);
        if (const auto it = window.omittedRanges.find(name); it != window.omittedRanges.end())
            iterations = iterations.subtract(
                boundDimension(iterations, index, it->second.first, it->second.last));
    }
    return iterations;
}

} // namespace lw
