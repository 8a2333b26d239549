// sink S1 S0.k:   for k in 0..j-1: S0   =>   for k in 0..j { if k < j: S0; if k == j: S1 }
//                 S1
#include "model/kernel/schedule_export.h"
#include "model/steps/index_expression.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"

namespace lw {
namespace {

/// Returns [outer induction variables] -> the induction variable's value one past the last
/// iteration of `scheduledStatement` if `isAfter`, else one before its first.
isl::aff computeAdjacentIteration(const ScheduledStatement& scheduledStatement, std::size_t depth,
                                  bool isAfter) {
    const isl::map outerToInductionVariable =
        (*scheduledStatement.loopDimensions[depth].scheduleFunction)
            .as_map()
            .intersect_domain(*scheduledStatement.instances)
            .apply_domain(getInductionVariables(scheduledStatement, depth).as_map());
    const isl::pw_multi_aff bound = (isAfter ? outerToInductionVariable.lexmax_pw_multi_aff()
                                             : outerToInductionVariable.lexmin_pw_multi_aff())
                                        .coalesce();
    if (bound.n_piece() != 1)
        throw InputError("the loop's bound on that side is not one affine expression");
    isl::aff adjacentIteration;
    bound.foreach_piece([&](const isl::set&, const isl::multi_aff& boundFunction) {
        adjacentIteration = boundFunction.at(0).add_constant(isAfter ? 1 : -1);
    });
    return adjacentIteration;
}

Variant applySink(Variant variant, const BoundArguments& arguments) {
    Schedule& schedule = variant.schedule;
    const ScheduleNode sunkNode = resolveNode(variant, arguments.getString(0));
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(1));
    const bool isAfter = sunkNode.begin == loop.end;
    if (!areSiblings(schedule, sunkNode, loop) || (!isAfter && sunkNode.end != loop.begin))
        throw InputError(arguments.getString(0) + " must be directly before or after the loop");
    const std::size_t referenceStatement =
        resolveReferenceStatement(variant, arguments.getString(1), loop);

    const isl::aff iteration =
        arguments.hasArgument(2)
            ? parseIndexExpression(variant, referenceStatement, loop.depth, arguments.getString(2))
            : computeAdjacentIteration(schedule.scheduledStatements[referenceStatement], loop.depth,
                                       isAfter);
    LoopDimension loopDimension =
        schedule.scheduledStatements[referenceStatement].loopDimensions[loop.depth];
    loopDimension.name = makeUniqueLoopName(schedule, sunkNode, loopDimension.name, "_");
    loopDimension.packs.clear();
    for (std::size_t index = sunkNode.begin; index < sunkNode.end; ++index) {
        ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        loopDimension.scheduleFunction =
            iteration.pullback(getInductionVariables(scheduledStatement, loop.depth));
        scheduledStatement.loopDimensions.insert(scheduledStatement.loopDimensions.begin() +
                                                     static_cast<long>(loop.depth),
                                                 loopDimension);
        scheduledStatement.sharedDepth += index > sunkNode.begin ? 1 : 0;
    }
    schedule.scheduledStatements[isAfter ? sunkNode.begin : loop.begin].sharedDepth =
        loop.depth + 1;
    return variant;
}

/// Suggests the loop directly before the selected node, or else the loop directly after it.
SuggestedArguments suggestSinkArguments(const StepSelection& selection) {
    if (!selection.node)
        return std::nullopt;
    const Variant& variant = selection.variant;
    const ScheduleNode node = *selection.node;
    for (const ScheduleNode loop : getLoops(variant.schedule))
        if ((loop.end == node.begin || loop.begin == node.end) &&
            areSiblings(variant.schedule, node, loop))
            return StepArgumentList{formatNodeReference(variant, node),
                                    formatLoopReference(variant, loop)};
    return std::nullopt;
}

StepArgumentList generateSinkArguments(const SelectedLoop& selectedLoop,
                                       const RandomIndexSource& random) {
    StepArgumentList arguments{pickRandomNode(selectedLoop.variant, random),
                               selectedLoop.formatReference()};
    if (random(3) == 0) {
        StepArgumentList iterations = listExampleExpressions(selectedLoop);
        iterations.emplace_back("1");
        arguments.push_back(pickRandomElement(iterations, random));
    }
    return arguments;
}

} // namespace

StepDefinition defineSinkStep() {
    return {.signature = {"sink",
                          {makeReferenceParameter("NODE", ReferentKind::Node), makeLoopParameter(),
                           makeOptional(makeExpressionParameter("AT"))}},
            .help = "Make the selection an extra first or last iteration of the adjacent loop.",
            .apply = applySink,
            .menuGroup = StepMenuGroup::Structure,
            .menuEntries = {{"Sink…", "", suggestSinkArguments}},
            .generateArguments = generateSinkArguments,
            .example = {"for (long i = 0; i < n; i++) {\n"
                        "  for (long j = 0; j < i; j++)\n"
                        "    a[i] -= A[i][j] * a[j];\n"
                        "  a[i] /= A[i][i];\n"
                        "}",
                        "sink S1 j; reorder j i"}};
}

} // namespace lw
