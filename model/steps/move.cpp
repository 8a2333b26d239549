// move S1 before S0:   for i { S0; S1 }   =>   for i { S1; S0 }
#include "model/steps/loop_moves.h"
#include "model/steps/nest_edits.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"

#include <algorithm>

namespace lw {
namespace {

Variant applyMove(Variant variant, const BoundArguments& arguments) {
    const std::string& side = arguments.getString(1);
    Schedule& schedule = variant.schedule;
    const ScheduleNode movedNode = resolveNode(variant, arguments.getString(0));
    const ScheduleNode anchorNode = resolveNode(variant, arguments.getString(2));
    if (movedNode == anchorNode || !areSiblings(schedule, movedNode, anchorNode))
        throw InputError(arguments.getString(0) + " and " + arguments.getString(2) +
                         " must be different children of the same loop");

    const std::size_t insertionIndex = side == "before" ? anchorNode.begin : anchorNode.end;
    if (insertionIndex == movedNode.begin || insertionIndex == movedNode.end)
        throw InputError(arguments.getString(0) + " is there already");
    const ScheduleNode affectedRange{std::min(insertionIndex, movedNode.begin),
                                     std::max(insertionIndex, movedNode.end), movedNode.depth};
    std::vector<ScheduledStatement> scheduledStatements(
        schedule.scheduledStatements.begin() + static_cast<long>(affectedRange.begin),
        schedule.scheduledStatements.begin() + static_cast<long>(affectedRange.end));
    scheduledStatements.front().sharedDepth = movedNode.depth;
    std::ranges::rotate(
        scheduledStatements,
        scheduledStatements.begin() +
            static_cast<long>((insertionIndex < movedNode.begin ? movedNode.begin : movedNode.end) -
                              affectedRange.begin));
    replaceNode(schedule, affectedRange, std::move(scheduledStatements));
    return variant;
}

StepArgumentList generateMoveArguments(const SelectedLoop& selectedLoop,
                                       const RandomIndexSource& random) {
    return {pickRandomNode(selectedLoop.variant, random), random(2) == 0 ? "before" : "after",
            pickRandomNode(selectedLoop.variant, random)};
}

} // namespace

StepDefinition defineMoveStep() {
    return {
        .signature = {"move",
                      {makeReferenceParameter("NODE", ReferentKind::Node),
                       makeKeywordParameter({"before", "after"}),
                       makeReferenceParameter("SIBLING", ReferentKind::Node)}},
        .help = "Move a loop or statement among its siblings.",
        .apply = applyMove,
        .menuGroup = StepMenuGroup::Structure,
        .menuEntries = {{"Move Earlier", "Alt+Shift+Up", makeMoveSuggester(LoopMove::Kind::Before),
                         "Swap with the sibling before it."},
                        {"Move Later", "Alt+Shift+Down", makeMoveSuggester(LoopMove::Kind::After),
                         "Swap with the sibling after it."}},
        .generateArguments = generateMoveArguments,
        .example = {"for (long i = 0; i < n; i++) {\n"
                    "  a[i] = 1;\n"
                    "  b[i] = 2;\n"
                    "}",
                    "move S1 before S0"}};
}

} // namespace lw
