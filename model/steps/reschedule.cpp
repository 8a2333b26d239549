// schedule { S0[i, j] -> [0, i, j]; S1[i, j, k] -> [1, i, k, j] } replaces the whole schedule.
// schedule only { S1[i, j, k] -> [i, k, j] } replaces that of the statements that it names.
#include "model/steps/reschedule.h"

#include "model/analysis/schedule_import.h"
#include "model/kernel/schedule_export.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

/// Returns iteration -> time for each statement, or a null relation if `text` does not name it.
std::vector<isl::map> parseTimeRelations(const Kernel& kernel, const std::string& text) {
    // The parameters need not be declared again.
    const std::string parameterDeclaration =
        text.starts_with('{') ? '[' + joinStrings(kernel.parameters, ", ") + "] -> " : "";
    std::vector<isl::map> times(kernel.statements.size());
    parseUnionMap(parameterDeclaration + text).foreach_map([&](const isl::map& relation) {
        if (!relation.has_domain_tuple_id())
            throw InputError("each relation must start with a statement, as in S0[i] -> [i]");
        const std::size_t index = findStatement(kernel, relation.domain_tuple_id().name());
        const Statement& statement = kernel.statements[index];
        isl::map timeRelation = withErrorContext(
            statement.label, [&] { return normalizeRelation(kernel, statement, relation); });
        if (!times[index].is_null()) {
            const unsigned length =
                std::max(timeRelation.range_tuple_dim(), times[index].range_tuple_dim());
            timeRelation =
                padTimeRelation(timeRelation, length).unite(padTimeRelation(times[index], length));
        }
        times[index] = timeRelation;
    });
    return times;
}

/// Moves the statements whose `times` are not null into new top-level nests. These go before the
/// first nest that has such a statement if it begins with one, and otherwise after it.
Schedule rescheduleNamedStatements(const Variant& variant, const std::vector<isl::map>& times) {
    std::vector<ScheduledStatement> namedStatements;
    std::vector<isl::map> namedTimes;
    for (std::size_t index = 0; index < times.size(); ++index)
        if (!times[index].is_null()) {
            namedStatements.push_back({index, variant.kernel->statements[index].domain});
            namedTimes.push_back(times[index]);
        }
    if (namedStatements.empty())
        throw InputError("the relations name no statement");

    const std::vector<ScheduledStatement>& oldStatements = variant.schedule.scheduledStatements;
    const auto isNamed = [&](const ScheduledStatement& scheduledStatement) {
        return !times[scheduledStatement.statement].is_null();
    };
    const std::size_t firstNamedIndex =
        std::ranges::find_if(oldStatements, isNamed) - oldStatements.begin();
    const ScheduleNode nest = getEnclosingLoop(variant.schedule, firstNamedIndex, 0);
    const std::size_t insertionIndex = firstNamedIndex == nest.begin ? nest.begin : nest.end;

    Schedule schedule;
    std::optional<std::size_t> previousIndex;
    for (std::size_t index = 0; index <= oldStatements.size(); ++index) {
        if (index == insertionIndex)
            schedule.scheduledStatements.append_range(
                buildNestFromTimes(*variant.kernel, namedStatements, namedTimes));
        if (index == oldStatements.size() || isNamed(oldStatements[index]))
            continue;
        schedule.scheduledStatements.emplace_back(oldStatements[index]).sharedDepth =
            previousIndex ? getCommonDepth(variant.schedule, *previousIndex, index) : 0;
        previousIndex = index;
    }
    return schedule;
}

Variant applySchedule(Variant variant, const BoundArguments& arguments) {
    const Kernel& kernel = *variant.kernel;
    const bool isPartial = arguments.hasArgument(0);
    std::vector<isl::map> times = parseTimeRelations(kernel, arguments.getString(1));
    for (std::size_t index = 0; index < times.size(); ++index) {
        const Statement& statement = kernel.statements[index];
        if (times[index].is_null() && isPartial)
            continue;
        if (times[index].is_null())
            times[index] = isl::map::empty((*statement.domain).space().add_unnamed_tuple(0));
        withErrorContext("the schedule of " + statement.label,
                         [&] { checkTimeRelation(kernel, statement, times[index]); });
    }
    variant.schedule = isPartial ? rescheduleNamedStatements(variant, times)
                                 : buildScheduleFromTimes(kernel, times);
    return variant;
}

