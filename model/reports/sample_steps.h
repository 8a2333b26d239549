// The steps that the iteration diagram offers, and their effect on its arrows.
#pragma once

#include "model/reports/iteration_sample.h"

namespace lw {

/// Returns steps on the loops of `scheduledStatement` that run along the axes of `sample`. They
/// need not be legal, or even apply. Does not call isl.
std::vector<std::string> listAxisSteps(const IterationSample& sample,
                                       std::size_t scheduledStatement);

struct ScriptOutcome {
    std::optional<Legality> legality; ///< Nullopt if the script does not apply.
    std::string reason;               ///< Why it does not apply, or is not legal.
    /// Sorted. They refer to the points of the window, and have `isViolated` set.
    std::vector<DependenceArrow> violatedArrows;
};

/// Applies `script` to `variant` and checks the result. Leaves `violatedArrows` empty.
ScriptOutcome checkScript(const Variant& variant, const std::string& script);

/// Like checkScript, but also finds the violated arrows in `window`.
ScriptOutcome previewScript(const Variant& variant, const SampleWindow& window,
                            const std::string& script);

} // namespace lw
