// Suggests steps that may remove each kind of bottleneck. Each step is checked for legality, and
// those that reduce traffic are ranked by their estimated misses.
#pragma once

#include "codegen/search/candidate_builder.h"
#include "model/polyhedral/isl_context.h"
#include "model/reports/bottleneck.h"
#include "model/reports/roofline.h"

#include <stop_token>

namespace lw {

/// For a whole diagnosis. Each check inside has its own budget, and their number is bounded. A
/// short timeout for all of them together would make the result depend on the machine's load.
inline constexpr Budget diagnosisBudget{analysisBudget.maxOperations, std::chrono::minutes(5)};

/// Whether some statement of `before` has, in `after`, fewer lanes, copies or packed arrays, or its
/// threads in a deeper loop or in none.
bool weakensAnnotations(const Schedule& before, const Schedule& after);

/// Sets the suggestion of `bottleneck`, if a step is found within a fixed amount of work.
/// `initialCandidate` must hold the variant of `report`.
void addSuggestedStep(Bottleneck& bottleneck, const CandidateBuilder& initialCandidate,
                      const MemoryReport& report, const Ceilings& ceilings,
                      const std::stop_token& stopToken);

} // namespace lw
