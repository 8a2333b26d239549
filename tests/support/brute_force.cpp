#include "tests/support/brute_force.h"

#include "model/kernel/lanes.h"
#include "model/kernel/schedule_export.h"

#include <algorithm>

namespace lw::test {

BruteForceOracle::BruteForceOracle(const Kernel& kernel, ParameterValues parameters)
    : kernel_(kernel), parameters_(std::move(parameters)) {
    std::map<
        ArrayElement,
        std::vector<std::tuple<StatementInstance, AccessKind, std::optional<Reduction::Operation>>>>
        usesByElement;
    for (std::size_t statement = 0; statement < kernel.statements.size(); ++statement) {
        const auto operations = getReductionOperations(kernel, kernel.statements[statement]);
        for (std::size_t index = 0; const Access& access : kernel.statements[statement].accesses) {
            for (const auto& [instance, element] : evaluateMap(statement, *access.accessRelation)) {
                accessesByElement_[{access.array, element}].emplace(instance, access.kind);
                usesByElement[{access.array, element}].emplace_back(instance, access.kind,
                                                                    operations[index]);
            }
            ++index;
        }
    }
    for (const auto& [element, elementUses] : usesByElement)
        for (const auto& [writer, kind, operation] : elementUses)
            for (const auto& [otherInstance, otherKind, otherOperation] : elementUses) {
                if (kind != AccessKind::Write || writer == otherInstance)
                    continue;
                dependentPairs_.emplace(writer, otherInstance);
                (operation && operation == otherOperation ? commutingPairs_ : orderedPairs_)
                    .emplace(writer, otherInstance);
                if (operation && operation != otherOperation)
                    partialResultPairs_.emplace(writer, otherInstance);
            }
}

std::map<StatementInstance, Timestamp>
BruteForceOracle::evaluateMap(std::size_t statement, const isl::map& function) const {
    std::map<StatementInstance, Timestamp> values;
    const long inputCount = function.domain_tuple_dim();
    forEachPoint(
        fixParameters(function.intersect_domain(*kernel_.statements[statement].domain).wrap(),
                      kernel_, parameters_),
        [&](const std::vector<long>& point) {
            values[{statement, {point.begin(), point.begin() + inputCount}}] = {
                point.begin() + inputCount, point.end()};
        });
    return values;
}

std::map<StatementInstance, Timestamp>
BruteForceOracle::computeTimestamps(const std::vector<std::string>& scheduleMaps) const {
    std::map<StatementInstance, Timestamp> allTimestamps;
    for (std::size_t statement = 0; statement < scheduleMaps.size(); ++statement)
        allTimestamps.merge(
            evaluateMap(statement, stripTupleNames(parseMap(scheduleMaps[statement]))));
    return allTimestamps;
}

std::map<StatementInstance, Timestamp>
BruteForceOracle::computeTimestamps(const Schedule& schedule) const {
    const Schedule expandedSchedule = expandLanes(schedule);
    const std::vector<isl::multi_aff> timestamps = computeTimeVectors(expandedSchedule);
    std::map<StatementInstance, Timestamp> allTimestamps;
    for (std::size_t index = 0; index < timestamps.size(); ++index)
        allTimestamps.merge(
            evaluateMap(expandedSchedule.scheduledStatements[index].statement,
                        timestamps[index].as_map().intersect_domain(
                            *expandedSchedule.scheduledStatements[index].instances)));
    return allTimestamps;
}

bool BruteForceOracle::preservesDependences(
    const std::map<StatementInstance, Timestamp>& originalTimes,
    const std::map<StatementInstance, Timestamp>& transformedTimes) const {
    return std::ranges::all_of(orderedPairs_, [&](const auto& pair) {
        return (originalTimes.at(pair.first) <=> originalTimes.at(pair.second)) ==
               (transformedTimes.at(pair.first) <=> transformedTimes.at(pair.second));
    });
}

std::map<StatementInstance, Timestamp>
BruteForceOracle::computeInductionValues(const Schedule& schedule, ScheduleNode loop) const {
    std::map<StatementInstance, Timestamp> inductionValues;
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        inductionValues.merge(evaluateMap(scheduledStatement.statement,
                                          getInductionVariables(scheduledStatement, loop.depth + 1)
                                              .as_map()
                                              .intersect_domain(*scheduledStatement.instances)));
    }
    return inductionValues;
}

namespace {

bool isSameLoopExecution(const std::map<StatementInstance, Timestamp>& inductionValues,
                         const StatementInstance& first, const StatementInstance& second) {
    return inductionValues.contains(first) && inductionValues.contains(second) &&
           std::equal(inductionValues.at(first).begin(), inductionValues.at(first).end() - 1,
                      inductionValues.at(second).begin());
}

/// The iteration distance from `first` to `second` in the loop that `inductionValues` describes.
/// Returns 0 if they are not in the same execution of that loop.
long computeDistance(const std::map<StatementInstance, Timestamp>& inductionValues,
                     const StatementInstance& first, const StatementInstance& second) {
    return isSameLoopExecution(inductionValues, first, second)
               ? inductionValues.at(second).back() - inductionValues.at(first).back()
               : 0;
}

} // namespace

