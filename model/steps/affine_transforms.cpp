// The steps that change a loop's schedule function: shift, scale, reverse, skew and wavefront.
#include "model/kernel/schedule_export.h"
#include "model/steps/index_expression.h"
#include "model/steps/step_table.h"
#include "model/support/limits.h"

#include <algorithm>

namespace lw {
namespace {

/// If the loop reference names a statement, only that statement's schedule function is transformed.
template <class Transform>
void transformScheduleFunction(Variant& variant, const BoundArguments& arguments,
                               const Transform& transform) {
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(0));
    const std::vector<std::size_t> selectedStatements =
        resolveQualifier(variant, arguments.getString(0));
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        if (selectedStatements.empty() || std::ranges::contains(selectedStatements, index)) {
            ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
            Affine& scheduleFunction =
                scheduledStatement.loopDimensions[loop.depth].scheduleFunction;
            scheduleFunction = transform(*scheduleFunction, scheduledStatement);
        }
}

/// Adds `factor` times the induction variable at `sourceDepth` to that at `depth`, for every
/// statement in `scope`.
void skewLoop(Schedule& schedule, ScheduleNode scope, std::size_t depth, std::size_t sourceDepth,
              long factor) {
    for (std::size_t index = scope.begin; index < scope.end; ++index) {
        std::vector<LoopDimension>& loopDimensions =
            schedule.scheduledStatements[index].loopDimensions;
        loopDimensions[depth].scheduleFunction =
            (*loopDimensions[depth].scheduleFunction)
                .add((*loopDimensions[sourceDepth].scheduleFunction).scale(factor));
    }
}

Variant applyShift(Variant variant, const BoundArguments& arguments) {
    if (!arguments.isString(1)) {
        transformScheduleFunction(variant, arguments,
                                  [&](const isl::aff& scheduleFunction, const ScheduledStatement&) {
                                      return scheduleFunction.add_constant(arguments.getInteger(1));
                                  });
        return variant;
    }
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(0));
    const isl::aff amount = parseIndexExpression(
        variant, resolveReferenceStatement(variant, arguments.getString(0), loop), loop.depth,
        arguments.getString(1));
    transformScheduleFunction(
        variant, arguments,
        [&](const isl::aff& scheduleFunction, const ScheduledStatement& scheduledStatement) {
            return scheduleFunction.add(
                amount.pullback(getInductionVariables(scheduledStatement, loop.depth)));
        });
    return variant;
}

Variant applyScale(Variant variant, const BoundArguments& arguments) {
    const long factor = arguments.getInteger(1);
    transformScheduleFunction(variant, arguments,
                              [&](const isl::aff& scheduleFunction, const ScheduledStatement&) {
                                  return scheduleFunction.scale(factor);
                              });
    return variant;
}

Variant applyReverse(Variant variant, const BoundArguments& arguments) {
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(0));
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        Affine& scheduleFunction =
            variant.schedule.scheduledStatements[index].loopDimensions[loop.depth].scheduleFunction;
        scheduleFunction = (*scheduleFunction).neg();
    }
    return variant;
}

Variant applySkew(Variant variant, const BoundArguments& arguments) {
    const LoopChain chain =
        resolveLoopChain(variant, {arguments.getString(0), arguments.getString(1)});
    skewLoop(variant.schedule,
             getEnclosingLoop(variant.schedule, chain.scheduledStatement,
                              std::ranges::max(chain.depths)),
             chain.depths[0], chain.depths[1], arguments.findInteger(2).value_or(1));
    return variant;
}

/// The outermost loop iterates over the sum of all named loops, and the second becomes parallel.
Variant applyWavefront(Variant variant, const BoundArguments& arguments) {
    LoopChain chain = resolveLoopChain(variant, arguments.getValues<std::string>(0));
    std::ranges::sort(chain.depths);
    Schedule& schedule = variant.schedule;
    for (std::size_t index = 1; index < chain.depths.size(); ++index)
        skewLoop(schedule,
                 getEnclosingLoop(schedule, chain.scheduledStatement, chain.depths[index]),
                 chain.depths[0], chain.depths[index], 1);
    for (const std::size_t depth : chain.depths) {
        const ScheduleNode loop = getEnclosingLoop(schedule, chain.scheduledStatement, depth);
        LoopAnnotations annotations = getLoopDimension(schedule, loop).annotations;
        annotations.isParallel = depth == chain.depths[1];
        setAnnotations(schedule, loop, annotations);
    }
    return variant;
}

StepArgumentList generateShiftArguments(const SelectedLoop& selectedLoop,
                                        const RandomIndexSource& random) {
    StepArgumentList amounts{1, -1, 2, -2};
    amounts.append_range(listExampleExpressions(selectedLoop));
    return {selectedLoop.formatReference(), pickRandomElement(amounts, random)};
}

