#include "model/formats/opencl/launched_kernel.h"

#include "model/analysis/checked_ranges.h"
#include "model/formats/c/c_source.h"
#include "model/formats/c/shapes.h"
#include "model/formats/opencl/default_arguments.h"
#include "model/formats/opencl/delinearization.h"
#include "model/formats/opencl/hazards.h"
#include "model/kernel/array_dimensions.h"
#include "model/lifting/affine_forms.h"
#include "model/lifting/dynamic_loops.h"
#include "model/polyhedral/isl_tools.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

bool isBarrier(const Statement& statement) {
    return statement.unsupportedReason.starts_with(barrierName);
}

Kernel liftCompletely(Routine routine) {
    routine.defersDimensionInference = true;
    Kernel kernel = liftRoutine(routine).kernel;
    for (const Statement& statement : kernel.statements)
        if (!statement.unsupportedReason.empty() && !isBarrier(statement)) {
            const std::optional<LineRange> lines = getLineRange(statement);
            throw InputError(statement.unsupportedReason,
                             InputLocation{.line = lines ? lines->first : 0});
        }
    if (std::ranges::all_of(kernel.statements, isBarrier))
        throw InputError("the kernel computes nothing");
    return kernel;
}

void narrowContext(Kernel& kernel, const isl::set& excludedValues) {
    kernel.context = (*kernel.context).subtract(excludedValues).coalesce();
    for (std::size_t index = 0; index < kernel.statements.size(); ++index)
        kernel.originalSchedule.scheduledStatements[index].instances =
            kernel.statements[index].domain =
                (*kernel.statements[index].domain).intersect_params(*kernel.context).coalesce();
}

/// Work-groups that are larger than the kernel was written for overrun its local arrays.
void requireInBounds(Kernel& kernel, const ParameterValues& values) {
    for (const Statement& statement : kernel.statements)
        for (const Access& access : statement.accesses) {
            const Array& array = kernel.arrays[access.array];
            const std::optional<Affine> length =
                array.sizes.empty() ? std::nullopt : array.sizes.back();
            if (array.storage == Storage::Argument || array.isFlatInFile || access.isIndirect ||
                !length || !(**length).is_cst())
                continue;
            const long size = toLong((**length).constant_val());
            const isl::set accessedPoints =
                (*access.accessRelation).intersect_domain(*statement.domain).wrap().flatten();
            const isl::set outOfBoundsPoints = accessedPoints.subtract(
                boundDimension(accessedPoints, accessedPoints.tuple_dim() - 1, 0, size - 1));
            if (const isl::set pointsAtValues = fixParameters(outOfBoundsPoints, kernel, values);
                !pointsAtValues.is_empty()) {
                const std::vector<long> point = findSimplestPoint(pointsAtValues);
                const std::optional<LineRange> lines = getLineRange(statement);
                throw InputError(
                    fmt::format(
                        "[{}] accesses element {} of {}, which has size {}{}",
                        formatAssignments(
                            statement.iterators,
                            {point.begin(), point.begin() + std::ssize(statement.iterators)}),
                        point.back(), array.label, size, formatParameterClause(kernel, values)),
                    InputLocation{.line = lines ? lines->first : 0});
            }
            if (!outOfBoundsPoints.is_empty())
                narrowContext(kernel, outOfBoundsPoints.params());
        }
}

/// Barriers are statements only until they have been checked. Returns each statement's new index.
std::vector<std::size_t> removeBarrierStatements(Kernel& kernel, std::vector<Barrier>& barriers) {
    std::vector<Statement> statements;
    std::vector<ScheduledStatement> scheduledStatements;
    std::vector<std::size_t> newIndices;
    std::size_t sharedDepth = SIZE_MAX; // Loops shared with the last remaining statement.
    for (ScheduledStatement scheduledStatement : kernel.originalSchedule.scheduledStatements) {
        Statement statement = kernel.statements[scheduledStatement.statement];
        newIndices.push_back(statements.size());
        sharedDepth = std::min(sharedDepth, scheduledStatement.sharedDepth);
        if (const std::size_t depth = scheduledStatement.loopDimensions.size();
            isBarrier(statement)) {
            const bool followsStatement = !statements.empty() && sharedDepth == depth;
            barriers.push_back({statements.size() - (followsStatement ? 1 : 0), !followsStatement,
                                depth, describeBarrier(statement)});
            continue;
        }
        scheduledStatement.sharedDepth = statements.empty() ? 0 : sharedDepth;
        sharedDepth = SIZE_MAX;
        scheduledStatement.statement = statements.size();
        statement.name = statement.label = 'S' + std::to_string(statements.size());
        statements.push_back(std::move(statement));
        scheduledStatements.push_back(std::move(scheduledStatement));
    }
    // A loop that contained only a barrier no longer exists.
    std::erase_if(barriers, [&](const Barrier& barrier) {
        return barrier.adjacentStatement == statements.size() ||
               statements[barrier.adjacentStatement].iterators.size() < barrier.depth;
    });
    kernel.statements = std::move(statements);
    kernel.originalSchedule.scheduledStatements = std::move(scheduledStatements);
    return newIndices;
}

