#include "model/steps/step.h"

#include "model/analysis/declared_threads.h"
#include "model/analysis/packing.h"
#include "model/polyhedral/isl_context.h"
#include "model/steps/step_definition.h"
#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

/// Any step that moves loops can break these rules, so they are checked after each.
void checkNest(const Schedule& schedule) {
    if (schedule.scheduledStatements.size() > limits::maxScheduledStatements)
        throw LimitExceeded("the nest would hold over " +
                            std::to_string(limits::maxScheduledStatements) + " statements");
    for (const ScheduledStatement& scheduledStatement : schedule.scheduledStatements) {
        if (scheduledStatement.loopDimensions.size() > limits::maxDimensions)
            throw LimitExceeded("the nest would be over " + std::to_string(limits::maxDimensions) +
                                " loops deep");
        std::vector<std::string> parallelLoops;
        std::vector<std::string> vectorizedLoops;
        long copyCount = 1;
        for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions) {
            copyCount *= std::max(1L, loopDimension.annotations.unrollFactor);
            if (copyCount > limits::maxUnrolledCopies)
                throw InputError("a statement would be unrolled more than " +
                                 std::to_string(limits::maxUnrolledCopies) + " times");
            if (loopDimension.annotations.isParallel)
                parallelLoops.push_back(loopDimension.name);
            if (loopDimension.annotations.vectorWidth > 0)
                vectorizedLoops.push_back(loopDimension.name);
        }
        if (parallelLoops.size() > 1)
            throw InputError(joinStrings(parallelLoops, " and ") +
                             " cannot both be parallel: the outer one "
                             "already takes every thread");
        if (vectorizedLoops.size() > 1)
            throw InputError(joinStrings(vectorizedLoops, " and ") +
                             " cannot both be vectorized: one is inside the other");
    }
}

std::vector<std::string> splitScript(std::string_view script, std::string_view separators) {
    std::vector<std::string> steps(1);
    int braceDepth = 0;
    bool isInComment = false;
    for (char character : script) {
        character = character == '\r' ? '\n' : character;
        isInComment = character != '\n' && (isInComment || character == '#');
        if (isInComment)
            continue;
        braceDepth += static_cast<int>(character == '{') - static_cast<int>(character == '}');
        if (braceDepth <= 0 && separators.contains(character))
            steps.emplace_back();
        else
            steps.back() += character;
    }
    for (std::string& step : steps)
        step = trimWhitespace(replaceControlCharacters(step));
    std::erase(steps, "");
    return steps;
}

/// Calls `function`, and adds the step `text` to the context of its errors.
template <class Function>
auto withStepContext(std::string_view text, const Function& function) {
    return withErrorContext("step " + quoteExcerpt(text), function);
}

Variant applyDefinition(const Variant& variant, const Step& step) {
    const StepDefinition& definition = getStepDefinition(step.verb);
    const BoundArguments arguments(definition.signature, step.arguments);
    const auto applyTo = [&](const Variant& input) { return definition.apply(input, arguments); };
    Variant result = withBudget(analysisBudget, "the step", [&] {
        // `serial` is the step that removes the threads that a graph declares.
        return step.verb == "serial" ? applyTo(variant)
                                     : transformUnderDeclaredThreads(variant, applyTo);
    });
    checkNest(result.schedule);
    runWithinBudget(analysisBudget, "the step", [&] { checkPacks(result); });
    const bool isScheduleChanged = result.schedule != variant.schedule;
    const bool mayBeUnchanged =
        definition.mayRepeatOpenMpDirective && usesThreads(variant.kernel->originalSchedule);
    if (result.kernel == variant.kernel && !isScheduleChanged && !mayBeUnchanged)
        throw InputError(definition.unchangedMessage);
    // After an edit, the nest defines the order of iterations that had equal times.
    if (isScheduleChanged && !definition.replacesSchedule)
        result.schedule.nonInjectiveTimes.clear();
    return result;
}

std::string formatStepArgument(const StepArgument& argument) {
    if (const auto* value = std::get_if<long>(&argument))
        return std::to_string(*value);
    if (const auto* loopSize = std::get_if<LoopSize>(&argument))
        return loopSize->loop + '=' + std::to_string(loopSize->size);
    return std::get<std::string>(argument);
}

} // namespace

std::vector<std::string> splitSteps(std::string_view script) {
    return splitScript(script, ";\n");
}

std::vector<std::string> splitEdits(std::string_view script) {
    return splitScript(script, "\n");
}

Step parseStep(std::string_view text) {
    return withStepContext(text, [trimmedText = trimWhitespace(text)] {
        const std::string_view verb = trimmedText.substr(0, trimmedText.find_first_of(" {["));
        const StepSignature& signature = getStepDefinition(verb).signature;
        Step step{signature.verb, {}};
        for (const StepArgumentList& values : bindArguments(
                 signature, tokenizeArguments(signature, trimmedText.substr(verb.size()))))
            step.arguments.append_range(values);
        return step;
    });
}

std::vector<Step> parseScript(std::string_view script) {
    std::vector<Step> steps;
    for (const std::string& text : splitSteps(script))
        steps.push_back(parseStep(text));
    return steps;
}

std::string formatStep(const Step& step) {
    std::string text = step.verb;
    for (const StepArgument& argument : step.arguments)
        text.append(" ").append(formatStepArgument(argument));
    return text;
}

std::vector<std::string> formatSteps(const std::vector<Step>& steps) {
    std::vector<std::string> texts(steps.size());
    std::ranges::transform(steps, texts.begin(), formatStep);
    return texts;
}

std::string formatScript(const std::vector<Step>& steps) {
    return joinStrings(formatSteps(steps), "; ");
}

Variant applyStep(const Variant& variant, const Step& step) {
    return withStepContext(formatStep(step), [&] { return applyDefinition(variant, step); });
}

Variant applyStep(const Variant& variant, const std::string& text) {
    const Step step = parseStep(text);
    return withStepContext(text, [&] { return applyDefinition(variant, step); });
}

Variant applySteps(Variant variant, const std::vector<Step>& steps) {
    for (const Step& step : steps)
        variant = applyStep(variant, step);
    return variant;
}

Variant applyScript(Variant variant, std::string_view script) {
    for (const std::string& step : splitSteps(script))
        variant = applyStep(variant, step);
    return variant;
}

} // namespace lw
