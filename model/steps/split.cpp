// split i 10:   for i in 0..n: S   =>   for i in 0..9: S
//                                       for i in 10..n: S
#include "model/kernel/schedule_export.h"
#include "model/steps/nest_edits.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

namespace lw {
namespace {

/// `firstIterations` is a set of { [outer induction variables, induction variable] }.
void splitByInductionVariables(Schedule& schedule, ScheduleNode loop,
                               const isl::set& firstIterations) {
    splitLoop(schedule, loop, [&](const ScheduledStatement& scheduledStatement) -> Set {
        return firstIterations.preimage(getInductionVariables(scheduledStatement, loop.depth + 1));
    });
}

Variant applySplit(Variant variant, const BoundArguments& arguments) {
    const LoopChain chain = resolveLoopChain(variant, {arguments.getString(0)});
    const ScheduleNode loop =
        getEnclosingLoop(variant.schedule, chain.scheduledStatement, chain.depths[0]);
    std::vector<std::string> inductionVariables;
    for (std::size_t depth = 0; depth <= loop.depth; ++depth)
        inductionVariables.push_back(variant.schedule.scheduledStatements[chain.scheduledStatement]
                                         .loopDimensions[depth]
                                         .name);
    const std::string& splitPoint = arguments.getString(1);
    isl::set firstIterations;
    try {
        firstIterations = parseSet(fmt::format(
            "[{}] -> {{ [{}] : {} < ({}) }}", joinStrings(variant.kernel->parameters, ", "),
            joinStrings(inductionVariables, ", "), inductionVariables.back(), splitPoint));
    } catch (const InputError&) {
        throw InputError(quoteExcerpt(splitPoint) +
                         " is not affine in the parameters and the outer loops");
    }
    splitByInductionVariables(variant.schedule, loop, stripTupleNames(firstIterations));
    return variant;
}

Variant applyPeel(Variant variant, const BoundArguments& arguments) {
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(0));
    const long count = arguments.findInteger(1).value_or(1);
    const isl::set values = computeInductionVariableValues(variant.schedule, loop);
    const int lastDimension = static_cast<int>(loop.depth);
    const isl::aff inductionVariable = makeCoordinateAff(values.space(), loop.depth);
    const isl::map dropInnermost =
        callIsl(isl_map_project_out, values.space().universe_set().identity(), isl_dim_out,
                lastDimension, 1);
    const isl::map iterationToLoopValues = dropInnermost.apply_range(dropInnermost.reverse())
                                               .intersect_range(values)
                                               .apply_range(inductionVariable.as_map());
    const isl::val peelDistance = values.stride(lastDimension).mul(count);
    const isl::pw_aff boundary =
        count >= 0
            ? iterationToLoopValues.lexmin_pw_multi_aff().at(0).add_constant(peelDistance)
            : iterationToLoopValues.lexmax_pw_multi_aff().at(0).add_constant(peelDistance.add(1));
    splitByInductionVariables(variant.schedule, loop,
                              isl::pw_aff(inductionVariable).lt_set(boundary));
    return variant;
}

/// Suggests the index 4, or the nearest one that leaves iterations on both sides.
SuggestedArguments suggestSplitArguments(const SelectedLoop& selectedLoop) {
    const isl::set values =
        computeInductionVariableValues(selectedLoop.variant.schedule, selectedLoop.loop)
            .project_out_all_params();
    const int lastDimension = static_cast<int>(selectedLoop.loop.depth);
    const isl::val splitPoint = makeIslValue(4)
                                    .max(values.dim_min_val(lastDimension).add(1))
                                    .min(values.dim_max_val(lastDimension));
    if (!splitPoint.is_int())
        return std::nullopt;
    return StepArgumentList{selectedLoop.formatReference(), formatIslObject(splitPoint)};
}

StepArgumentList generateSplitArguments(const SelectedLoop& selectedLoop,
                                        const RandomIndexSource& random) {
    std::vector<std::string> splitPoints{"1", "2"};
    for (const std::string& parameter : selectedLoop.variant.kernel->parameters)
        splitPoints.insert(splitPoints.end(),
                           {parameter + " - 1", fmt::format("floor({}/2)", parameter)});
    return {selectedLoop.formatReference(), pickRandomElement(splitPoints, random)};
}

} // namespace

StepDefinition defineSplitStep() {
    return {.signature = {"split", {makeLoopParameter(), makeExpressionParameter("AT")}},
            .help =
                "Split the loop where its index reaches a number, or an expression such as n/2.",
            .apply = applySplit,
            .menuGroup = StepMenuGroup::IndexTransforms,
            .menuEntries = {{"Split…", "", makeLoopSuggester(suggestSplitArguments)}},
            .generateArguments = generateSplitArguments,
            .example = {"for (long i = 0; i < n; i++)\n"
                        "  for (long j = 0; j < n; j++)\n"
                        "    A[i][j] = 0;",
                        "split j i"}};
}

StepDefinition definePeelStep() {
    return {.signature = {"peel",
                          {makeLoopParameter(),
                           makeOptional(makeIntegerParameter("COUNT", -limits::maxStepArgument,
                                                             limits::maxStepArgument))}},
            .help = "Peel this many leading iterations, or trailing ones if negative.",
            .apply = applyPeel,
            .menuGroup = StepMenuGroup::IndexTransforms,
            .menuEntries = {{"Peel…", "", makeDefaultSuggester({1})}},
            .generateArguments = makeDefaultGenerator({1, -1, 2, -2}),
            .example = {"for (long i = 0; i < 64; i++)\n"
                        "  a[i] = 0;",
                        "peel i -1"}};
}

} // namespace lw
