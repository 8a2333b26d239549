// Passes a loop, or the whole kernel, to isl's scheduler, which fuses, skews and reorders for
// locality and parallelism.
#include "model/analysis/schedule_import.h"
#include "model/analysis/value_dependences.h"
#include "model/kernel/schedule_export.h"
#include "model/steps/nest_edits.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"

#include <isl/schedule.h>

namespace lw {
namespace {

/// Returns the dependences between the scheduled statements in `node` that the enclosing loops do
/// not carry.
isl::union_map collectDependencesWithin(const Variant& variant, ScheduleNode node) {
    isl::union_map result = isl::union_map::empty(getIslContext());
    const DependenceChecker checker(variant);
    const auto valueDependences = getValueDependences(variant.kernel);
    for (const DependentPairs& dependence : *valueDependences)
        checker.forEachStatementPair(dependence, [&](std::size_t source, std::size_t target,
                                                     const ClassifiedPairs& classifiedPairs) {
            if (!node.contains(source) || !node.contains(target))
                return;
            std::vector<OptionalPairs> innerPairs{classifiedPairs.loopIndependent};
            for (std::size_t depth = node.depth; depth < classifiedPairs.forward.size(); ++depth)
                innerPairs.insert(innerPairs.end(), {classifiedPairs.forward[depth],
                                                     classifiedPairs.backward[depth]});
            for (const OptionalPairs& pairs : innerPairs)
                if (pairs)
                    result = result.unite(pairs->set_domain_tuple(makeScheduledStatementId(source))
                                              .set_range_tuple(makeScheduledStatementId(target)));
        });
    return result.coalesce();
}

Variant applyAutoschedule(Variant variant, const BoundArguments& arguments) {
    const bool isMaxFusion = arguments.hasArgument(1) && arguments.getString(1) == "fusion=max";
    const bool isMinFusion = arguments.hasArgument(1) && !isMaxFusion;
    Schedule& schedule = variant.schedule;
    const ScheduleNode node = arguments.hasArgument(0)
                                  ? resolveLoop(variant, arguments.getString(0))
                                  : ScheduleNode{0, schedule.scheduledStatements.size(), 0};
    std::vector<ScheduledStatement> scheduledStatements;
    std::vector<isl::map> times;
    isl::union_set instances = isl::union_set::empty(getIslContext());
    for (std::size_t index = node.begin; index < node.end; ++index) {
        ScheduledStatement scheduledStatement = schedule.scheduledStatements[index];
        scheduledStatement.loopDimensions.resize(node.depth);
        instances = instances.unite(callIsl(isl_set_set_tuple_id, *scheduledStatement.instances,
                                            makeScheduledStatementId(index)));
        times.push_back(
            isl::map::empty((*scheduledStatement.instances).space().add_unnamed_tuple(0)));
        scheduledStatements.push_back(std::move(scheduledStatement));
    }

    // Large coefficients give loops that are legal but unprofitable.
    constexpr int maxCoefficient = 8;
    isl_options_set_schedule_max_coefficient(getIslContext(), maxCoefficient);
    isl_options_set_schedule_whole_component(getIslContext(), static_cast<int>(isMaxFusion));
    isl_options_set_schedule_serialize_sccs(getIslContext(), static_cast<int>(isMinFusion));
    const isl::union_map dependences = collectDependencesWithin(variant, node);
    const isl::schedule_constraints constraints = isl::schedule_constraints::on_domain(instances)
                                                      .set_context(*variant.kernel->context)
                                                      .set_validity(dependences)
                                                      .set_coincidence(dependences)
                                                      .set_proximity(dependences);
    isl_schedule* computedSchedule = isl_schedule_constraints_compute_schedule(constraints.copy());
    if (computedSchedule == nullptr)
        throw InputError("isl's scheduler finds no schedule");
    isl::manage(computedSchedule).map().foreach_map([&](const isl::map& relation) {
        const std::size_t relativeIndex =
            parseScheduledStatementId(relation.domain_tuple_id()) - node.begin;
        times[relativeIndex] = normalizeRelation(
            *variant.kernel,
            variant.kernel->statements[scheduledStatements[relativeIndex].statement], relation);
    });
    replaceNode(schedule, node, buildNestFromTimes(*variant.kernel, scheduledStatements, times));
    return variant;
}

SuggestedArguments suggestAutoscheduleArguments(const StepSelection& selection) {
    return makeDefaultSuggester()(selection).value_or(StepArgumentList());
}

} // namespace

StepDefinition defineAutoscheduleStep() {
    return {.signature = {"autoschedule",
                          {makeOptional(makeLoopParameter()),
                           makeOptional(makeKeywordParameter({"fusion=max", "fusion=min"}))}},
            .help = "Let isl's scheduler arrange the loop, or the whole kernel.",
            .apply = applyAutoschedule,
            .menuGroup = StepMenuGroup::Advanced,
            .menuEntries = {{"Schedule with isl", "", suggestAutoscheduleArguments}},
            .generateArguments = makeDefaultGenerator(),
            .example = {"for (long i = 0; i < n; i++)\n"
                        "  a[i] = 1;\n"
                        "for (long i = 0; i < n; i++)\n"
                        "  b[i] = a[i];",
                        "autoschedule"}};
}

} // namespace lw
