#include "model/kernel/untimed_parts.h"

#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

bool isOmitted(const Statement& statement) {
    return !statement.unsupportedReason.empty();
}

/// Whether an opaque statement may read `array` after its last write by a lifted statement. If not,
/// its final value is dead, and a legal schedule may change it.
bool isLiveIntoOmittedStatement(const Kernel& kernel, std::size_t array) {
    const Schedule& schedule = kernel.originalSchedule;
    std::optional<std::size_t> lastWriter;
    std::optional<std::size_t> lastReader;
    for (std::size_t index = 0; index < schedule.scheduledStatements.size(); ++index) {
        const Statement& statement =
            kernel.statements[schedule.scheduledStatements[index].statement];
        for (const Access& access : statement.accesses)
            if (access.array == array && isOmitted(statement) == (access.kind == AccessKind::Read))
                (isOmitted(statement) ? lastReader : lastWriter) = index;
    }
    return lastWriter && lastReader &&
           (*lastWriter < *lastReader || getCommonDepth(schedule, *lastReader, *lastWriter) > 0);
}

/// Whether `statement` has the loops and the accesses that its file gives it, and shares those
/// loops with the same statements.
bool isAsInFile(const Variant& variant, std::size_t statement) {
    const Kernel& sourceKernel = *getSourceKernel(variant.kernel);
    const auto findIndex = [&](const Schedule& schedule) {
        return static_cast<std::size_t>(std::ranges::find(schedule.scheduledStatements, statement,
                                                          &ScheduledStatement::statement) -
                                        schedule.scheduledStatements.begin());
    };
    const Schedule& originalSchedule = sourceKernel.originalSchedule;
    const std::size_t index = findIndex(variant.schedule);
    const std::size_t originalIndex = findIndex(originalSchedule);
    if (index == variant.schedule.scheduledStatements.size())
        return true;
    const ScheduledStatement& current = variant.schedule.scheduledStatements[index];
    const ScheduledStatement& original = originalSchedule.scheduledStatements[originalIndex];
    const auto hasSameStatements = [&](std::size_t depth) {
        return getStatements(variant.schedule, getEnclosingLoop(variant.schedule, index, depth)) ==
               getStatements(originalSchedule,
                             getEnclosingLoop(originalSchedule, originalIndex, depth));
    };
    return current.instances == original.instances &&
           current.loopDimensions == original.loopDimensions &&
           variant.kernel->statements[statement].accesses ==
               sourceKernel.statements[statement].accesses &&
           std::ranges::all_of(std::views::iota(0UZ, current.loopDimensions.size()),
                               hasSameStatements);
}

std::set<std::size_t> findBlasStatements(const Variant& variant, bool areKept) {
    std::set<std::size_t> statements;
    for (std::size_t index = 0; index < variant.kernel->statements.size(); ++index)
        if (!variant.kernel->statements[index].blasRoutine.empty() &&
            isAsInFile(variant, index) == areKept)
            statements.insert(index);
    return statements;
}

} // namespace

std::string findRunBlocker(const Kernel& kernel) {
    const bool hasLiftedNest =
        std::ranges::any_of(kernel.statements, [](const Statement& statement) {
            return !isOmitted(statement) && !statement.iterators.empty();
        });
    return hasLiftedNest ? "" : findFirstUnsupportedReason(kernel);
}

std::set<std::size_t> findOmittedStatements(const Kernel& kernel) {
    std::set<std::size_t> statements;
    for (std::size_t index = 0; index < kernel.statements.size(); ++index)
        if (isOmitted(kernel.statements[index]))
            statements.insert(index);
    return statements;
}

std::string formatStatementLabels(const Kernel& kernel, const std::set<std::size_t>& statements) {
    constexpr std::size_t maxLabelCount = 4;
    std::vector<std::string> labels;
    labels.reserve(maxLabelCount);
    for (const std::size_t statement : statements | std::views::take(maxLabelCount))
        labels.push_back(kernel.statements[statement].label);
    return joinStrings(labels, ", ") +
           (statements.size() > maxLabelCount
                ? fmt::format(" and {} more", statements.size() - maxLabelCount)
                : "");
}

std::string describeOmittedStatements(const Kernel& kernel) {
    const std::set<std::size_t> statements = findOmittedStatements(kernel);
    if (statements.empty())
        return "";
    return fmt::format("These figures are for part of the program: they leave out {}, which could "
                       "not be lifted.",
                       formatStatementLabels(kernel, statements));
}

bool isAccessedByOmittedStatement(const Kernel& kernel, std::size_t array) {
    return std::ranges::any_of(kernel.statements, [&](const Statement& statement) {
        return isOmitted(statement) && accessesArray(statement, array);
    });
}

InterfaceArrays findInterfaceArrays(const Kernel& kernel) {
    const Kernel& sourceKernel = kernel.sourceKernel ? *kernel.sourceKernel : kernel;
    InterfaceArrays arrays;
    std::vector<std::size_t> liveTemporaries;
    for (std::size_t array = 0; array < sourceKernel.arrays.size(); ++array)
        if (sourceKernel.arrays[array].storage == Storage::Argument)
            arrays.compared.push_back(array);
        else if (isAccessedByOmittedStatement(sourceKernel, array))
            (isLiveIntoOmittedStatement(sourceKernel, array) ? liveTemporaries : arrays.inputOnly)
                .push_back(array);
    arrays.compared.append_range(liveTemporaries);
    return arrays;
}

std::set<std::size_t> findReplacedBlasStatements(const Variant& variant) {
    return findBlasStatements(variant, false);
}

std::set<std::size_t> findKeptBlasStatements(const Variant& variant) {
    return findBlasStatements(variant, true);
}

std::string formatBlasCalls(const Kernel& kernel, const std::set<std::size_t>& statements) {
    std::set<std::string> routines;
    for (const std::size_t statement : statements)
        routines.insert(kernel.statements[statement].blasRoutine);
    return fmt::format("{} ({})", joinStrings(std::vector(std::from_range, routines), ", "),
                       formatStatementLabels(kernel, statements));
}

std::string describeBlasTiming(const Variant& variant) {
    if (const std::set<std::size_t> replaced = findReplacedBlasStatements(variant);
        !replaced.empty())
        return fmt::format("The steps replace {} by loops. The file may run that through BLAS, "
                           "which Loopwright cannot time, so this is no gain over the file.",
                           formatBlasCalls(*variant.kernel, replaced));
    const std::set<std::size_t> kept = findKeptBlasStatements(variant);
    return kept.empty() ? ""
                        : fmt::format("{} is timed as plain loops. The file may run that through "
                                      "BLAS, which Loopwright cannot time.",
                                      formatBlasCalls(*variant.kernel, kept));
}

} // namespace lw
