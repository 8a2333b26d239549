// Expresses an arbitrary schedule as a script of ordinary steps, as Chlore does for Clay (Bagnères
// et al., CGO 2016).
//
// The loops of the target are built from the outside in. Each is a linear combination of the loops
// that a statement has at that point, which gives the steps that build it; a term floor(e / s) that
// no loop supplies calls for a `tile` step. The script is then shortened, and isl proves that it
// gives the order of the target.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

struct RecoveredSteps {
    std::vector<std::string> steps; ///< Applied to `start`, they give the order of `target`.
    bool isComplete = false;        ///< No `schedule` step is among them.
};

/// `target` is any schedule of `start.kernel`. Its tile loops are recovered even if they do not
/// change the order. Its loop annotations, other than packs, are recovered where they apply; if it
/// has none, those of `start` are left alone. Iterations with equal times run as its nest orders
/// them.
///
/// Sets its own solver budgets, and throws Cancelled if the enclosing CancelScope is stopped.
RecoveredSteps recoverSteps(const Variant& start, const Schedule& target);

} // namespace lw
