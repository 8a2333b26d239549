#include "model/formats/openscop/loop_directives.h"

#include "model/analysis/legality.h"
#include "model/kernel/schedule_export.h"
#include "model/steps/step.h"
#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw::openscop {
namespace {

/// Without `scatnames`, the dimensions have CLooG's names: c1, c2 and so on.
std::optional<std::size_t> findScatteringDimension(const std::vector<std::string>& names,
                                                   const std::string& name,
                                                   std::size_t dimensionCount) {
    for (std::size_t index = 0; index < dimensionCount; ++index)
        if (name == (index < names.size() ? names[index] : fmt::format("c{}", index + 1)))
            return index;
    return std::nullopt;
}

/// Returns the depth of the loop that iterates over `dimension` of `times`: the outermost that,
/// with the loops around it, determines that dimension. There is none if earlier dimensions do.
std::optional<std::size_t> findLoopDepth(const ScheduledStatement& scheduledStatement,
                                         const isl::map& times, std::size_t dimension) {
    const auto selectDimensions = [&](std::size_t first, std::size_t end) {
        const isl::map prefix =
            callIsl(isl_map_project_out, times, isl_dim_out, end, times.range_tuple_dim() - end);
        return callIsl(isl_map_project_out, prefix, isl_dim_out, 0, first);
    };
    const isl::map value = selectDimensions(dimension, dimension + 1);
    const auto isDeterminedBy = [&](const isl::map& outerValues) {
        return outerValues.reverse().apply_range(value).is_single_valued();
    };
    if (isDeterminedBy(selectDimensions(0, dimension)))
        return std::nullopt;
    for (std::size_t depth = 0; depth < scheduledStatement.loopDimensions.size(); ++depth)
        if (isDeterminedBy(getInductionVariables(scheduledStatement, depth + 1).as_map()))
            return depth;
    return std::nullopt;
}

Step makeAnnotationStep(const Variant& variant, ScheduleNode loop, LoopAnnotations annotations) {
    const std::string reference = formatLoopReference(variant, loop);
    if (annotations.isParallel)
        return {"parallel", {reference}};
    return {annotations.isJammed && !isInnermost(variant.schedule, loop) ? "jam" : "unroll",
            {reference, annotations.unrollFactor}};
}

std::vector<ScheduleNode> findDirectiveLoops(const Schedule& schedule,
                                             const LoopDirective& directive,
                                             const std::vector<std::string>& dimensionNames,
                                             const std::vector<ConvertedStatement>& statements,
                                             const std::vector<std::size_t>& kernelStatements) {
    std::vector<ScheduleNode> loops;
    for (std::size_t index = 0; index < schedule.scheduledStatements.size(); ++index) {
        const ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        for (const std::size_t fileIndex : directive.statements) {
            const ConvertedStatement& statement = statements[fileIndex];
            if ((!loops.empty() && loops.back().contains(index)) || !statement.times ||
                kernelStatements[fileIndex] != scheduledStatement.statement ||
                statement.domain.is_disjoint(*scheduledStatement.instances))
                continue;
            if (const auto dimension = findScatteringDimension(
                    dimensionNames, directive.dimensionName, statement.times->range_tuple_dim()))
                if (const auto depth =
                        findLoopDepth(scheduledStatement, *statement.times, *dimension))
                    loops.push_back(getEnclosingLoop(schedule, index, *depth));
        }
    }
    return loops;
}

} // namespace

std::vector<ProgramNote> applyLoopDirectives(Kernel& kernel, const Scop& scop,
                                             const std::vector<ConvertedStatement>& statements,
                                             const std::vector<std::size_t>& kernelStatements) {
    const std::vector<LoopDirective> directives = readLoopDirectives(scop);
    if (directives.empty())
        return {};
    const std::vector<std::string> dimensionNames =
        readNames(findExtension(scop.extensions, "scatnames"));
    const Variant baseline = makeBaselineVariant(std::make_shared<const Kernel>(kernel));
    std::vector<Step> steps;
    for (const LoopDirective& directive : directives)
        for (const ScheduleNode loop : findDirectiveLoops(
                 baseline.schedule, directive, dimensionNames, statements, kernelStatements))
            if (Step step = makeAnnotationStep(baseline, loop, directive.annotations);
                !std::ranges::contains(steps, step))
                steps.push_back(std::move(step));

    // Returns why `addedSteps` were not applied. One check of all steps is usually enough.
    Variant variant = baseline;
    const auto tryApplySteps = [&](const std::vector<Step>& addedSteps) -> std::string {
        try {
            Variant candidate = applySteps(variant, addedSteps);
            const Verdict verdict = checkLegality(candidate, 1);
            if (verdict.legality != Legality::Legal)
                return describeVerdict(kernel, verdict);
            variant = std::move(candidate);
            return {};
        } catch (const InputError& error) {
            return error.getDiagnostic().message + '.';
        }
    };
    std::vector<ProgramNote> notes;
    if (!tryApplySteps(steps).empty())
        for (const Step& step : steps)
            if (const std::string reason = tryApplySteps({step}); !reason.empty())
                notes.emplace_back(fmt::format("The file's directive \"{}\" is ignored: {}",
                                               formatStep(step), reason));
    kernel.originalSchedule = std::move(variant.schedule);
    return notes;
}

} // namespace lw::openscop
