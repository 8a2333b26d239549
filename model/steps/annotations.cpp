// The steps that change a loop's annotations, but not its position in the nest.
#include "model/steps/expand.h"
#include "model/steps/step_table.h"
#include "model/steps/vector_plan.h"
#include "model/support/errors.h"

#include <utility>

namespace lw {
namespace {

template <class Update>
Variant updateAnnotations(Variant variant, ScheduleNode loop, const Update& update) {
    LoopAnnotations annotations = getLoopDimension(variant.schedule, loop).annotations;
    update(annotations);
    setAnnotations(variant.schedule, loop, annotations);
    return variant;
}

Variant setUnrollFactor(Variant variant, const BoundArguments& arguments, bool isJammed) {
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(0));
    if (isJammed && isInnermost(variant.schedule, loop))
        throw InputError("there is no inner loop to jam the copies into; use unroll");
    return updateAnnotations(std::move(variant), loop, [&](LoopAnnotations& annotations) {
        annotations.unrollFactor = arguments.getInteger(1);
        annotations.isJammed = isJammed;
    });
}

Variant applyParallel(Variant variant, const BoundArguments& arguments) {
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(0));
    return updateAnnotations(std::move(variant), loop,
                             [](LoopAnnotations& annotations) { annotations.isParallel = true; });
}

Variant applyVectorize(Variant variant, const BoundArguments& arguments) {
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(0));
    const VectorPlan plan = planVectorization(variant, loop, arguments.findInteger(1));
    if (plan.width == getLoopDimension(variant.schedule, loop).annotations.vectorWidth)
        return variant;
    for (const std::size_t scalar : plan.privatizedScalars)
        variant = expandArray(std::move(variant), scalar, loop, Storage::Private);
    return updateAnnotations(std::move(variant), loop, [&](LoopAnnotations& annotations) {
        annotations.vectorWidth = plan.width;
    });
}

Variant applyUnroll(Variant variant, const BoundArguments& arguments) {
    return setUnrollFactor(std::move(variant), arguments, false);
}

Variant applyJam(Variant variant, const BoundArguments& arguments) {
    return setUnrollFactor(std::move(variant), arguments, true);
}

Variant applySerial(Variant variant, const BoundArguments& arguments) {
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(0));
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        variant.schedule.scheduledStatements[index].loopDimensions[loop.depth].packs.clear();
    setAnnotations(variant.schedule, loop, {});
    return variant;
}

} // namespace

StepDefinition defineParallelStep() {
    return {.signature = {"parallel", {makeLoopParameter()}},
            .help = "Divide the loop's iterations among the threads.",
            .apply = applyParallel,
            .unchangedMessage = "the loop is parallel already",
            .mayRepeatOpenMpDirective = true,
            .menuGroup = StepMenuGroup::Annotations,
            .menuEntries = {{"Parallel", "Ctrl+L", makeDefaultSuggester()}},
            .generateArguments = makeDefaultGenerator(),
            .example = {"for (long i = 0; i < n; i++)\n"
                        "  a[i] = 0;",
                        "parallel i"}};
}

StepDefinition defineVectorizeStep() {
    return {.signature = {"vectorize",
                          {makeLoopParameter(),
                           makeOptional(makeIntegerParameter("WIDTH", 2, maxVectorWidth,
                                                             IntegerConstraint::PowerOfTwo))}},
            .help = "Add a width, or omit it for the widest vectors.",
            .apply = applyVectorize,
            .unchangedMessage = "the loop has that width already",
            .menuGroup = StepMenuGroup::Annotations,
            .menuEntries = {{"Vectorize…", "Ctrl+J", makeDefaultSuggester()}},
            .generateArguments = makeDefaultGenerator({2, 4}),
            .example = {"for (long i = 0; i < 64; i++)\n"
                        "  a[i] = b[i] + c[i];",
                        "vectorize i 4"}};
}

StepDefinition defineUnrollStep() {
    return {.signature = {"unroll",
                          {makeLoopParameter(), makeIntegerParameter("FACTOR", 2, maxVectorWidth)}},
            .help = "Replicate the loop's body this many times.",
            .apply = applyUnroll,
            .unchangedMessage = "the loop has that unroll factor already",
            .menuGroup = StepMenuGroup::Annotations,
            .menuEntries = {{"Unroll…", "", makeDefaultSuggester({4})}},
            .generateArguments = makeDefaultGenerator({2, 3}),
            .example = {"for (long i = 0; i < 64; i++)\n"
                        "  a[i] = 0;",
                        "unroll i 2"}};
}

StepDefinition defineJamStep() {
    return {.signature = {"jam",
                          {makeLoopParameter(), makeIntegerParameter("FACTOR", 2, maxVectorWidth)}},
            .help = "Unroll, and merge the copies inside the inner loops.",
            .apply = applyJam,
            .unchangedMessage = "the loop has that unroll-and-jam factor already",
            .menuGroup = StepMenuGroup::Annotations,
            .menuEntries = {{"Unroll and Jam…", "", makeDefaultSuggester({4})}},
            .generateArguments = makeDefaultGenerator({2, 3}),
            .example = {"for (long i = 0; i < 64; i++)\n"
                        "  for (long j = 0; j < 64; j++)\n"
                        "    A[i][j] = B[i][j];",
                        "jam i 2"}};
}

StepDefinition defineSerialStep() {
    return {.signature = {"serial", {makeLoopParameter()}},
            .help = "Remove the parallel, vectorize, unroll and pack annotations.",
            .apply = applySerial,
            .unchangedMessage = "the loop runs one iteration at a time already",
            .menuGroup = StepMenuGroup::Annotations,
            .menuEntries = {{"Serial", "", makeDefaultSuggester()}},
            .generateArguments = makeDefaultGenerator(),
            .example = {"#pragma omp parallel for\n"
                        "for (long i = 0; i < n; i++)\n"
                        "  a[i] = 0;",
                        "serial i"}};
}

} // namespace lw
