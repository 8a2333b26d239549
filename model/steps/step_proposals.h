// What a step would do before it is applied, and the arguments that a menu or a form starts with.
#pragma once

#include "model/analysis/legality.h"
#include "model/steps/step_parameters.h"

namespace lw {

struct StepOutcome {
    bool isApplicable = false;
    Legality legality = Legality::Unknown;
    std::string reason; ///< Why the steps do not apply, or are not legal.
    /// The first violated dependence in a few words, such as "flow S1 → S0 on a".
    std::string violatedDependence;
};

StepOutcome checkSteps(const Variant& variant, const std::vector<Step>& steps);

/// Returns the shortest repair of the illegal `steps`. Empty if there is none, or if `variant` is
/// not legal itself.
std::vector<Step> findShortestRepair(const Variant& variant, const std::vector<Step>& steps);

enum class ArgumentPolicy : std::uint8_t {
    Fixed,
    Variable, ///< A number or an array may be replaced, and a tiling may lose inner loops.
};

/// Returns `step`, or else the first variation of it that applies.
std::optional<Step> findApplicableStep(const Variant& variant, const Step& step,
                                       ArgumentPolicy policy);

struct StepProposal {
    Step step;
    StepOutcome outcome;
    std::vector<Step> repair; ///< Of an illegal step; may be empty.
};

/// Returns the first of these that exists: `step` if it is legal, a legal variation, `step` with a
/// repair, a legal tiling of fewer loops, and `step`.
StepProposal proposeStep(const Variant& variant, const Step& step, ArgumentPolicy policy);

/// Returns every reference of this `kind` that resolves in `variant`, in program order.
std::vector<std::string> listReferences(const Variant& variant, ReferentKind kind);

} // namespace lw
