// The table of steps. To add a step, define it in a new file of this directory, list it here, and
// describe it in docs/steps.md.
#pragma once

#include "model/steps/step_definition.h"

#include <array>

namespace lw {

StepDefinition defineAllowStep();
StepDefinition defineAutoscheduleStep();
StepDefinition defineBodyStep();
StepDefinition defineDistributeStep();
StepDefinition defineExpandStep();
StepDefinition defineFuseStep();
StepDefinition defineJamStep();
StepDefinition defineMoveStep();
StepDefinition definePackStep();
StepDefinition defineParallelStep();
StepDefinition definePeelStep();
StepDefinition definePrivatizeStep();
StepDefinition defineReorderStep();
StepDefinition defineReverseStep();
StepDefinition defineScaleStep();
StepDefinition defineScheduleStep();
StepDefinition defineSeparateStep();
StepDefinition defineSerialStep();
StepDefinition defineShiftStep();
StepDefinition defineSinkStep();
StepDefinition defineSkewStep();
StepDefinition defineSplitStep();
StepDefinition defineStripmineStep();
StepDefinition defineTileStep();
StepDefinition defineUnrollStep();
StepDefinition defineVectorizeStep();
StepDefinition defineWavefrontStep();

/// In the order of the Transform menu.
inline constexpr std::array stepTable{
    defineReorderStep,   defineMoveStep,   defineDistributeStep, defineSeparateStep,
    defineFuseStep,      defineSinkStep,   defineTileStep,       defineStripmineStep,
    defineShiftStep,     defineSkewStep,   defineReverseStep,    defineScaleStep,
    defineWavefrontStep, defineSplitStep,  definePeelStep,       defineParallelStep,
    defineVectorizeStep, defineUnrollStep, defineJamStep,        definePackStep,
    defineSerialStep,    defineExpandStep, definePrivatizeStep,  defineAutoscheduleStep,
    defineScheduleStep,  defineBodyStep,   defineAllowStep};

} // namespace lw
