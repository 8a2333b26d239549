#pragma once

#include "model/steps/step.h"

namespace lw {

/// Returns the text between the braces of the isl relation `text`, as a `schedule` step lists it.
std::string extractBraceContents(const std::string& text);

/// The `schedule` step that gives each statement these times (iteration -> time).
std::string formatScheduleStep(const Kernel& kernel, const std::vector<Relation>& times);

/// The `schedule` step that gives the variant's order of iterations.
std::string formatScheduleStep(const Variant& variant);

/// The `schedule only` step that gives `statements` the variant's order among themselves, or a
/// plain `schedule` step if they are all statements.
Step makePartialScheduleStep(const Variant& variant, const std::set<std::size_t>& statements);

} // namespace lw
