// Copies loop annotations and packs between two schedules that have the same order.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

struct AnnotationSteps {
    std::vector<std::string> steps;
    std::vector<std::string> omissions; ///< One sentence for each loop that has no counterpart.
};

/// Whether `loop` has an annotation or a pack.
bool isAnnotated(const Schedule& schedule, ScheduleNode loop);

/// Returns the steps that give the loops of `variant` exactly the annotations and packs of the
/// corresponding loops of `annotated`. Two loops correspond if their iterations, and those of their
/// enclosing loops, contain the same instances. Sets its own budget.
AnnotationSteps findAnnotationSteps(const Variant& variant, const Schedule& annotated);

} // namespace lw
