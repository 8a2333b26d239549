// fuse S0.i S1.j:   for i: S0   =>   for i { S0; S1 }
//                   for j: S1
#include "model/steps/loop_moves.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"

#include <algorithm>

namespace lw {
namespace {

ScheduleNode getNextLoop(const Schedule& schedule, ScheduleNode loop) {
    if (loop.end == schedule.scheduledStatements.size() ||
        !isLoop(schedule, {loop.end, loop.end + 1, loop.depth}))
        throw InputError("no loop of the same depth comes directly after " +
                         getLoopDimension(schedule, loop).name);
    return getEnclosingLoop(schedule, loop.end, loop.depth);
}

LoopAnnotations intersectAnnotations(LoopAnnotations lhs, LoopAnnotations rhs) {
    return {lhs.isParallel && rhs.isParallel, std::min(lhs.vectorWidth, rhs.vectorWidth),
            std::min(lhs.unrollFactor, rhs.unrollFactor), lhs.isJammed && rhs.isJammed};
}

Variant applyFuse(Variant variant, const BoundArguments& arguments) {
    Schedule& schedule = variant.schedule;
    ScheduleNode firstLoop = resolveLoop(variant, arguments.getString(0));
    ScheduleNode secondLoop = arguments.hasArgument(1)
                                  ? resolveLoop(variant, arguments.getString(1))
                                  : getNextLoop(schedule, firstLoop);
    if (secondLoop.begin < firstLoop.begin)
        std::swap(firstLoop, secondLoop);
    if (firstLoop == secondLoop)
        throw InputError("both arguments name the same loop");
    if (firstLoop.depth != secondLoop.depth)
        throw InputError("the loops are at different depths");
    if (firstLoop.end != secondLoop.begin)
        throw InputError("other statements lie between the loops");

    // The enclosing loops are fused too. Each keeps the annotations that both loops have.
    const std::size_t firstUnsharedDepth =
        schedule.scheduledStatements[secondLoop.begin].sharedDepth;
    schedule.scheduledStatements[secondLoop.begin].sharedDepth = firstLoop.depth + 1;
    for (std::size_t depth = firstUnsharedDepth; depth <= firstLoop.depth; ++depth) {
        const LoopAnnotations lhs =
            schedule.scheduledStatements[firstLoop.begin].loopDimensions[depth].annotations;
        const LoopAnnotations rhs =
            schedule.scheduledStatements[secondLoop.begin].loopDimensions[depth].annotations;
        setAnnotations(schedule, getEnclosingLoop(schedule, firstLoop.begin, depth),
                       intersectAnnotations(lhs, rhs));
    }
    return variant;
}

} // namespace

StepDefinition defineFuseStep() {
    return {.signature = {"fuse", {makeLoopParameter(), makeOptional(makeLoopParameter())}},
            .help = "Merge with the adjacent loop.",
            .apply = applyFuse,
            .menuGroup = StepMenuGroup::Structure,
            .menuEntries = {{"Fuse", "Ctrl+U", makeMoveSuggester(LoopMove::Kind::Fuse)}},
            .generateArguments = makeDefaultGenerator(),
            .example = {"for (long i = 0; i < n; i++)\n"
                        "  a[i] = 1;\n"
                        "for (long j = 0; j < n; j++)\n"
                        "  b[j] = a[j];",
                        "fuse i j"}};
}

} // namespace lw
