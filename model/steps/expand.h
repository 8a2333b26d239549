// Array expansion, as `expand` and `privatize` perform it, for other steps and analyses. Call these
// within a budget.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Returns why the iterations of `loop` cannot each have a copy of `array`, or "" if they can.
std::string findExpansionBlocker(const Variant& variant, std::size_t array, ScheduleNode loop);

/// Throws InputError with the reason that findExpansionBlocker returns.
Variant expandArray(Variant variant, std::size_t array, ScheduleNode loop, Storage storage);

} // namespace lw
