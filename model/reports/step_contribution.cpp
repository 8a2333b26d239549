#include "model/reports/step_contribution.h"

#include "model/analysis/legality.h"
#include "model/steps/step_definition.h"
#include "model/support/errors.h"

#include <algorithm>

namespace lw {

StepReplay replaySteps(const Exploration& exploration, const StepReplay& previousReplay) {
    StepReplay replay{
        getSteps(exploration),
        {createExploration(exploration.program, exploration.variant.kernel->name).variant}};
    bool isCommonPrefix = !previousReplay.variants.empty() &&
                          previousReplay.variants.front().kernel == replay.variants.front().kernel;
    replay.variants.reserve(replay.steps.size() + 1);
    for (std::size_t index = 0; index < replay.steps.size(); ++index) {
        isCommonPrefix = isCommonPrefix && index < previousReplay.steps.size() &&
                         previousReplay.steps[index] == replay.steps[index];
        if (index + 1 == replay.steps.size())
            replay.variants.push_back(exploration.variant);
        else
            replay.variants.push_back(isCommonPrefix
                                          ? previousReplay.variants[index + 1]
                                          : applyStep(replay.variants.back(), replay.steps[index]));
    }
    return replay;
}

std::expected<Variant, StepContribution> omitStep(const StepReplay& replay, std::size_t stepIndex) {
    using Kind = StepContribution::Kind;
    const auto reject = [](Kind kind, std::string detail = {}) {
        return std::unexpected(StepContribution{.kind = kind, .detail = std::move(detail)});
    };
    Variant variant = replay.variants[stepIndex];
    if (getStepDefinition(parseStep(replay.steps[stepIndex]).verb).changesResults &&
        variant.kernel != replay.variants[stepIndex + 1].kernel &&
        variant.kernel->fastMathFlags == replay.variants[stepIndex + 1].kernel->fastMathFlags)
        return reject(Kind::DefinesResults);
    for (std::size_t index = stepIndex + 1; index < replay.steps.size(); ++index)
        try {
            variant = applyStep(variant, replay.steps[index]);
        } catch (const InputError&) {
            return reject(Kind::NeededByLaterStep, replay.steps[index]);
        }
    const Variant& fullVariant = replay.variants.back();
    if (variant.kernel->fastMathFlags == fullVariant.kernel->fastMathFlags &&
        std::ranges::equal(variant.kernel->arrays, fullVariant.kernel->arrays, {}, &Array::storage,
                           &Array::storage) &&
        computeSignature(variant.schedule) == computeSignature(fullVariant.schedule))
        return reject(Kind::NoEffect);
    const Verdict verdict = checkLegality(variant, 0);
    if (verdict.legality == Legality::Illegal)
        return reject(Kind::NeededForLegality);
    if (verdict.legality == Legality::Unknown)
        return reject(Kind::Failed,
                      "the schedule without it is not proved legal: " + verdict.unknownReason);
    return variant;
}

} // namespace lw
