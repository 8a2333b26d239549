#include "model/formats/openscop/writable_steps.h"

#include "model/analysis/legality.h"
#include "model/history/imported_steps.h"
#include "model/steps/step.h"

#include <algorithm>

namespace lw::openscop {
namespace {

/// Decides legality without bodies and fast-math flags, so that no reduction may be reordered.
class AccessOnlyChecker {
public:
    explicit AccessOnlyChecker(Kernel kernel) {
        for (Statement& statement : kernel.statements)
            statement.body.reset();
        kernel.fastMathFlags = {};
        kernel.originalSchedule = withoutAnnotations(std::move(kernel.originalSchedule));
        kernel_ = std::make_shared<const Kernel>(std::move(kernel));
    }

    bool isLegal(const Schedule& schedule) const {
        return checkLegality({kernel_, schedule}, 0).legality == Legality::Legal;
    }

    bool isLegalWith(Schedule schedule, ScheduleNode loop, LoopAnnotations annotations) const {
        setAnnotations(schedule, loop, annotations);
        return isLegal(schedule);
    }

private:
    std::shared_ptr<const Kernel> kernel_;
};

/// Returns the schedule of `variant` with the annotations that can be written.
Schedule selectAnnotations(const Variant& variant, const AccessOnlyChecker& checker,
                           std::vector<std::string>& omittedSteps) {
    const Schedule serialSchedule = withoutAnnotations(variant.schedule);
    Schedule schedule = serialSchedule;
    for (const ScheduleNode loop : getLoops(schedule)) {
        const LoopAnnotations requested = getLoopDimension(variant.schedule, loop).annotations;
        LoopAnnotations accepted;
        const auto tryAnnotations = [&](bool isWritable, LoopAnnotations annotations,
                                        const char* verb, long factor) {
            if (isWritable && checker.isLegalWith(schedule, loop, annotations)) {
                accepted = annotations;
                return;
            }
            Step step{verb, {formatLoopReference(variant, loop)}};
            if (factor > 0)
                step.arguments.emplace_back(factor);
            omittedSteps.push_back(formatStep(step));
        };
        if (requested.isParallel)
            tryAnnotations(true, {.isParallel = true}, "parallel", 0);
        // The vector directive has no width: it asserts that the loop carries no dependence.
        if (requested.vectorWidth > 0)
            tryAnnotations(checker.isLegalWith(serialSchedule, loop, {.isParallel = true}),
                           {accepted.isParallel, requested.vectorWidth}, "vectorize",
                           requested.vectorWidth);
        if (requested.unrollFactor > 0)
            tryAnnotations(
                requested.isJammed,
                {accepted.isParallel, accepted.vectorWidth, requested.unrollFactor, true},
                requested.isJammed ? "jam" : "unroll", requested.unrollFactor);
        setAnnotations(schedule, loop, accepted);
    }
    return schedule;
}

} // namespace

ImportableSchedule selectWritableSteps(const Exploration& exploration) {
    const AccessOnlyChecker checker(*getSourceKernel(exploration.variant.kernel));
    const std::vector<std::string> steps = getSteps(exploration);
    std::size_t stepCount = steps.size();
    Variant variant = exploration.variant;
    if (!checker.isLegal(withoutAnnotations(variant.schedule))) {
        std::vector variants{createExploration(exploration.program, variant.kernel->name).variant};
        variants.reserve(steps.size() + 1);
        for (const std::string& step : steps)
            variants.push_back(applyStep(variants.back(), step));
        while (stepCount > 0 && !checker.isLegal(withoutAnnotations(variants[stepCount].schedule)))
            --stepCount;
        variant = variants[stepCount];
    }

    ImportableSchedule result;
    result.exploration.program = exploration.program;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        constexpr std::array<std::string_view, 3> unwritableVerbs{"pack", "expand", "privatize"};
        const bool isWritten =
            index < stepCount &&
            !std::ranges::contains(unwritableVerbs, parseStep(steps[index]).verb);
        (isWritten ? result.exploration.edits : result.omittedSteps).push_back(steps[index]);
    }
    result.exploration.variant.kernel = getSourceKernel(variant.kernel);
    result.exploration.variant.schedule = selectAnnotations(variant, checker, result.omittedSteps);
    return result;
}

} // namespace lw::openscop
