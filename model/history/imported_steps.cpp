#include "model/history/imported_steps.h"

#include "model/analysis/legality.h"
#include "model/history/annotation_steps.h"
#include "model/recovery/recovery.h"
#include "model/steps/reschedule.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace lw {
namespace {

bool isWholeScheduleStep(const std::string& step) {
    const std::string verb = parseStep(step).verb;
    return verb == "schedule" || verb == "autoschedule";
}

void appendImportedStep(ImportedSteps& imported, const std::string& step) {
    imported.variant = applyStep(imported.variant, step);
    imported.steps.push_back(step);
}

/// Steps order all iterations, so they would hide a dependence between two that have equal times.
bool isIllegalOnlyForEqualTimes(const Variant& start, const Schedule& target) {
    if (target.nonInjectiveTimes.empty())
        return false;
    const Legality legality = checkLegality({start.kernel, target}, 0).legality;
    return legality != Legality::Legal &&
           legality !=
               checkLegality({start.kernel, Schedule{target.scheduledStatements}}, 0).legality;
}

std::string computeNestSignature(const Schedule& schedule, ScheduleNode nest) {
    const auto nestStatements =
        std::span(schedule.scheduledStatements).subspan(nest.begin, nest.end - nest.begin);
    return computeSignature(withoutAnnotations({{nestStatements.begin(), nestStatements.end()}}));
}

/// Annotations would constrain the steps that restructure a nest.
void serializeChangedNests(ImportedSteps& imported, const Schedule& target) {
    const Schedule schedule = imported.variant.schedule;
    std::set<std::string> targetSignatures;
    for (const ScheduleNode nest : getTopLevelNodes(target))
        targetSignatures.insert(computeNestSignature(target, nest));
    bool isNestChanged = false;
    for (const ScheduleNode loop : getLoops(schedule)) {
        if (loop.depth == 0)
            isNestChanged = !targetSignatures.contains(computeNestSignature(schedule, loop));
        if (isNestChanged && isAnnotated(schedule, loop))
            appendImportedStep(imported, "serial " + formatLoopReference(imported.variant, loop));
    }
}

ImportedSteps withAnnotationSteps(ImportedSteps imported, const std::vector<std::string>& steps,
                                  bool requiresLegality) {
    for (const std::string& step : steps)
        try {
            Variant variant = applyStep(imported.variant, step);
            if (requiresLegality && checkLegality(variant, 0).legality != Legality::Legal) {
                imported.omissions.push_back(
                    fmt::format("The step {} is omitted, because it cannot be proved legal.",
                                quoteExcerpt(step)));
                continue;
            }
            imported.variant = std::move(variant);
            imported.steps.push_back(step);
        } catch (const DiagnosticError& error) {
            imported.omissions.push_back(fmt::format("Omitted {}.", error.what()));
        }
    return imported;
}

std::optional<Variant> tryApplyLaterScript(const Variant& variant, const std::string& script) {
    try {
        return applyScript(variant, script);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// A `script` that does not apply to `literal` can only mean the loops of `recovered`.
bool preservesLaterScript(const Variant& literal, const Variant& recovered,
                          const std::string& script) {
    if (splitSteps(script).empty() || literal.schedule == recovered.schedule)
        return true;
    const std::optional<Variant> expected = tryApplyLaterScript(literal, script);
    if (!expected)
        return true;
    const std::optional<Variant> actual = tryApplyLaterScript(recovered, script);
    if (!actual)
        return false;
    const ImportedSteps difference = importSchedule(*actual, expected->schedule);
    return difference.steps.empty() && difference.omissions.empty();
}

/// Returns ordinary steps that have the effect of `steps` on `start`.
std::optional<ImportedSteps> findReplacementSteps(const Variant& start,
                                                  const std::vector<std::string>& steps,
                                                  const std::string& laterScript) {
    const Variant literal = applyScript(start, joinStrings(steps, "\n"));
    if (literal.kernel != start.kernel)
        return std::nullopt;
    ImportedSteps imported = importSchedule(start, literal.schedule);
    // `autoschedule` is easier to read than the relations of a remainder.
    const bool allowsRemainder = steps.size() == 1 && parseStep(steps.front()).verb == "schedule";
    if (!hasOrdinaryStep(imported.steps) || !imported.omissions.empty() ||
        (!imported.isComplete && !allowsRemainder) ||
        !preservesLaterScript(literal, imported.variant, laterScript))
        return std::nullopt;
    return imported;
}

} // namespace

Schedule withoutAnnotations(Schedule schedule) {
    for (ScheduledStatement& scheduledStatement : schedule.scheduledStatements)
        for (LoopDimension& loopDimension : scheduledStatement.loopDimensions) {
            loopDimension.annotations = {};
            loopDimension.packs.clear();
        }
    return schedule;
}

bool hasOrdinaryStep(const std::vector<std::string>& steps) {
    return !std::ranges::all_of(steps, isWholeScheduleStep);
}

ImportedSteps importSchedule(const Variant& start, const Schedule& target,
                             const Schedule& annotated, IllegalAnnotations illegalAnnotations) {
    ImportedSteps imported{.variant = start};
    if (isIllegalOnlyForEqualTimes(start, target)) {
        appendImportedStep(imported, withBudget(analysisBudget, "printing the schedule", [&] {
                               return formatScheduleStep(*start.kernel, target.nonInjectiveTimes);
                           }));
        return imported;
    }
    serializeChangedNests(imported, target);
    const RecoveredSteps recovered =
        recoverSteps(imported.variant, withoutAnnotations({target.scheduledStatements}));
    if (recovered.steps.empty()) // The nests differ only in their text.
        imported = {.variant = start};
    imported.isComplete = recovered.isComplete;
    for (const std::string& step : recovered.steps)
        appendImportedStep(imported, step);

    const AnnotationSteps annotationSteps = findAnnotationSteps(imported.variant, annotated);
    imported.omissions = annotationSteps.omissions;
    ImportedSteps result = withAnnotationSteps(imported, annotationSteps.steps, false);
    if (illegalAnnotations == IllegalAnnotations::Omit && !annotationSteps.steps.empty() &&
        checkLegality(result.variant, 0).legality != Legality::Legal &&
        checkLegality(imported.variant, 0).legality == Legality::Legal)
        return withAnnotationSteps(std::move(imported), annotationSteps.steps, true);
    return result;
}

ImportedSteps importSchedule(const Variant& start, const Schedule& target) {
    return importSchedule(start, target, target, IllegalAnnotations::Keep);
}

std::vector<std::string> expandScheduleSteps(Variant start, const std::vector<std::string>& steps,
                                             const std::string& laterScript) {
    std::vector<std::string> result;
    auto step = steps.begin();
    for (; std::any_of(step, steps.end(), isWholeScheduleStep); ++step) {
        if (isWholeScheduleStep(*step)) {
            std::vector<std::string> laterSteps(step + 1, steps.end());
            laterSteps.push_back(laterScript);
            if (auto imported =
                    findReplacementSteps(start, {*step}, joinStrings(laterSteps, "\n"))) {
                result.append_range(imported->steps);
                start = std::move(imported->variant);
                continue;
            }
            // The remaining steps may use loop names that only the literal step gives.
            if (step + 1 != steps.end())
                if (const auto imported =
                        findReplacementSteps(start, {step, steps.end()}, laterScript)) {
                    result.append_range(imported->steps);
                    return result;
                }
        }
        start = applyStep(start, *step);
        result.push_back(*step);
    }
    result.insert(result.end(), step, steps.end());
    return result;
}

} // namespace lw