/// Suggests skewing by the enclosing loop. For an outermost loop, its inner loop is skewed.
SuggestedArguments suggestSkewArguments(const SelectedLoop& selectedLoop) {
    const std::size_t innerDepth = std::max<std::size_t>(selectedLoop.loop.depth, 1);
    if (innerDepth >= selectedLoop.getLoopCount())
        return std::nullopt;
    return StepArgumentList{selectedLoop.formatReference(innerDepth),
                            selectedLoop.formatReference(innerDepth - 1), 1};
}

StepArgumentList generateSkewArguments(const SelectedLoop& selectedLoop,
                                       const RandomIndexSource& random) {
    StepArgumentList arguments = generateLoopPair(selectedLoop, random);
    arguments.emplace_back(pickRandomElement<long>({1, -1, 2, -2}, random));
    return arguments;
}

SuggestedArguments suggestWavefrontArguments(const SelectedLoop& selectedLoop) {
    const std::size_t innerDepth = selectedLoop.loop.depth + 1;
    if (innerDepth >= selectedLoop.getLoopCount())
        return std::nullopt;
    return StepArgumentList{selectedLoop.formatReference(),
                            selectedLoop.formatReference(innerDepth)};
}

} // namespace

StepDefinition defineShiftStep() {
    StepParameter amount = makeIntegerParameter(
        "AMOUNT", -limits::maxStepArgument, limits::maxStepArgument, IntegerConstraint::NonZero);
    amount.acceptsExpression = true;
    return {.signature = {"shift", {makeLoopParameter(), amount}},
            .help = "Delay the statement in this loop by a number of iterations.",
            .apply = applyShift,
            .menuGroup = StepMenuGroup::IndexTransforms,
            .menuEntries = {{"Shift…", "", makeDefaultSuggester({1})}},
            .generateArguments = generateShiftArguments,
            .example = {"for (long i = 0; i < n; i++) {\n"
                        "  a[i] = 1;\n"
                        "  b[i] = 2;\n"
                        "}",
                        "shift S1.i 1"}};
}

StepDefinition defineSkewStep() {
    return {
        .signature = {"skew",
                      {makeLoopParameter(), makeReferenceParameter("BY_LOOP", ReferentKind::Loop),
                       makeOptional(makeIntegerParameter("FACTOR", -limits::maxStepArgument,
                                                         limits::maxStepArgument,
                                                         IntegerConstraint::NonZero))}},
        .help = "Add a multiple of the second loop's index to the first's.",
        .apply = applySkew,
        .menuGroup = StepMenuGroup::IndexTransforms,
        .menuEntries = {{"Skew…", "", makeLoopSuggester(suggestSkewArguments)}},
        .generateArguments = generateSkewArguments,
        .example = {"for (long i = 0; i < n; i++)\n"
                    "  for (long j = 0; j < n; j++)\n"
                    "    A[i][j] = 0;",
                    "skew j i 2"}};
}

StepDefinition defineReverseStep() {
    return {.signature = {"reverse", {makeLoopParameter()}},
            .help = "Run the loop backwards.",
            .apply = applyReverse,
            .menuGroup = StepMenuGroup::IndexTransforms,
            .menuEntries = {{"Reverse", "", makeDefaultSuggester()}},
            .generateArguments = makeDefaultGenerator(),
            .example = {"for (long i = 0; i < n; i++)\n"
                        "  a[i] = 0;",
                        "reverse i"}};
}

StepDefinition defineScaleStep() {
    return {.signature = {"scale",
                          {makeLoopParameter(),
                           makeIntegerParameter("FACTOR", 2, limits::maxStepArgument)}},
            .help = "Multiply the statement's index in this loop by a factor.",
            .apply = applyScale,
            .menuGroup = StepMenuGroup::IndexTransforms,
            .menuEntries = {{"Scale…", "", makeDefaultSuggester({2})}},
            .generateArguments = makeDefaultGenerator({2, 3}),
            .example = {"for (long i = 0; i < n; i++)\n"
                        "  a[i] = 0;",
                        "scale i 2"}};
}

StepDefinition defineWavefrontStep() {
    return {
        .signature = {"wavefront", {makeRepeated(makeLoopParameter(), 2, limits::maxDimensions)}},
        .help = "Run the diagonals of these loops in turn, each in parallel.",
        .apply = applyWavefront,
        .menuGroup = StepMenuGroup::IndexTransforms,
        .menuEntries = {{"Wavefront…", "", makeLoopSuggester(suggestWavefrontArguments)}},
        .generateArguments = generateLoopPair,
        .example = {"for (long i = 1; i < n; i++)\n"
                    "  for (long j = 1; j < n; j++)\n"
                    "    A[i][j] = A[i - 1][j] + A[i][j - 1];",
                    "wavefront i j"}};
}

} // namespace lw