WorkGroups makeWorkGroups(const LaunchInfo& launchInfo) {
    WorkGroups groups{.isLaunchSizeAssumed = launchInfo.isGuessed};
    for (std::size_t axis = 0; axis < firstLocalId; ++axis) {
        groups.globalSize.push_back(launchInfo.grid.getGlobalSize(axis));
        groups.localSize.push_back(launchInfo.grid.localSizes[axis]);
    }
    for (; groups.globalSize.size() > 1 && groups.globalSize.back() == 1;
         groups.localSize.pop_back())
        groups.globalSize.pop_back();
    return groups;
}

/// Records in `groups` which `hazards` are definite, and which only make legality unknown.
void classifyHazards(Hazards hazards, const Kernel& kernel, WorkGroups& groups) {
    if (!groups.isLaunchSizeAssumed) {
        groups.races = std::move(hazards.races);
        groups.barrierDivergence = std::move(hazards.divergence);
    } else if (!hazards.divergence.empty() || !hazards.races.empty()) {
        groups.unknownReason =
            "If the guessed launch sizes are right: " +
            (hazards.races.empty() ? hazards.divergence
                                   : describeViolation(kernel, hazards.races.front())) +
            " Give the real sizes with --global and --local.";
    }
    if (groups.hasUndefinedBehavior() || !groups.unknownReason.empty() ||
        hazards.possibleRaces.empty())
        return;
    const ViolatedDependence& race = hazards.possibleRaces.front();
    groups.unknownReason = fmt::format(
        "There may be a data race on {}, as between {} and {}: whether they meet "
        "depends on data, or is not affine. If they never do, give --assume-no-races.",
        kernel.arrays[race.array].label,
        formatInstance(kernel.statements[race.source.statement], race.source.iteration),
        formatInstance(kernel.statements[race.target.statement], race.target.iteration));
}

/// Sets the kernel's default values, and returns the values at which the launch is checked.
ParameterValues chooseLaunchParameters(Kernel& kernel, const LaunchInfo& launchInfo,
                                       const ParameterOverrides& defaultValues) {
    ParameterOverrides overrides = launchInfo.arguments;
    std::erase_if(overrides, [&](const auto& entry) {
        return !std::ranges::contains(kernel.parameters, entry.first);
    });
    for (const auto& entry : defaultValues)
        if (std::ranges::contains(kernel.parameters, entry.first))
            kernel.defaultParameterValues.emplace_back(entry);
    const ParameterValues values = chooseParameters(kernel, overrides, SizePurpose::Timing);
    constexpr long elementsPerWorkItem = 16;
    constexpr long minArrayLength = 1L << 16;
    constexpr long maxArrayLength = 1L << 22;
    ParameterOverrides lengths =
        estimateArrayLengths(kernel, values,
                             std::clamp(elementsPerWorkItem * launchInfo.grid.countWorkItems(),
                                        minArrayLength, maxArrayLength));
    std::erase_if(lengths, [&](const auto& entry) { return defaultValues.contains(entry.first); });
    kernel.defaultParameterValues.append_range(lengths);
    return lengths.empty() ? values : chooseParameters(kernel, overrides, SizePurpose::Timing);
}

std::string describeTripLimit(const std::vector<std::string>& loopLocations, long tripLimit) {
    std::set<long> lines;
    for (const std::string& location : loopLocations)
        if (const auto range = getLineRange(location))
            lines.insert(range->first);
    return fmt::format(
        "Data decides how often a loop runs{0}. The model gives it {1}={2} iterations and skips "
        "those that are not needed. A run that needs more traps; --param {1} raises the limit.",
        lines.empty() ? ""
                      : fmt::format(" (line{} {})", lines.size() > 1 ? "s" : "",
                                    joinStrings(std::vector(lines.begin(), lines.end()), ", ")),
        tripLimitName, tripLimit);
}

