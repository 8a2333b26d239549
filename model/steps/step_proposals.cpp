#include "model/steps/step_proposals.h"

#include "model/steps/repairs.h"
#include "model/steps/step_definition.h"
#include "model/support/errors.h"

#include <fmt/core.h>

namespace lw {
namespace {

/// Returns the labels of the arrays that are accessed in the loop that `step` names.
StepArgumentList listArraysInLoop(const Variant& variant, const StepSignature& signature,
                                  const BoundArguments& arguments) {
    std::set<std::size_t> arrays;
    for (std::size_t index = 0; index < signature.parameters.size(); ++index)
        if (signature.parameters[index].kind == ArgumentKind::Reference &&
            signature.parameters[index].referentKind == ReferentKind::Loop)
            for (const std::size_t statement :
                 getStatements(variant.schedule, resolveLoop(variant, arguments.getString(index))))
                for (const Access& access : variant.kernel->statements[statement].accesses)
                    arrays.insert(access.array);
    constexpr std::size_t maxArrayCount = 8;
    StepArgumentList labels;
    for (const std::size_t array : arrays)
        if (labels.size() < maxArrayCount)
            labels.emplace_back(variant.kernel->arrays[array].label);
    return labels;
}

/// Returns the steps that differ from `step` in one number or array. Some may be out of range.
std::vector<Step> listStepVariations(const Variant& variant, const Step& step) {
    const StepSignature& signature = getStepDefinition(step.verb).signature;
    const std::vector<StepArgumentList> boundArguments = bindArguments(signature, step.arguments);
    std::vector<Step> variations;
    for (std::size_t index = 0, position = 0; index < boundArguments.size();
         position += boundArguments[index++].size()) {
        const StepParameter& parameter = signature.parameters[index];
        if (boundArguments[index].empty())
            continue;
        StepArgumentList values;
        if (parameter.kind == ArgumentKind::Integer)
            values = {1L, -1L, 2L, -2L, 4L};
        else if (parameter.referentKind == ReferentKind::Array)
            values = listArraysInLoop(variant, signature, {signature, step.arguments});
        for (const StepArgument& value : values)
            if (value != step.arguments[position])
                variations.emplace_back(step).arguments[position] = value;
    }
    return variations;
}

/// Returns `step` with fewer and fewer sized loops. A single one would only be a strip-mining.
std::vector<Step> listShallowerTilings(Step step) {
    std::vector<Step> tilings;
    while (step.arguments.size() > 2 && std::holds_alternative<LoopSize>(step.arguments.back())) {
        step.arguments.pop_back();
        tilings.push_back(step);
    }
    return tilings;
}

std::optional<StepProposal> findLegalStep(const Variant& variant,
                                          const std::vector<Step>& candidates) {
    for (const Step& candidate : candidates)
        if (const StepOutcome outcome = checkSteps(variant, {candidate});
            outcome.legality == Legality::Legal)
            return StepProposal{candidate, outcome, {}};
    return std::nullopt;
}

bool isStepApplicable(const Variant& variant, const Step& step) {
    try {
        applyStep(variant, step);
        return true;
    } catch (const DiagnosticError&) {
        return false;
    }
}

} // namespace

StepOutcome checkSteps(const Variant& variant, const std::vector<Step>& steps) {
    try {
        const Variant result = applySteps(variant, steps);
        const Kernel& kernel = *result.kernel;
        const Verdict verdict = checkLegality(result, 1);
        StepOutcome outcome{true, verdict.legality, describeVerdict(kernel, verdict), ""};
        for (const ViolatedDependence& violation : verdict.violations)
            outcome.violatedDependence =
                fmt::format("{} {} → {} on {}", toString(violation.kind),
                            kernel.statements[violation.source.statement].label,
                            kernel.statements[violation.target.statement].label,
                            kernel.arrays[violation.array].label);
        return outcome;
    } catch (const DiagnosticError& error) {
        return {false, Legality::Unknown, error.what(), ""};
    }
}

std::vector<Step> findShortestRepair(const Variant& variant, const std::vector<Step>& steps) {
    if (checkLegality(variant, 0).legality != Legality::Legal)
        return {};
    const std::vector<std::vector<Step>> repairs = findRepairs(variant, steps);
    return repairs.empty() ? std::vector<Step>() : repairs.front();
}

std::optional<Step> findApplicableStep(const Variant& variant, const Step& step,
                                       ArgumentPolicy policy) {
    if (isStepApplicable(variant, step))
        return step;
    if (policy == ArgumentPolicy::Variable)
        for (const Step& variation : listStepVariations(variant, step))
            if (isStepApplicable(variant, variation))
                return variation;
    return std::nullopt;
}

StepProposal proposeStep(const Variant& variant, const Step& step, ArgumentPolicy policy) {
    StepProposal proposal{step, checkSteps(variant, {step}), {}};
    if (proposal.outcome.legality == Legality::Legal)
        return proposal;
    const bool isVariable = policy == ArgumentPolicy::Variable;
    if (isVariable)
        if (const auto legalProposal = findLegalStep(variant, listStepVariations(variant, step)))
            return *legalProposal;
    if (proposal.outcome.legality == Legality::Illegal)
        proposal.repair = findShortestRepair(variant, {step});
    return isVariable && proposal.repair.empty()
               ? findLegalStep(variant, listShallowerTilings(step)).value_or(proposal)
               : proposal;
}

std::vector<std::string> listReferences(const Variant& variant, ReferentKind kind) {
    std::vector<std::string> references;
    if (kind == ReferentKind::Array) {
        references.reserve(variant.kernel->arrays.size());
        for (const Array& array : variant.kernel->arrays)
            references.push_back(array.label);
        return references;
    }
    for (std::size_t index = 0; index < variant.schedule.scheduledStatements.size(); ++index) {
        const std::string statement = formatStatementReference(variant, index);
        if (kind != ReferentKind::Statement)
            for (const LoopDimension& loopDimension :
                 variant.schedule.scheduledStatements[index].loopDimensions)
                references.push_back(fmt::format("{}.{}", statement, loopDimension.name));
        if (kind != ReferentKind::Loop)
            references.push_back(statement);
    }
    return references;
}

} // namespace lw