std::set<BruteForceOracle::DependenceEdge> BruteForceOracle::computeDirectDependences() const {
    const std::map<StatementInstance, Timestamp> timestamps =
        computeTimestamps(kernel_.originalSchedule);
    std::set<DependenceEdge> edges;
    for (const auto& [element, accesses] : accessesByElement_) {
        std::map<Timestamp, StatementInstance> writes;
        for (const auto& [instance, kind] : accesses)
            if (kind == AccessKind::Write)
                writes[timestamps.at(instance)] = instance;
        for (const auto& [instance, kind] : accesses) {
            const bool isRead = kind == AccessKind::Read;
            const auto [currentWrite, nextWrite] = writes.equal_range(timestamps.at(instance));
            if (currentWrite != writes.begin())
                edges.emplace(std::prev(currentWrite)->second, instance, element.first,
                              isRead ? DependenceKind::Flow : DependenceKind::Output);
            if (isRead && nextWrite != writes.end())
                edges.emplace(instance, nextWrite->second, element.first, DependenceKind::Anti);
        }
    }
    return edges;
}

bool BruteForceOracle::carriesDependence(const Schedule& schedule, ScheduleNode loop) const {
    const std::map<StatementInstance, Timestamp> inductionValues =
        computeInductionValues(schedule, loop);
    return std::ranges::any_of(dependentPairs_, [&](const auto& pair) {
        return computeDistance(inductionValues, pair.first, pair.second) != 0;
    });
}

std::set<std::size_t> BruteForceOracle::findReductionStatements(const Schedule& schedule,
                                                                ScheduleNode loop) const {
    const std::map<StatementInstance, Timestamp> inductionValues =
        computeInductionValues(schedule, loop);
    std::set<std::size_t> statements;
    for (const auto& [first, second] : commutingPairs_)
        if (computeDistance(inductionValues, first, second) != 0)
            statements.insert(first.statement);
    return statements;
}

bool BruteForceOracle::canParallelize(const Schedule& schedule, ScheduleNode loop,
                                      const std::set<std::size_t>& reductionStatements) const {
    const std::map<StatementInstance, Timestamp> inductionValues =
        computeInductionValues(schedule, loop);
    return std::ranges::none_of(orderedPairs_,
                                [&](const auto& pair) {
                                    return computeDistance(inductionValues, pair.first,
                                                           pair.second) != 0;
                                }) &&
           std::ranges::none_of(partialResultPairs_, [&](const auto& pair) {
               return reductionStatements.contains(pair.first.statement) &&
                      isSameLoopExecution(inductionValues, pair.first, pair.second);
           });
}

bool BruteForceOracle::confirmsViolation(const ViolatedDependence& violation,
                                         const Schedule& schedule) const {
    const auto accesses = accessesByElement_.find({violation.array, violation.element});
    const auto originalTimes = computeTimestamps(kernel_.originalSchedule);
    if (accesses == accessesByElement_.end() ||
        !accesses->second.contains({violation.source, violation.kind == DependenceKind::Anti
                                                          ? AccessKind::Read
                                                          : AccessKind::Write}) ||
        !accesses->second.contains({violation.target, violation.kind == DependenceKind::Flow
                                                          ? AccessKind::Read
                                                          : AccessKind::Write}) ||
        originalTimes.at(violation.source) >= originalTimes.at(violation.target))
        return false;
    if (violation.cause == ViolationCause::Reversed) {
        const auto timestamps = computeTimestamps(schedule);
        return timestamps.at(violation.source) > timestamps.at(violation.target);
    }
    if (violation.cause == ViolationCause::PartialReduction)
        return (partialResultPairs_.contains({violation.source, violation.target}) ||
                partialResultPairs_.contains({violation.target, violation.source})) &&
               std::ranges::any_of(getLoops(schedule), [&](ScheduleNode loop) {
                   return getLoopDimension(schedule, loop).annotations != LoopAnnotations() &&
                          isSameLoopExecution(computeInductionValues(schedule, loop),
                                              violation.source, violation.target);
               });
    const Schedule expandedSchedule = expandLanes(schedule);
    return std::ranges::any_of(getLoops(expandedSchedule), [&](ScheduleNode loop) {
        const std::map<StatementInstance, Timestamp> inductionValues =
            computeInductionValues(expandedSchedule, loop);
        const long distance = computeDistance(inductionValues, violation.source, violation.target);
        const LoopAnnotations annotations = getLoopDimension(expandedSchedule, loop).annotations;
        return distance > 0 &&
               (violation.cause == ViolationCause::ParallelLoop ? annotations.isParallel
                                                                : annotations.vectorWidth > 0);
    });
}

std::vector<StatementInstance>
sortByTimestamp(const std::map<StatementInstance, Timestamp>& timestamps) {
    std::vector<StatementInstance> instances;
    instances.reserve(timestamps.size());
    for (const auto& [instance, time] : timestamps)
        instances.push_back(instance);
    std::ranges::sort(instances, {}, [&](const StatementInstance& instance) -> const Timestamp& {
        return timestamps.at(instance);
    });
    return instances;
}

} // namespace lw::test
