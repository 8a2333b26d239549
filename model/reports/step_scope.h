// The statements and loops that a step acts on. They are found by comparing the variants before
// and after it, so that no kind of step needs a rule of its own.
#pragma once

#include "model/steps/step.h"

namespace lw {

struct StepScope {
    std::set<std::size_t> statements; ///< Not empty, unless the kernel has no statements.
    std::vector<ScheduleNode> nodes;  ///< Its loops or statements in the final schedule.
};

/// `step` turns `before` into `after`, and later steps turn that into `finalSchedule`.
StepScope findStepScope(const Step& step, const Variant& before, const Variant& after,
                        const Schedule& finalSchedule);

} // namespace lw
