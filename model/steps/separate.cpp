// separate i:   for i { S0; S1; S2 }   =>   for i: S2             if S2 feeds S0, and S0 and S1
//                                           for i { S0; S1 }      feed each other
#include "model/analysis/precedence.h"
#include "model/steps/nest_edits.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"

namespace lw {
namespace {

Variant applySeparate(Variant variant, const BoundArguments& arguments) {
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(0));
    const auto groups = findDependenceSccs(variant, loop);
    if (groups.size() == 1)
        throw InputError("all statements of the loop are in one dependence cycle");
    std::vector<ScheduledStatement> replacement;
    for (const std::vector<std::size_t>& group : groups)
        for (std::size_t memberIndex = 0; memberIndex < group.size(); ++memberIndex) {
            ScheduledStatement& scheduledStatement =
                replacement.emplace_back(variant.schedule.scheduledStatements[group[memberIndex]]);
            scheduledStatement.sharedDepth =
                memberIndex == 0
                    ? loop.depth
                    : getCommonDepth(variant.schedule, group[memberIndex - 1], group[memberIndex]);
        }
    replaceNode(variant.schedule, loop, std::move(replacement));
    return variant;
}

} // namespace

StepDefinition defineSeparateStep() {
    return {.signature = {"separate", {makeLoopParameter()}},
            .help = "Distribute the loop as far as its dependences allow.",
            .apply = applySeparate,
            .menuGroup = StepMenuGroup::Structure,
            .menuEntries = {{"Separate", "Ctrl+Shift+D", makeDefaultSuggester()}},
            .generateArguments = makeDefaultGenerator(),
            .example = {"for (long i = 1; i < n; i++) {\n"
                        "  a[i] = b[i - 1] + c[i - 1];\n"
                        "  b[i] = a[i];\n"
                        "  c[i] = 1;\n"
                        "}",
                        "separate i"}};
}

} // namespace lw