LiftResult liftAndCheckLaunch(const WorkItem& workItem, const LaunchInfo& launchInfo,
                              const ParameterOverrides& defaultValues) {
    const GroupLoops loops = buildGroupLoops(workItem, launchInfo.grid);
    LiftResult result{liftCompletely(loops.launchRoutine)};
    Kernel& kernel = result.kernel;
    WorkGroups groups = makeWorkGroups(launchInfo);
    for (std::size_t index = 0; Array& array : kernel.arrays) {
        const auto isOneOf = [&](const std::vector<std::size_t>& variables) {
            return std::ranges::any_of(variables, [&](std::size_t variable) {
                return workItem.routine.variables[variable].name == array.name;
            });
        };
        if (array.storage == Storage::Scratch && !isOneOf(workItem.constantTables))
            array.storage = Storage::Private;
        if (array.storage == Storage::Private && isOneOf(workItem.localMemory))
            groups.localMemoryArrays.push_back(index);
        ++index;
    }
    const ParameterValues values = chooseLaunchParameters(kernel, launchInfo, defaultValues);
    requireInBounds(kernel, values);
    delinearizeArrays(kernel, workItem.routine, groups.globalSize.size() > 1);
    inferArrayDimensions(kernel, false);
    narrowContext(kernel, isl::set::empty((*kernel.context).space()));

    kernel.workGroups = std::make_shared<const WorkGroups>(groups);
    const std::optional<Kernel> barrierKernel =
        loops.barrierRoutine.body.empty() ? std::nullopt
                                          : std::optional(liftRoutine(loops.barrierRoutine).kernel);
    Hazards hazards =
        findHazards(std::make_shared<const Kernel>(kernel),
                    barrierKernel ? &*barrierKernel : nullptr, workItem.routine, values);
    if (hazards.otherHazardousValues && hazards.races.empty() && hazards.divergence.empty()) {
        narrowContext(kernel, **hazards.otherHazardousValues);
        result.notes.push_back("Some values of the arguments are refused. " +
                               hazards.otherHazardExample);
    }
    const std::vector<std::size_t> newIndices = removeBarrierStatements(kernel, groups.barriers);
    for (std::vector<ViolatedDependence>* races : {&hazards.races, &hazards.possibleRaces})
        for (ViolatedDependence& race : *races)
            for (StatementInstance* instance : {&race.source, &race.target})
                instance->statement = newIndices[instance->statement];
    if (launchInfo.assumesNoRaces)
        hazards.possibleRaces.clear();
    classifyHazards(std::move(hazards), kernel, groups);
    if (!groups.unknownReason.empty())
        result.notes.push_back(groups.unknownReason);
    kernel.workGroups = std::make_shared<const WorkGroups>(std::move(groups));
    return result;
}

} // namespace

LaunchedKernel liftLaunchedKernel(WorkItem workItem, const LaunchInfo& launchInfo) {
    Routine& routine = workItem.routine;
    ParameterOverrides defaultValues =
        inferDefaultArguments(routine, launchInfo.grid, launchInfo.arguments);
    ParameterOverrides constants;
    std::vector<std::string> constantTexts;
    for (const Variable& variable : routine.variables)
        if (variable.isArgument && launchInfo.constantArguments.contains(variable.name) &&
            defaultValues.contains(variable.name)) {
            constants[variable.name] = defaultValues[variable.name];
            constantTexts.push_back(fmt::format("{}={}", variable.name, constants[variable.name]));
        }
    specializeArguments(routine, constants);
    const long tripLimit = defaultValues.try_emplace(tripLimitName, defaultTripLimit).first->second;
    const DynamicLoops dynamicLoops =
        boundDynamicLoops(routine, idNames.size(), std::clamp(tripLimit, 0L, defaultTripLimit));
    makeVariableNamesUnique(routine); // Arrays are found by name after lifting.
    inferArrayShapes(routine);
    LiftResult result = withBudget(analysisBudget, "looking for data races", [&] {
        return liftAndCheckLaunch(workItem, launchInfo, defaultValues);
    });
    if (!constants.empty())
        result.notes.push_back(fmt::format(
            "The kernel is affine only for constant arguments, so it is modelled for {}. Other "
            "values must be given when the file is opened.",
            joinStrings(constantTexts, ", ")));
    if (!dynamicLoops.limitedLoopLocations.empty())
        result.notes.push_back(describeTripLimit(dynamicLoops.limitedLoopLocations, tripLimit));
    return {std::move(result), dynamicLoops.loopCount > 0};
}

} // namespace lw
