// distribute i:   for i { S0; S1 }   =>   for i: S0
//                                         for i: S1
#include "model/steps/nest_edits.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"

namespace lw {
namespace {

Variant applyDistribute(Variant variant, const BoundArguments& arguments) {
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(0));
    if (loop.end - loop.begin == 1)
        throw InputError("the loop contains only one statement");
    if (arguments.hasArgument(2)) {
        const ScheduleNode node = resolveNode(variant, arguments.getString(2));
        if (node.begin == loop.begin || !loop.contains(node.begin))
            throw InputError(arguments.getString(2) +
                             " must be inside the loop, after its first statement");
        distributeBefore(variant.schedule, node.begin, loop.depth);
        return variant;
    }
    // Perfectly nested inner loops are distributed with it.
    std::vector<ScheduleNode> children = getChildren(variant.schedule, loop);
    while (children.size() == 1)
        children = getChildren(variant.schedule, children.front());
    for (const ScheduleNode child : children)
        distributeBefore(variant.schedule, child.begin, loop.depth);
    return variant;
}

StepArgumentList generateDistributeArguments(const SelectedLoop& selectedLoop,
                                             const RandomIndexSource& /*random*/) {
    if (selectedLoop.scheduledStatement == selectedLoop.loop.begin)
        return {selectedLoop.formatReference()};
    return {selectedLoop.formatReference(), "before",
            formatStatementReference(selectedLoop.variant, selectedLoop.scheduledStatement)};
}

} // namespace

StepDefinition defineDistributeStep() {
    return {.signature = {"distribute",
                          {makeLoopParameter(), makeOptional(makeKeywordParameter({"before"})),
                           makeKeywordOperand(makeReferenceParameter("NODE", ReferentKind::Node))}},
            .help = "Give each child of the loop its own copy of the loop.",
            .apply = applyDistribute,
            .menuGroup = StepMenuGroup::Structure,
            .menuEntries = {{"Distribute", "Ctrl+D", makeDefaultSuggester()}},
            .generateArguments = generateDistributeArguments,
            .example = {"for (long i = 0; i < n; i++) {\n"
                        "  a[i] = 1;\n"
                        "  b[i] = 2;\n"
                        "}",
                        "distribute i"}};
}

} // namespace lw
