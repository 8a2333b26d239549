#include "model/steps/step_definition.h"

#include "model/polyhedral/isl_context.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {

std::optional<SelectedLoop> StepSelection::findLoop() const {
    if (!node || !isLoop(variant.schedule, *node))
        return std::nullopt;
    return SelectedLoop{variant, *node, scheduledStatement};
}

ArgumentSuggester
makeLoopSuggester(std::function<SuggestedArguments(const SelectedLoop&)> suggestForLoop) {
    return [suggest = std::move(suggestForLoop)](const StepSelection& selection) {
        return selection.findLoop().and_then(suggest);
    };
}

ArgumentSuggester makeDefaultSuggester(StepArgumentList trailingArguments) {
    return makeLoopSuggester(
        [suffix = std::move(trailingArguments)](const SelectedLoop& selectedLoop) {
            StepArgumentList arguments{selectedLoop.formatReference()};
            arguments.append_range(suffix);
            return arguments;
        });
}

std::string pickRandomLoop(const SelectedLoop& selectedLoop, const RandomIndexSource& random) {
    return selectedLoop.formatReference(random(selectedLoop.getLoopCount()));
}

std::string pickRandomNode(const Variant& variant, const RandomIndexSource& random) {
    return formatNodeReference(variant,
                               pickRandomElement(getScheduleNodes(variant.schedule), random));
}

std::string pickRandomArray(const SelectedLoop& selectedLoop, const RandomIndexSource& random) {
    const Variant& variant = selectedLoop.variant;
    const Kernel& kernel = *variant.kernel;
    const std::vector<Access>& accesses =
        kernel
            .statements[variant.schedule.scheduledStatements[selectedLoop.scheduledStatement]
                            .statement]
            .accesses;
    return accesses.empty() ? pickRandomElement(kernel.arrays, random).label
                            : kernel.arrays[pickRandomElement(accesses, random).array].label;
}

ArgumentGenerator makeDefaultGenerator(StepArgumentList secondArguments) {
    return [choices = std::move(secondArguments)](const SelectedLoop& selectedLoop,
                                                  const RandomIndexSource& random) {
        StepArgumentList arguments{selectedLoop.formatReference()};
        if (!choices.empty())
            arguments.push_back(pickRandomElement(choices, random));
        return arguments;
    };
}

StepArgumentList listExampleExpressions(const SelectedLoop& selectedLoop) {
    const Variant& variant = selectedLoop.variant;
    StepArgumentList expressions;
    if (!variant.kernel->parameters.empty())
        expressions.emplace_back(variant.kernel->parameters.front() + " - 1");
    if (selectedLoop.loop.depth > 0)
        expressions.emplace_back(
            variant.schedule.scheduledStatements[selectedLoop.scheduledStatement]
                .loopDimensions[selectedLoop.loop.depth - 1]
                .name);
    return expressions;
}

StepArgumentList generateLoopPair(const SelectedLoop& selectedLoop,
                                  const RandomIndexSource& random) {
    return {selectedLoop.formatReference(), pickRandomLoop(selectedLoop, random)};
}

const std::vector<StepDefinition>& getStepDefinitions() {
    static const std::vector<StepDefinition> definitions = [] {
        std::vector<StepDefinition> result;
        result.reserve(stepTable.size());
        for (const auto defineStep : stepTable)
            result.push_back(defineStep());
        return result;
    }();
    return definitions;
}

const StepDefinition& getStepDefinition(std::string_view verb) {
    for (const StepDefinition& definition : getStepDefinitions())
        if (definition.signature.verb == verb)
            return definition;
    std::vector<std::string> verbs;
    for (const StepDefinition& definition : getStepDefinitions())
        verbs.push_back(definition.signature.verb);
    std::ranges::sort(verbs);
    throw InputError("there is no step " + quoteExcerpt(verb) + "; there are " +
                     joinStrings(verbs, ", "));
}

std::optional<Step> generateStep(const StepDefinition& definition, const Variant& variant,
                                 const RandomIndexSource& random) {
    const std::vector<ScheduleNode> loops = getLoops(variant.schedule);
    if (loops.empty())
        return std::nullopt;
    const ScheduleNode loop = pickRandomElement(loops, random);
    const SelectedLoop selectedLoop{variant, loop, loop.begin + random(loop.end - loop.begin)};
    return withBudget(analysisBudget, "generating a step", [&] {
        return Step{definition.signature.verb, definition.generateArguments(selectedLoop, random)};
    });
}

} // namespace lw