Step makeScheduleStep(const Kernel& kernel, const std::vector<Relation>& times) {
    std::vector<std::string> relationTexts;
    for (std::size_t index = 0; index < times.size(); ++index)
        if (!(*times[index]).is_empty())
            relationTexts.push_back(extractBraceContents(
                formatIslObject(withDomainNames(*times[index], kernel.statements[index].label,
                                                kernel.statements[index].iterators))));
    return {"schedule", {"{ " + joinStrings(relationTexts, "; ") + " }"}};
}

Step makeScheduleStep(const Variant& variant) {
    const std::vector<isl::map> times = computeTimeRelations(variant);
    return makeScheduleStep(*variant.kernel, {times.begin(), times.end()});
}

SuggestedArguments suggestScheduleArguments(const StepSelection& selection) {
    return makeScheduleStep(selection.variant).arguments;
}

/// Generates the current schedule, with the selected statement shifted in the selected loop. For
/// an innermost loop, only the statements of its top-level nest are named.
StepArgumentList generateScheduleArguments(const SelectedLoop& selectedLoop,
                                           const RandomIndexSource& random) {
    Variant variant = selectedLoop.variant;
    Affine& scheduleFunction = variant.schedule.scheduledStatements[selectedLoop.scheduledStatement]
                                   .loopDimensions[selectedLoop.loop.depth]
                                   .scheduleFunction;
    scheduleFunction = (*scheduleFunction).add_constant(pickRandomElement<long>({1, -1}, random));
    if (!isInnermost(variant.schedule, selectedLoop.loop))
        return makeScheduleStep(variant).arguments;
    const ScheduleNode nest = getEnclosingLoop(variant.schedule, selectedLoop.loop.begin, 0);
    return makePartialScheduleStep(variant, getStatements(variant.schedule, nest)).arguments;
}

} // namespace

std::string extractBraceContents(const std::string& text) {
    const std::size_t openBraceIndex = text.find('{');
    return std::string(trimWhitespace(
        std::string_view(text).substr(openBraceIndex + 1, text.size() - openBraceIndex - 2)));
}

std::string formatScheduleStep(const Kernel& kernel, const std::vector<Relation>& times) {
    return formatStep(makeScheduleStep(kernel, times));
}

std::string formatScheduleStep(const Variant& variant) {
    return formatStep(makeScheduleStep(variant));
}

Step makePartialScheduleStep(const Variant& variant, const std::set<std::size_t>& statements) {
    std::vector<Relation> times;
    times.reserve(variant.kernel->statements.size());
    for (const isl::map& relation : computeTimeRelations(variant))
        times.emplace_back(statements.contains(times.size()) ? relation
                                                             : isl::map::empty(relation.space()));
    Step step = makeScheduleStep(*variant.kernel, times);
    if (statements.size() < times.size())
        step.arguments.emplace(step.arguments.begin(), "only");
    return step;
}

StepDefinition defineScheduleStep() {
    return {.signature = {"schedule",
                          {makeOptional(makeKeywordParameter({"only"})),
                           StepParameter{.kind = ArgumentKind::Text, .name = "{ RELATIONS }"}}},
            .help = "Map the iterations of each statement to timestamps, in isl syntax.",
            .apply = applySchedule,
            .replacesSchedule = true,
            .menuGroup = StepMenuGroup::Advanced,
            .menuEntries = {{"Type a Schedule…", "", suggestScheduleArguments}},
            .generateArguments = generateScheduleArguments,
            .example = {"for (long i = 0; i < n; i++)\n"
                        "  for (long j = 0; j < n; j++)\n"
                        "    A[i][j] = 0;",
                        "schedule { S0[i, j] -> [j, -i] }"}};
}

} // namespace lw
