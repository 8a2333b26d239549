// reorder k j:   for j { S0; for k: S1 }   =>   for j: S0
//                                               for k, for j: S1
#include "model/steps/loop_moves.h"
#include "model/steps/nest_edits.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"
#include "model/support/limits.h"

#include <algorithm>

namespace lw {
namespace {

Variant applyReorder(Variant variant, const BoundArguments& arguments) {
    const LoopChain chain = resolveLoopChain(variant, arguments.getValues<std::string>(0));
    std::vector<std::size_t> sortedDepths = chain.depths;
    std::ranges::sort(sortedDepths);
    if (sortedDepths == chain.depths)
        throw InputError("the loops are in that order already");
    std::vector<std::size_t> permutation = makeIdentityPermutation(sortedDepths.back() + 1);
    for (std::size_t index = 0; index < sortedDepths.size(); ++index)
        permutation[sortedDepths[index]] = chain.depths[index];
    permuteLoops(variant.schedule, chain.scheduledStatement, permutation);
    return variant;
}

} // namespace

StepDefinition defineReorderStep() {
    return {.signature = {"reorder", {makeRepeated(makeLoopParameter(), 2, limits::maxDimensions)}},
            .help = "Put the loops in this order, outermost first.",
            .apply = applyReorder,
            .menuGroup = StepMenuGroup::Structure,
            .menuEntries = {{"Move Outward", "Alt+Up", makeMoveSuggester(LoopMove::Kind::Outward),
                             "Interchange with the loop around it."},
                            {"Move Inward", "Alt+Down", makeMoveSuggester(LoopMove::Kind::Inward),
                             "Interchange with the loop inside it."}},
            .generateArguments = generateLoopPair,
            .example = {"for (long i = 0; i < n; i++)\n"
                        "  for (long j = 0; j < n; j++)\n"
                        "    A[j][i] = 0;",
                        "reorder j i"}};
}

} // namespace lw
