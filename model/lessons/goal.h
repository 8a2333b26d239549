// The goals of a lesson. A goal is a property of the schedule, so any steps that produce it count.
#pragma once

#include "model/kernel/kernel.h"
#include "model/support/diagnostic.h"

namespace lw {

/// Such as "tiled S1 t i".
struct LessonGoal {
    std::string property;
    /// Labels. If empty, the goal applies to every statement that has all of `iterators`.
    std::vector<std::string> statements;
    std::vector<std::string> iterators;
    InputLocation location;
};

/// Throws InputError, at `location`, for an unknown property or invalid arguments.
LessonGoal parseGoal(std::string_view text, const InputLocation& location = {});

/// Returns a clause such as "t and i are tiled".
std::string describeGoal(const LessonGoal& goal);

/// Throws InputError if the kernel lacks the goal's statements or iterators, or LimitExceeded.
bool meetsGoal(const Variant& variant, const LessonGoal& goal);

} // namespace lw
