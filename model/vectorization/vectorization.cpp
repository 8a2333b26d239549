#include "model/vectorization/vectorization.h"

#include "model/analysis/loop_traits.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/steps/vector_plan.h"
#include "model/vectorization/vector_accesses.h"
#include "model/vectorization/vector_blockers.h"
#include "model/vectorization/vector_forms.h"
#include "model/vectorization/vector_variables.h"

#include <algorithm>
#include <span>

namespace lw {
namespace {

std::span<const ScheduledStatement> getLoopStatements(const Variant& variant, ScheduleNode loop) {
    return std::span(variant.schedule.scheduledStatements)
        .subspan(loop.begin, loop.end - loop.begin);
}

bool isVectorizable(const Variant& variant, ScheduleNode loop, bool isIndependent) {
    const auto isOpaque = [&](const ScheduledStatement& scheduledStatement) {
        return !variant.kernel->statements[scheduledStatement.statement].unsupportedReason.empty();
    };
    if (std::ranges::any_of(getLoopStatements(variant, loop), isOpaque) ||
        !findNestedVectorLoops(variant.schedule, loop).empty())
        return false;
    // Unroll-and-jam interleaves iterations of an outer loop in one execution of this one.
    const auto isJammed = [](const LoopDimension& loopDimension) {
        return loopDimension.annotations.isJammed;
    };
    return (isIndependent &&
            std::ranges::none_of(variant.schedule.scheduledStatements[loop.begin].loopDimensions,
                                 isJammed)) ||
           planVectorization(variant, loop, 2).isSafe;
}

void addOperations(const Variant& variant, ScheduleNode loop, VectorReport& report) {
    const Kernel& kernel = *variant.kernel;
    std::set<long> elementBits;
    for (const ScheduledStatement& scheduledStatement : getLoopStatements(variant, loop)) {
        const Statement& statement = kernel.statements[scheduledStatement.statement];
        for (const Access& access : statement.accesses)
            elementBits.insert(8 *
                               static_cast<long>(getByteSize(kernel.arrays[access.array].type)));
        for (LaneOperation& operation :
             collectLaneOperations(getEffectiveBody(kernel, statement), kernel.fastMathFlags))
            if (!std::ranges::contains(report.operations, operation))
                report.operations.push_back(std::move(operation));
    }
    report.elementBits.assign(elementBits.begin(), elementBits.end());
}

VectorReport describeLoop(const Variant& variant, ScheduleNode loop) {
    VectorReport report{isVectorizable(variant, loop, false)};
    report.width = getLoopDimension(variant.schedule, loop).annotations.vectorWidth;
    if (report.width == 0)
        report.width = report.isVectorizable ? planVectorization(variant, loop).width
                                             : computeNaturalWidth(variant, loop);
    report.variables = classifyLaneVariables(variant, loop);
    report.accesses = classifyLaneAccesses(variant, loop);
    for (const LaneVariable& variable : report.variables) {
        if (variable.maxSafeWidth)
            report.maxSafeWidth =
                std::min(*variable.maxSafeWidth, report.maxSafeWidth.value_or(maxVectorWidth));
        if (variable.role == LaneVariable::Role::Private)
            std::erase_if(report.accesses, [&](const LaneAccess& access) {
                return access.location.access &&
                       variant.kernel->statements[access.location.statement]
                               .accesses[*access.location.access]
                               .array == variable.array;
            });
    }
    addOperations(variant, loop, report);
    report.masks = findLaneMasks(variant, loop);
    report.hasRemainder = hasRemainderIterations(variant.schedule, loop, report.width);
    return report;
}

} // namespace

std::vector<bool> findVectorizableLoops(const Variant& variant) {
    std::vector<bool> verdicts = findParallelLoops(variant);
    runWithinBudget(analysisBudget, "finding the vectorizable loops", [&] {
        for (std::size_t index = 0; const ScheduleNode loop : getLoops(variant.schedule)) {
            verdicts[index] = isVectorizable(variant, loop, verdicts[index]);
            ++index;
        }
    });
    return verdicts;
}

VectorReport buildVectorReport(const Variant& variant, ScheduleNode loop) {
    return withBudget(analysisBudget, "the report on this loop", [&] {
        VectorReport report = describeLoop(variant, loop);
        if (!report.isVectorizable)
            addBlockers(variant, loop, report);
        return report;
    });
}

} // namespace lw
